package rank

import (
	"encoding/binary"
	"iter"
	"slices"
	"sort"
)

// A segment is the postings of some documents. It is one run of bytes with a record for each term, in order:
//
//	the gap from the last term | the length of the list | the list
//
// The numbers are varints. A mark for every sixteenth record leads a lookup close
// to its term. That comes to about five bytes for a term of one document, which
// is what lets a tenant have an index of its own. It never changes. The zero value is empty.
type segment struct {
	records []byte
	marks   []mark
	long    []longList // by term
}

const (
	markEvery     = 16
	longPostings  = 64  // a list with more is long
	blockPostings = 128 // between the marks of a long list
)

// A mark is a place in the records, or in a list, from which they can be read.
type mark struct {
	after  uint32 // the term or the document before
	offset uint32
}

// A longList has what it would take too long to read a list for.
type longList struct {
	term       term
	start, end uint32 // in the records
	usage      usage
	blocks     []mark // all but the first
}

// A cursor reads records one after another.
type cursor struct {
	rest []byte
	term term
	list list
}

func (c *cursor) next() bool {
	if len(c.rest) == 0 {
		return false
	}
	gap, n := binary.Uvarint(c.rest)
	length, m := binary.Uvarint(c.rest[n:])
	start := n + m
	end := start + int(length)
	c.term += term(gap)
	c.list.data = c.rest[start:end]
	c.rest = c.rest[end:]
	return true
}

// lookup returns the list of t, which may be empty.
func (s *segment) lookup(t term) list {
	i := sort.Search(len(s.marks), func(i int) bool { return s.marks[i].after >= t }) - 1
	if i < 0 {
		return list{}
	}
	c := cursor{rest: s.records[s.marks[i].offset:], term: s.marks[i].after}
	for c.next() && c.term <= t {
		if c.term == t {
			return c.list
		}
	}
	return list{}
}

// usage returns that of t. A short list is counted, without the documents that are gone. That of a long list still has them.
func (s *segment) usage(t term, numbers Renumbering) (u usage) {
	i := sort.Search(len(s.long), func(i int) bool { return s.long[i].term >= t })
	if i < len(s.long) && s.long[i].term == t {
		return s.long[i].usage
	}
	for doc, level := range s.lookup(t).all() {
		if numbers.of(doc) != Gone {
			u = u.with(level)
		}
	}
	return u
}

// longUsageBy yields what some documents, which are sorted, give to each long list that has any of them.
func (s *segment) longUsageBy(docs []int) iter.Seq2[term, usage] {
	return func(yield func(term, usage) bool) {
		for i := range s.long {
			l := &s.long[i]
			if u := s.usageBy(l, docs); u.docs > 0 && !yield(l.term, u) {
				return
			}
		}
	}
}

// usageBy returns the part of a long list's usage that comes from some documents, which are sorted.
func (s *segment) usageBy(l *longList, docs []int) (u usage) {
	if len(docs) > len(l.blocks) { // most blocks would be read anyway
		return s.from(l, 0).usageBy(docs)
	}
	for i, doc := range docs {
		u = u.plus(s.from(l, doc).usageBy(docs[i : i+1]))
	}
	return u
}

// from returns a long list from the start of the block that doc would be in.
func (s *segment) from(l *longList, doc int) list {
	var start mark
	if i := sort.Search(len(l.blocks), func(i int) bool { return int(l.blocks[i].after) >= doc }); i > 0 {
		start = l.blocks[i-1]
	}
	return list{after: int(start.after), data: s.records[l.start+start.offset : l.end]}
}

// addScores adds to each document's score what it gains by the query's terms.
func (s *segment) addScores(q *query, scores []float32) {
	for _, place := range q.scored {
		var gain [levels]float32
		for level := range gain {
			gain[level] = float32(impactOf(level)) / fullImpact * q.weights[place]
		}
		s.lookup(q.asked.terms[place]).addGains(&gain, scores)
	}
}

// A writer makes a segment, term by term.
type writer struct {
	segment
	last    term
	written int
	data    []byte // reused for each list
}

// write appends the record of t, if it has any postings.
func (w *writer) write(t term, postings []posting) {
	if len(postings) == 0 {
		return
	}
	if w.written%markEvery == 0 {
		w.marks = append(w.marks, mark{w.last, uint32(len(w.records))})
	}
	used, blocks := w.encode(postings)
	w.records = binary.AppendUvarint(w.records, uint64(t-w.last))
	w.records = binary.AppendUvarint(w.records, uint64(len(w.data)))
	start := len(w.records)
	w.records = append(w.records, w.data...)
	if len(postings) > longPostings {
		w.long = append(w.long, longList{t, uint32(start), uint32(len(w.records)), used, blocks})
	}
	w.last = t
	w.written++
}

// encode puts a list in w.data.
func (w *writer) encode(postings []posting) (used usage, blocks []mark) {
	data := w.data[:0]
	blocks = make([]mark, 0, (len(postings)-1)/blockPostings)
	last := 0
	for i, p := range postings {
		if i > 0 && i%blockPostings == 0 {
			blocks = append(blocks, mark{uint32(last), uint32(len(data))})
		}
		data = appendPosting(data, last, p)
		used = used.with(p.level())
		last = p.doc()
	}
	w.data = data
	return used, blocks
}

// finish returns the segment, without the room that appending left.
func (w *writer) finish() segment {
	return segment{slices.Clone(w.records), slices.Clone(w.marks), slices.Clone(w.long)}
}
