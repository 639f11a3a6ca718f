package skills

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/index"
	"github.com/skills/skills/internal/core/text"
)

// A Format is a way to write the index.
type Format int

const (
	// FormatCompact is one line a skill, for a harness with a tool that loads skills by name.
	FormatCompact Format = iota
	// FormatXML is the specification's <available_skills>, with each skill's
	// location, for a harness whose model reads the files itself.
	FormatXML
)

// IndexOptions says how to write the index.
type IndexOptions struct {
	// Budget is the most tokens that the index may take: 0 means 25,000, and a
	// negative number no limit. Over it, earlier roots stay whole, the next has its
	// descriptions shortened evenly if each can keep about 20 tokens, and the rest are
	// listed by name, as far as those fit. It never limits what can be opened or searched.
	Budget int
	// Pinned names skills that stay whole, even if they alone exceed the budget.
	Pinned []string
	// CountTokens measures the whole text, several times over. Nil means [EstimateTokens].
	CountTokens func(text string) int

	Format Format
	// OpenTool is the tool that the model is told to load a skill with, and
	// SearchTool the one that finds what the budget left out. If "", none is named.
	OpenTool, SearchTool string
}

// An Index is the list of skills for a system prompt.
type Index struct {
	Text   string `json:"text"`
	Tokens int    `json:"tokens"`
	// Shortened names the skills that are listed without all of their
	// description, and Omitted those that are not listed. Both are sorted.
	Shortened []string `json:"shortened,omitempty"`
	Omitted   []string `json:"omitted,omitempty"`
}

// IndexPrompt returns the names and descriptions of the skills that the model
// may use, with a few lines on how to use them, as [Options.Index] says. The
// same skills give the same bytes, and none give "". The text is cached, so call
// it at every turn.
func (r *Registry) IndexPrompt() string { return r.writtenIndex().text }

// A writtenIndex is what a registry keeps of its own index. The names that the
// budget left out are not kept, since each view would then hold a copy of them.
type writtenIndex struct {
	text       string
	overBudget string // what the budget took away, or ""
}

func (r *Registry) writtenIndex() *writtenIndex {
	if known := r.memoFor(r.stamp()).index.Load(); known != nil {
		return known
	}
	view := r.view()
	members, stamp := view.List()
	return r.memoFor(stamp).index.get(func() writtenIndex {
		written := r.settings.index(view, members, r.settings.Index)
		// Cloning drops the room that writing left, which each tenant would otherwise hold.
		return writtenIndex{strings.Clone(written.Text), written.overBudget()}
	})
}

func (x Index) overBudget() string {
	if len(x.Shortened)+len(x.Omitted) == 0 {
		return ""
	}
	detail := fmt.Sprintf("%d descriptions are shortened, and %d skills omitted", len(x.Shortened), len(x.Omitted))
	if len(x.Omitted) > 0 {
		detail += " (" + text.Some(x.Omitted, 5) + ")"
	}
	return detail
}

func budgetDiagnostic(detail string) Diagnostic { return diagnosticOf(diag.OverBudget.At(0, detail)) }

// IndexOptions returns [Options.Index], to vary for [Registry.Index].
func (r *Registry) IndexOptions() IndexOptions {
	opts := r.settings.Index
	opts.Pinned = slices.Clone(opts.Pinned)
	return opts
}

// Index writes the index anew with other options.
func (r *Registry) Index(opts IndexOptions) Index {
	view := r.view()
	members, _ := view.List()
	return r.settings.index(view, members, opts)
}

func (s *settings) index(view catalog.View, members []catalog.Member, opts IndexOptions) Index {
	pinned := map[*catalog.Entry]bool{}
	for _, name := range opts.Pinned {
		for _, m := range view.Named(name) {
			pinned[m.Entry] = true
		}
	}
	items := make([]index.Item, 0, len(members))
	for _, m := range members {
		if m.ManualOnly {
			continue
		}
		item := index.Item{Name: m.Name, Description: m.Description, WhenToUse: m.Extras().WhenToUse, Rank: view.Rank(m), Pinned: pinned[m.Entry]}
		if m.NameOnly {
			item.Description = ""
			item.WhenToUse = ""
		}
		if opts.Format == FormatXML {
			item.Location = s.shownPath(m.Entry, m.File)
		}
		items = append(items, item)
	}
	return Index(index.Write(items, index.Options{
		XML:        opts.Format == FormatXML,
		OpenTool:   opts.OpenTool,
		SearchTool: opts.SearchTool,
		Budget:     cmp.Or(opts.Budget, index.DefaultBudget),
		Count:      opts.CountTokens,
	}))
}
