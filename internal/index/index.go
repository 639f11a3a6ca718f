// Package index writes the list of skills for a system prompt.
package index

import (
	"strings"

	"github.com/skills/skills/internal/text"
)

// An Item is one skill, as its header gave it.
type Item struct {
	Name, Description, WhenToUse string
	Location                     string // "" to leave it out
}

// Options says how to write an index. The root package documents the fields.
type Options struct {
	XML      bool
	OpenTool string
}

// A Result is a written index.
type Result struct {
	Text   string
	Tokens int
}

// Write returns the index of items, in their order.
func Write(items []Item, opts Options) Result {
	if len(items) == 0 {
		return Result{}
	}
	size := 512
	for _, item := range items {
		size += len(item.Name) + len(item.Description) + 8
	}
	var b strings.Builder
	b.Grow(size)
	b.WriteString(opts.opening())
	for _, item := range items {
		opts.entry(&b, item, item.summary())
	}
	b.WriteString(closing)
	return Result{b.String(), text.Tokens(b.String())}
}

func (item Item) summary() string {
	if item.WhenToUse == "" {
		return item.Description
	}
	return item.Description + " " + item.WhenToUse
}

const closing = "</available_skills>\n"

func (o Options) opening() string {
	how := "load that skill by its name"
	switch {
	case o.OpenTool != "":
		how = "load that skill with the " + text.Inline(o.OpenTool) + " tool"
	case o.XML:
		how = "read the file at its location"
	}
	return "Skills hold instructions for particular tasks. When a task matches a description below, " + how +
		" before you start, and follow it. Paths in a skill are relative to its folder; read those files only when you need them.\n" +
		"<available_skills>\n"
}

func (o Options) entry(b *strings.Builder, item Item, summary string) {
	write := func(parts ...string) {
		for _, s := range parts {
			b.WriteString(s)
		}
	}
	if !o.XML {
		write("- ", text.Inline(item.Name), ": ", text.Inline(summary), "\n")
		return
	}
	write("<skill>\n<name>", text.XML(item.Name), "</name>\n<description>", text.XML(summary), "</description>\n")
	if item.Location != "" {
		write("<location>", text.XML(item.Location), "</location>\n")
	}
	write("</skill>\n")
}
