package rank

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
)

// A Builder makes an index out of an earlier one and the documents that are new. The zero value is ready.
type Builder struct{ fresh map[term]*list }

// Add adds a document. Documents must come in the order of their numbers.
func (b *Builder) Add(doc int, a Analysis) {
	if b.fresh == nil {
		b.fresh = map[term]*list{}
	}
	for _, p := range a {
		l := b.fresh[p.term]
		if l == nil {
			l = &list{}
			b.fresh[p.term] = l
		}
		l.add(uint64(doc), uint64(p.level))
	}
}

// Build returns an index of so many documents: those that were added, and those of
// old. moved gives the new number of each of those, in the same order, or -1 if it is gone.
func (b *Builder) Build(docs int, old *Index, moved []int) *Index {
	w := writer{Index: &Index{docs: docs, records: make([]byte, 0, len(old.records))}, moved: moved}
	freshTerms := slices.Sorted(maps.Keys(b.fresh))
	earlier := cursor{rest: old.records}
	for earlier.next() {
		for len(freshTerms) > 0 && freshTerms[0] < earlier.term {
			w.write(freshTerms[0], nil, b.fresh[freshTerms[0]].data)
			freshTerms = freshTerms[1:]
		}
		var added []byte
		if len(freshTerms) > 0 && freshTerms[0] == earlier.term {
			added = b.fresh[earlier.term].data
			freshTerms = freshTerms[1:]
		}
		w.write(earlier.term, earlier.postings, added)
	}
	for _, t := range freshTerms {
		w.write(t, nil, b.fresh[t].data)
	}
	// Cloning drops the room that appending left.
	w.records = slices.Clone(w.records)
	w.marks = slices.Clone(w.marks)
	return w.Index
}

// A writer appends records to an index.
type writer struct {
	*Index
	moved   []int
	last    term
	written int

	merged list     // reused for each term
	added  []uint64 // likewise
}

// write appends the record of t, unless no document has it any more.
func (w *writer) write(t term, old, added []byte) {
	postings := added
	if old != nil {
		postings = w.merge(old, added)
	}
	if len(postings) == 0 {
		return
	}
	if w.written%markEvery == 0 {
		w.marks = append(w.marks, mark{w.last, uint32(len(w.records))})
	}
	w.records = binary.AppendUvarint(w.records, uint64(t-w.last))
	w.records = binary.AppendUvarint(w.records, uint64(len(postings)))
	w.records = append(w.records, postings...)
	w.last = t
	w.written++
	if len(postings) >= longList {
		if w.common == nil {
			w.common = map[term]usage{}
		}
		w.common[t] = usageOf(postings)
	}
}

// merge returns the old postings, under their new numbers, with the added ones in their places.
func (w *writer) merge(old, added []byte) []byte {
	w.merged = list{data: w.merged.data[:0]}
	w.added = w.added[:0]
	each(added, func(doc, level uint64) { w.added = append(w.added, doc<<levelBits|level) })
	pending := w.added
	addBelow := func(doc uint64) {
		for len(pending) > 0 && pending[0]>>levelBits < doc {
			w.merged.add(pending[0]>>levelBits, pending[0]&levelMask)
			pending = pending[1:]
		}
	}
	each(old, func(doc, level uint64) {
		if now := w.moved[doc]; now >= 0 {
			addBelow(uint64(now))
			w.merged.add(uint64(now), level)
		}
	})
	addBelow(math.MaxUint64)
	return w.merged.data
}
