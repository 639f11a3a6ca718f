package catalog

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/rank"
)

// A Found is a skill that matches a query.
type Found struct {
	Member
	Score float64
}

// maxNamingQuery is the longest query that is also tried as a name.
const maxNamingQuery = 255

// Search returns up to limit skills that the model may use, best first. If some
// bodies could not be read, it ranks by what it has, and returns that with the error.
func (v View) Search(ctx context.Context, query string, limit int) ([]Found, error) {
	parts := v.searchable()
	err := indexAll(ctx, parts)
	member := func(doc rank.Doc) Member {
		p := parts[doc.Index]
		return v.member(p.level, p.Entries[doc.Number])
	}
	var outage atomic.Pointer[error] // the first that close reading met
	corpus := rank.Corpus{
		Keep: func(doc rank.Doc) bool { return v.usable(member(doc)) },
		Head: func(doc rank.Doc) rank.Text { return member(doc).head() },
		Body: func(doc rank.Doc, read func(string)) {
			p := parts[doc.Index]
			if err := p.excerpt(ctx, p.Entries[doc.Number], read); err != nil {
				outage.CompareAndSwap(nil, &err)
			}
		},
	}
	for _, p := range parts {
		corpus.Indexes = append(corpus.Indexes, p.index.Index)
	}

	var found []Found
	if len(query) <= maxNamingQuery {
		for _, m := range v.Named(query) {
			if v.usable(m) {
				found = append(found, Found{m, 1})
			}
		}
	}
	named := found
	for _, hit := range corpus.Search(ctx, query, limit) {
		m := member(hit.Doc)
		if !slices.ContainsFunc(named, func(f Found) bool { return f.Entry == m.Entry }) {
			found = append(found, Found{m, hit.Score})
		}
	}
	if failure := outage.Load(); failure != nil {
		err = cmp.Or(err, *failure)
	}
	return found[:min(len(found), limit)], cmp.Or(ctx.Err(), err)
}

// usable reports whether the index may list m.
func (v View) usable(m Member) bool {
	return !m.ManualOnly && v[m.Level].winner(m.Name) == m.Entry && v.Shows(m)
}

// A part is a layer that a search covers.
type part struct {
	*Layer
	level int
	index *termIndex
}

// searchable returns the layers in which something could be found. The others are never waited for.
func (v View) searchable() (parts []part) {
	for i, level := range v {
		for _, l := range level.Layers {
			if slices.ContainsFunc(l.Entries, func(e *Entry) bool { return v.usable(v.member(i, e)) }) {
				parts = append(parts, part{Layer: l, level: i, index: l.terms.own.Load()})
			}
		}
	}
	return parts
}

// indexAll completes the parts' indexes side by side, so that a slow root takes no time from the others.
func indexAll(ctx context.Context, parts []part) error {
	var pending []*part
	for i := range parts {
		if !parts[i].index.isComplete() {
			pending = append(pending, &parts[i])
		}
	}
	errs := make([]error, len(pending))
	parallel.For(len(pending), len(pending), func(i int) {
		p := pending[i]
		p.index = p.completeTerms(ctx)
		errs[i] = p.index.outage
	})
	return cmp.Or(errs...)
}

// head returns what is always at hand of a skill's text.
func (e *Entry) head() rank.Text {
	t := rank.Text{Name: e.ShortName(), Description: e.Description}
	if when := e.Extras().WhenToUse; when != "" {
		t.Description += " " + when
	}
	return t
}
