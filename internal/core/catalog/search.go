package catalog

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/skills/skills/internal/core/rank"
)

// A Searcher keeps a term index in step with a catalog. The zero value is ready,
// and does nothing before its first search.
type Searcher struct {
	updating sync.Mutex
	current  atomic.Pointer[termIndex]
}

// A termIndex numbers its documents as its snapshot's Winners.
type termIndex struct {
	*rank.Index
	snap   *Snapshot
	unread []bool   // the body is missing, or newer than the snapshot
	failed []*Entry // the first few whose body is missing
}

// current reports whether x is of snap, and has all that can be read of it.
func (x *termIndex) current(snap *Snapshot) bool {
	return x != nil && x.snap == snap && !slices.ContainsFunc(x.failed, func(e *Entry) bool {
		_, err := snap.Open(e)
		return err == nil
	})
}

// A Found is a skill that matches a query.
type Found struct {
	*Entry
	Score float64
}

// Search returns up to limit skills of the latest snapshot that the model may
// use and that visible accepts, best first.
func (s *Searcher) Search(latest func() *Snapshot, query string, limit int, visible func(*Snapshot, *Entry) bool) []Found {
	x := s.current.Load()
	if !x.current(latest()) {
		x = s.update(latest)
	}
	snap := x.snap
	usable := func(e *Entry) bool { return !e.ManualOnly && snap.Exact(e.Name) == e && visible(snap, e) }
	var found []Found
	if len(query) < 256 {
		for _, e := range snap.Candidates(query, usable) {
			found = append(found, Found{e, 1})
		}
	}
	named := len(found)
	hits := x.Search(query, limit,
		func(doc int) bool { return !snap.Winners[doc].ManualOnly && visible(snap, snap.Winners[doc]) },
		func(doc int) rank.Text { return snap.Winners[doc].text() })
	for _, hit := range hits {
		if e := snap.Winners[hit.Doc]; !slices.ContainsFunc(found[:named], func(f Found) bool { return f.Entry == e }) {
			found = append(found, Found{e, hit.Score})
		}
	}
	return found[:min(len(found), limit)]
}

func (e *Entry) text() rank.Text {
	t := rank.Text{Name: e.ShortName(), Description: e.Description}
	if when := e.Rare().WhenToUse; when != "" {
		t.Description += " " + when
	}
	return t
}

// update brings the index up to the latest snapshot, reading only what changed.
func (s *Searcher) update(latest func() *Snapshot) *termIndex {
	s.updating.Lock()
	defer s.updating.Unlock()
	old, snap := s.current.Load(), latest()
	if old == nil {
		old = &termIndex{Index: &rank.Index{}, snap: &Snapshot{}}
	} else if old.current(snap) {
		return old
	}
	moved := make([]int, len(old.snap.Winners))
	changed := len(moved) != len(snap.Winners)
	for i, e := range old.snap.Winners {
		doc, ok := snap.position(e.Name)
		moved[i] = doc
		if !ok || old.unread[i] || !e.same(snap.Winners[doc]) {
			moved[i], changed = -1, true
		}
	}
	next := &termIndex{Index: old.Index, snap: snap, unread: make([]bool, len(snap.Winners))}
	var mu sync.Mutex
	if changed {
		workers := 1
		for _, scan := range snap.Scans {
			workers = max(workers, scan.Volume.Workers())
		}
		next.Index = old.Update(len(snap.Winners), moved, workers, func(doc int) rank.Text {
			e := snap.Winners[doc]
			if e.ManualOnly {
				return rank.Text{}
			}
			t := e.text()
			t.Description = e.Source.Plugin + " " + t.Description
			f, err := snap.Open(e)
			next.unread[doc] = err != nil || f.stamp != e.stamp
			if err == nil {
				t.Body = f.Body()
				return t
			}
			mu.Lock()
			defer mu.Unlock()
			next.failed = append(next.failed[:min(len(next.failed), 3)], e)
			return t
		})
	}
	s.current.Store(next)
	return next
}
