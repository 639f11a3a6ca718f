package rank

import (
	"cmp"
	"maps"
	"slices"
	"sync"
)

// BatchSize is how many documents a builder sorts at a time. Once sorted, they take a quarter of the memory.
const BatchSize = 2048

// A Builder makes an index out of an earlier one and the documents that are new. The zero value is ready.
//
// It sorts each batch of documents into a segment, while the caller reads the next, and merges
// those at the end. That goes through memory in order, which a table of all terms would not.
type Builder struct {
	batch []document
	added int

	sorting     sync.WaitGroup // owns the rest
	sorted      []part
	uses, spare []use // reused for each batch
}

type document struct {
	number   int
	analysis Analysis
}

// Add adds a document. Documents must come in the order of their numbers.
func (b *Builder) Add(doc int, a Analysis) {
	b.batch = append(b.batch, document{doc, a})
	b.added++
	if len(b.batch) < BatchSize {
		return
	}
	full := b.batch
	b.batch = nil
	b.sorting.Wait()
	b.sorting.Go(func() { b.sort(full) })
}

func (b *Builder) sort(batch []document) {
	total := 0
	for _, d := range batch {
		total += len(d.analysis)
	}
	b.uses = slices.Grow(b.uses[:0], total)
	b.spare = slices.Grow(b.spare[:0], total)[:total]
	for _, d := range batch {
		for _, u := range d.analysis {
			b.uses = append(b.uses, use{u.term, newPosting(d.number, u.posting.level())})
		}
	}
	sortByTerm(b.uses, b.spare)
	b.sorted = append(b.sorted, part{segment: segmentOf(b.uses)})
}

// sortByTerm is a radix sort, which keeps the order of a term's documents. It needs a spare slice of the same length.
func sortByTerm(uses, spare []use) {
	for shift := 0; shift < 32; shift += 8 { // an even number of passes ends in uses
		var next [256]int // where the next use with each byte goes
		for _, u := range uses {
			next[byte(u.term>>shift)]++
		}
		start := 0
		for i, count := range next {
			next[i] = start
			start += count
		}
		for _, u := range uses {
			i := byte(u.term >> shift)
			spare[next[i]] = u
			next[i]++
		}
		uses, spare = spare, uses
	}
}

// segmentOf writes uses that are sorted.
func segmentOf(uses []use) segment {
	var w writer
	w.records = make([]byte, 0, 3*len(uses))
	var postings []posting
	for i, u := range uses {
		postings = append(postings, u.posting)
		if isLast := i+1 == len(uses) || uses[i+1].term != u.term; isLast {
			w.write(u.term, postings)
			postings = postings[:0]
		}
	}
	return w.finish()
}

// Build returns an index of so many documents: those that were added, and those of old that are not gone.
func (b *Builder) Build(docs int, old *Index, moved Renumbering) *Index {
	// A patch is written anew at each edit, and what it hides is still in memory, so it has to stay small.
	const docsPerChange = 64

	changes := b.added + moved.countGone()
	if changes == 0 && docs == old.docs {
		return old
	}
	b.sorting.Wait()
	b.sort(b.batch)
	before := cmp.Or(old.patch, &patch{})
	changes += before.changes
	numbers, gone := before.numbers.then(moved)
	recent := slices.Concat(b.sorted, []part{{before.added, moved}})
	if changes > old.docs/docsPerChange {
		return &Index{docs: docs, base: merge(append(recent, part{old.base, numbers}))}
	}
	lost := map[term]usage{}
	maps.Copy(lost, before.lost)
	for t, u := range old.base.longUsageBy(gone) {
		lost[t] = lost[t].plus(u)
	}
	return &Index{docs: docs, base: old.base, patch: &patch{merge(recent), numbers, lost, changes}}
}
