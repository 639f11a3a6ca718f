package catalog

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/rank"
)

// A layer's term index is made by the first search that needs it, from the index
// of an earlier layer of its root, so that only what changed is read. Every skill is
// always in it: by its whole text if that could be read in time, and otherwise by
// its name and description. A later search reads what is still missing.

// terms is the state of one layer's index.
type terms struct {
	building parallel.Lock
	own      atomic.Pointer[termIndex]
	latest   *atomic.Pointer[termIndex] // shared by the layers of one root
}

func newTerms(last *Layer) *terms {
	t := &terms{building: parallel.NewLock()}
	if last == nil {
		t.latest = new(atomic.Pointer[termIndex])
	} else {
		t.latest = last.terms.latest
	}
	return t
}

// A termIndex numbers its documents as its entries. It never changes.
type termIndex struct {
	*rank.Index
	entries []*Entry
	bodies  []bodyState

	cutShort bool  // some bodies were not tried
	failed   []int // those that could not be read
	outage   error // the first of those failures that was an outage
}

type bodyState uint8

const (
	bodyMissing bodyState = iota // only the name and description are indexed
	bodyRead
	bodyNewer // the file had changed since the scan, so it tells nothing about an equal entry later on
)

func (x *termIndex) isComplete() bool { return x != nil && !x.cutShort && len(x.failed) == 0 }

// completeTerms returns the layer's index with as many bodies as can be read before ctx ends.
func (l *Layer) completeTerms(ctx context.Context) *termIndex {
	seen := l.terms.own.Load()
	if seen != nil && !seen.cutShort && !l.canReadSome(ctx, seen.failed) {
		return seen
	}
	if l.terms.building.Acquire(ctx) != nil {
		if x := l.terms.own.Load(); x != nil {
			return x
		}
		// Another search is stalled on its reads. This one is out of time, so it makes none.
		x := l.buildTerms(ctx, l.terms.latest.Load())
		l.terms.own.CompareAndSwap(nil, x)
		return x
	}
	defer l.terms.building.Release()
	x := l.terms.own.Load()
	if builtMeanwhile := x != seen && !x.cutShort; builtMeanwhile {
		return x
	}
	x = l.buildTerms(ctx, cmp.Or(x, l.terms.latest.Load()))
	l.terms.own.Store(x)
	l.terms.latest.Store(x)
	return x
}

// canReadSome tries a few of the documents that failed, so that a search during an outage does not try them all.
func (l *Layer) canReadSome(ctx context.Context, failed []int) bool {
	const tries = 3
	readable, _ := parallel.Await(ctx, func() (bool, error) { // out of time is no
		first := rand.IntN(max(len(failed), 1))
		for i := range min(tries, len(failed)) {
			e := l.Entries[failed[(first+i)%len(failed)]]
			if _, err := l.open(l.Root.Storage.begin(ctx, l), e); err == nil {
				return true, nil
			}
		}
		return false, nil
	})
	return readable
}

// buildTerms makes the layer's index from old, which may be nil.
func (l *Layer) buildTerms(ctx context.Context, old *termIndex) *termIndex {
	if old == nil {
		old = &termIndex{Index: &rank.Index{}}
	}
	b := termBuilder{Layer: l, next: &termIndex{entries: l.Entries, bodies: make([]bodyState, len(l.Entries))}}
	unread := b.carryOver(old)
	for batch := range slices.Chunk(unread, rank.BatchSize) { // which bounds the memory in flight
		b.add(ctx, batch)
	}
	b.next.Index = b.Build(len(l.Entries), old.Index, b.moved)
	return b.next
}

// A termBuilder makes the next index of a layer.
type termBuilder struct {
	*Layer
	rank.Builder
	next  *termIndex
	moved rank.Renumbering // of the old documents
	was   rank.Renumbering // the reverse
}

// carryOver finds the documents of old that still hold, and returns those whose bodies have to be read.
func (b *termBuilder) carryOver(old *termIndex) (unread []int) {
	b.moved = slices.Repeat(rank.Renumbering{rank.Gone}, len(old.entries))
	b.was = slices.Repeat(rank.Renumbering{rank.Gone}, len(b.Entries))
	for was, doc := range unchanged(old.entries, b.Entries) {
		if old.bodies[was] != bodyNewer {
			b.moved[was] = int32(doc)
			b.was[doc] = int32(was)
			b.next.bodies[doc] = old.bodies[was]
		}
	}
	for doc, e := range b.Entries {
		if b.next.bodies[doc] == bodyMissing && !e.Skipped && !e.ManualOnly {
			unread = append(unread, doc)
		}
	}
	return unread
}

// unchanged yields the positions of the entries that are the same in both lists, and in the same order.
func unchanged(before, after []*Entry) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i, j := 0, 0; i < len(before) && j < len(after); {
			if before[i] != after[j] {
				gone, added, ok := nextInBoth(before[i:], after[j:])
				if !ok {
					return
				}
				i += gone
				j += added
			}
			if before[i].same(after[j]) && !yield(i, j) {
				return
			}
			i++
			j++
		}
	}
}

// nextInBoth returns the positions of the first path that both lists have. It looks
// no further into either, so its cost follows what has changed.
func nextInBoth(a, b []*Entry) (inA, inB int, ok bool) {
	seenInA := map[string]int{}
	seenInB := map[string]int{}
	for i := range max(len(a), len(b)) {
		if i < len(a) {
			seenInA[a[i].Via()] = i
			if j, ok := seenInB[a[i].Via()]; ok {
				return i, j, true
			}
		}
		if i < len(b) {
			seenInB[b[i].Via()] = i
			if j, ok := seenInA[b[i].Via()]; ok {
				return j, i, true
			}
		}
	}
	return 0, 0, false
}

// A body is the outcome of reading one document.
type body struct {
	analysis rank.Analysis
	state    bodyState
	err      error
}

// add indexes some documents, by their bodies as far as those come before ctx ends.
func (b *termBuilder) add(ctx context.Context, docs []int) {
	// Reads that are given up on may still finish, so each has a slot that is safe to fill late.
	slots := make([]atomic.Pointer[body], len(docs))
	layer := b.Layer
	_, _ = parallel.Await(ctx, func() (struct{}, error) { // an empty slot tells that it ran out of time
		parallel.For(len(docs), layer.Root.Storage.Traits().Paths.Workers(), func(i int) {
			if ctx.Err() == nil {
				slots[i].Store(layer.readBody(ctx, layer.Entries[docs[i]]))
			}
		})
		return struct{}{}, nil
	})
	bodies := make([]body, len(docs))
	parallel.For(len(docs), runtime.GOMAXPROCS(0), func(i int) {
		bodies[i] = *cmp.Or(slots[i].Load(), &body{})
		if bodies[i].state == bodyMissing && b.was[docs[i]] == rank.Gone {
			bodies[i].analysis = analyze(b.Entries[docs[i]], "")
		}
	})
	for i, doc := range docs {
		b.record(doc, bodies[i])
	}
}

func (b *termBuilder) record(doc int, outcome body) {
	b.next.bodies[doc] = outcome.state
	switch {
	case outcome.err != nil:
		b.next.failed = append(b.next.failed, doc)
	case outcome.state == bodyMissing:
		b.next.cutShort = true
	}
	if b.next.outage == nil && errors.Is(outcome.err, diag.ErrUnavailable) {
		b.next.outage = outcome.err
	}
	was := b.was[doc]
	if was != rank.Gone && outcome.state == bodyMissing { // its name and description are there already
		return
	}
	if was != rank.Gone {
		b.moved[was] = rank.Gone
	}
	b.Add(doc, outcome.analysis)
}

// readBody returns nil if ctx ends meanwhile. Most files fit an excerpt, which is the cheaper way to read them.
func (l *Layer) readBody(ctx context.Context, e *Entry) *body {
	if !l.Root.searchesBodies() { // this is all that it will ever have
		return &body{state: bodyRead, analysis: analyze(e, "")}
	}
	var quick *body
	if e.print.size <= maxExcerpt {
		_ = l.excerpt(ctx, e, func(whole string) { // if that fails, open tells why
			quick = &body{state: bodyRead, analysis: analyze(e, whole)}
		})
	}
	if quick != nil {
		return quick
	}
	doc, err := l.open(l.Root.Storage.begin(ctx, l), e)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil
	case err != nil:
		return &body{err: err}
	}
	outcome := &body{state: bodyRead}
	if !l.Root.Storage.Traits().ByRevision && doc.print.stamp != e.print.stamp {
		outcome.state = bodyNewer
	}
	// Its header may have made it manual-only since the scan, and a reload then replaces this outcome.
	// A sidecar does not count: it can come and go between two scans, and leave the skill unindexed.
	if !doc.Header.ManualOnly {
		outcome.analysis = analyze(e, doc.Body())
	}
	return outcome
}

func analyze(e *Entry, body string) rank.Analysis {
	t := e.head()
	t.Description = e.Folder.Plugin + " " + t.Description
	t.Body = body
	return rank.Analyze(t)
}
