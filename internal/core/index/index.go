// Package index writes the list of skills for a system prompt, within a budget.
package index

import (
	"math"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/text"
)

// An Item is one skill, as its header gave it.
type Item struct {
	Name, Description, WhenToUse string
	Location                     string // "" to leave it out
	Rank                         int    // over budget, a higher rank gives way first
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
	if opts.Budget < 0 || opts.Budget >= math.MaxInt/256 {
		return p.write(unlimited)
	}
	budget := text.Cost(opts.Budget) * text.Token
	if opts.Count != nil {
		return p.writeCounted(budget)
	}
	return p.write(budget)
}

const unlimited = text.Cost(math.MaxInt)

// writeCounted writes an index that the host's counter accepts. That counter need not add up
// over pieces. So it plans with the estimate, and looks for the largest estimate whose whole text fits.
// It first scales the estimate by how far the count was off, and then halves the range that is left.
func (p *planner) writeCounted(budget text.Cost) Result {
	const guesses = 3 // an index grows in steps, so scaling by its count may never get there
	var best Result
	low := text.Cost(0)
	high := 32 * budget
	for tries := 1; high-low > text.Token+high/100; tries++ {
		try := p.write(budget)
		if try.Tokens > p.Budget {
			high = budget
		} else {
			isComplete := len(try.Shortened)+len(try.Omitted) == 0
			isNearlyFull := try.Tokens >= p.Budget-p.Budget/50
			if isComplete || isNearlyFull {
				return try
			}
			low = budget
			best = try
		}
		budget = text.Cost(float64(budget) * 0.99 * float64(p.Budget) / float64(max(try.Tokens, 1)))
		inRange := low < budget && budget < high
		if !inRange || tries > guesses {
			budget = (low + high) / 2
		}
	}
	if low == 0 {
		return p.write(0)
	}
	return best
}

// write returns the index that the estimate puts within budget.
func (p *planner) write(budget text.Cost) Result {
	isTiny := budget < 400*text.Token
	intro := p.intro(isTiny)
	planned := p.plan(budget - text.Price(intro+opening+closing))

	var r Result
	var described, names strings.Builder
	for i, item := range p.items {
		switch planned.forms[i] {
		case whole:
			add(&described, p.entry(item, p.line(i).summary))
		case shortened:
			add(&described, p.entry(item, planned.cuts[i]))
			r.Shortened = append(r.Shortened, item.Name)
		case named:
			add(&names, p.nameEntry(item))
			if item.Description != "" || item.WhenToUse != "" {
				r.Shortened = append(r.Shortened, item.Name)
			}
		case omitted:
			if r.Omitted == nil {
				r.Omitted = make([]string, 0, len(p.items)-i)
			}
			r.Omitted = append(r.Omitted, item.Name)
		}
	}

	notice := p.notice(len(r.Shortened), len(r.Omitted))
	if anyListed := len(r.Omitted) < len(p.items); anyListed {
		r.Text = intro + opening + described.String() + p.names(names.String()) + closing + notice
	} else if text.Price(notice) <= budget {
		r.Text = notice
	}
	r.Tokens = p.count(r.Text)
	return r
}

func (o Options) count(s string) int {
	if o.Count != nil {
		return o.Count(s)
	}
	return text.Tokens(s)
}
