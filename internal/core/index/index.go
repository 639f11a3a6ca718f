// Package index writes the list of skills for a system prompt, within a budget.
package index

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/text"
)

// An Item is one skill, as its header gave it.
type Item struct {
	Name, Description, WhenToUse string
	Location                     string // "" to leave it out
	Rank                         int    // over budget, a higher rank is omitted first
	Pinned                       bool
}

// DefaultBudget is the tokens that an index may take unless the host says otherwise.
const DefaultBudget = 25_000

// Options says how to write an index. The root package documents the fields.
type Options struct {
	XML                  bool
	OpenTool, SearchTool string
	Budget               int // negative for no limit
	Count                func(string) int

	located bool // every item has a location
}

// A Result is a written index.
type Result struct {
	Text               string
	Tokens             int
	Shortened, Omitted []string
}

// Write returns the index of items, in their order.
func Write(items []Item, opts Options) Result {
	if len(items) == 0 {
		return Result{}
	}
	opts.located = opts.XML && !slices.ContainsFunc(items, func(item Item) bool { return item.Location == "" })
	p := newPlanner(items, opts)
	budget := text.Cost(math.MaxInt)
	if opts.Budget >= 0 && opts.Budget < math.MaxInt/64 {
		budget = text.Cost(opts.Budget) * text.Token
	}
	best := p.write(budget)
	if opts.Count == nil || budget == math.MaxInt {
		return best
	}
	// The host's counter need not add up over pieces. So plan with the estimate,
	// and look for the largest estimate whose whole text the counter accepts.
	low, high := text.Cost(0), 32*budget
	for try := best; ; try = p.write(budget) {
		fits := try.Tokens <= opts.Budget
		if fits {
			low, best = budget, try
		} else {
			high = budget
		}
		if fits && (len(try.Shortened)+len(try.Omitted) == 0 || try.Tokens >= opts.Budget-opts.Budget/50) || high-low <= text.Token+high/100 {
			break
		}
		guess := text.Cost(float64(budget) * 0.99 * float64(opts.Budget) / float64(max(try.Tokens, 1)))
		budget = guess
		if guess <= low+(high-low)/100 || guess >= high-(high-low)/100 {
			budget = (low + high) / 2
		}
	}
	if low == 0 {
		return p.write(0)
	}
	return best
}

const (
	opening = "<available_skills>\n"
	closing = "</available_skills>\n"
)

// intro tells the model how to use skills; briefly, where the budget is tiny.
func (o Options) intro(brief bool) string {
	how := "load that skill by its name"
	switch {
	case o.OpenTool != "":
		how = "load that skill with the " + text.Inline(o.OpenTool) + " tool"
	case o.XML:
		how = "read the file at its location (or load it by its name, if it has none)"
		if o.located {
			how = "read the file at its location"
		}
	}
	if brief {
		return "When a task matches a skill, " + how + ".\n"
	}
	return "Skills hold instructions for particular tasks. When a task matches a description below, " + how +
		" before you start, and follow it. Paths in a skill are relative to its folder; read those files only when you need them.\n"
}

// notice tells the model what the budget took away.
func (o Options) notice(shortened, omitted int) string {
	var parts []string
	if shortened > 0 {
		parts = append(parts, fmt.Sprint(shortened, " descriptions are shortened or left out"))
	}
	if omitted > 0 {
		parts = append(parts, fmt.Sprint(omitted, " more skills are not listed"))
	}
	if parts == nil {
		return ""
	}
	s := "To save space, " + strings.Join(parts, ", and ") + "."
	if o.SearchTool != "" {
		s += " Search them all with the " + text.Inline(o.SearchTool) + " tool."
	}
	return s + "\n"
}

func (o Options) escape(s string) string {
	if o.XML {
		return text.XML(s)
	}
	return text.Inline(s)
}

// entry returns the pieces of an item's entry, around a summary that is already escaped and may be "".
func (o Options) entry(item Item, summary string) (parts [9]string) {
	if !o.XML {
		parts = [9]string{"- ", o.escape(item.Name), "", summary, "\n"}
		if summary != "" {
			parts[2] = ": "
		}
		return parts
	}
	parts = [9]string{"<skill>\n<name>", o.escape(item.Name), "</name>\n", 8: "</skill>\n"}
	if summary != "" {
		parts[2], parts[3], parts[4] = "</name>\n<description>", summary, "</description>\n"
	}
	if item.Location != "" {
		parts[5], parts[6], parts[7] = "<location>", text.XML(item.Location), "</location>\n"
	}
	return parts
}

func (o Options) price(item Item, summary string) (cost text.Cost) {
	for _, part := range o.entry(item, summary) {
		cost += text.Price(part)
	}
	return cost
}
