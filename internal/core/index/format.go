package index

import (
	"fmt"
	"strings"

	"github.com/skills/skills/internal/core/text"
)

const (
	opening = "<available_skills>\n"
	closing = "</available_skills>\n"

	nameSeparator = ", "
)

// intro tells the model how to use skills; briefly, where the budget is tiny.
func (o Options) intro(brief bool) string {
	how := "load that skill by its name"
	switch {
	case o.OpenTool != "":
		how = "load that skill with the " + text.Inline(o.OpenTool) + " tool"
	case o.located:
		how = "read the file at its location"
	case o.XML:
		how = "read the file at its location (or load it by its name, if it has none)"
	}
	if brief {
		return "When a task matches a skill, " + how + ".\n"
	}
	return "Skills hold instructions for particular tasks. When a task matches a description below, " + how +
		" before you start, and follow it. Paths in a skill are relative to its folder; read those files only when you need them.\n"
}

// notice tells the model what the budget took away, and how to find it.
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
		s += " Search them all with the " + text.Inline(o.SearchTool) + " tool: " +
			"give a few English keywords that name the capability, and try other words if nothing fits."
	}
	return s + "\n"
}

func (o Options) escape(s string) string {
	if o.XML {
		return text.XML(s)
	}
	return text.Inline(s)
}

// pieces are an entry's text. Left unjoined, they can be priced without allocating.
type pieces [10]string

func price(entry pieces) (cost text.Cost) {
	for _, piece := range entry {
		cost += text.Price(piece)
	}
	return cost
}

func add(b *strings.Builder, entry pieces) {
	for _, piece := range entry {
		b.WriteString(piece)
	}
}

// entry returns an item's entry, around a summary that is already escaped and may be "".
func (o Options) entry(item Item, summary string) pieces {
	name := o.escape(item.Name)
	if !o.XML {
		if summary == "" {
			return pieces{"- ", name, "\n"}
		}
		return pieces{"- ", name, ": ", summary, "\n"}
	}
	entry := pieces{"<skill>\n<name>", name, "</name>\n", 9: "</skill>\n"}
	if summary != "" {
		copy(entry[3:], []string{"<description>", summary, "</description>\n"})
	}
	if item.Location != "" {
		copy(entry[6:], []string{"<location>", text.XML(item.Location), "</location>\n"})
	}
	return entry
}

// markup is what having a description adds to an entry, beyond its text.
func (o Options) markup() text.Cost {
	const summary = "x"
	return price(o.entry(Item{}, summary)) - price(o.entry(Item{}, "")) - text.Price(summary)
}

// nameEntry returns the tightest entry for an item that is listed by name alone. In XML
// that is still an element, which keeps its location unless a tool loads skills by name.
func (o Options) nameEntry(item Item) pieces {
	name := o.escape(item.Name)
	switch {
	case o.XML && o.OpenTool == "" && item.Location != "":
		return pieces{"<skill><name>", name, "</name><location>", text.XML(item.Location), "</location></skill>\n"}
	case o.XML:
		return pieces{"<skill><name>", name, "</name></skill>\n"}
	case strings.Contains(name, ","): // it would pass for two names
		return pieces{`"`, name, `"`, nameSeparator}
	}
	return pieces{name, nameSeparator}
}

// namesLabel goes before the entries that are names alone.
func (o Options) namesLabel() string {
	if o.XML {
		return ""
	}
	return "By name only: "
}

// names returns the part of the index that is made of some name entries.
func (o Options) names(entries string) string {
	if o.XML || entries == "" {
		return entries
	}
	return o.namesLabel() + strings.TrimSuffix(entries, nameSeparator) + "\n"
}
