// Package rank finds the skills that best match a request.
//
// It is BM25F over name, description, headings, prose and code, with three
// additions that each helped on publishers left out while tuning: early and
// topical query terms weigh more, and the top hits gain for phrases of their
// description and for words of their name. Those hits are then read closely (close.go).
//
// Nothing in an [Index] depends on the documents outside it. A search adds up the
// statistics of the indexes that it covers, so many views can share one index.
package rank

import (
	"encoding/binary"
	"sort"
)

// An index is one run of bytes with a record for each term, in order:
//
//	the gap from the last term | the length of the postings | the postings
//
// A posting is the gap from the last document, then levelBits that say how much
// the document is about the term. All numbers are varints. A mark for every
// sixteenth record leads a lookup close to its term. That comes to about five bytes
// for a term of one document, which is what lets a tenant have an index of its own.

const (
	levelBits = 4
	levelMask = 1<<levelBits - 1
	markEvery = 16
	// longList is the size of postings from which their usage is worth keeping, rather than counting again.
	longList = 64
)

// impacts maps a posting's level to its share of the term's weight.
var impacts = func() (t [1 << levelBits]float32) {
	for level := range t {
		root := float32(level+1) / float32(len(t))
		t[level] = root * root
	}
	return t
}()

// An Index maps terms to the documents that have them. It never changes. The zero value is empty.
type Index struct {
	docs    int
	records []byte
	marks   []mark
	common  map[term]usage // of the terms with long lists
}

// A mark is a place in the records from which they can be read.
type mark struct {
	after  term // the term of the record before
	offset uint32
}

// usage is how many documents have a term, and how much they are about it.
type usage struct{ docs, impact float64 }

func usageOf(postings []byte) (u usage) {
	each(postings, func(_, level uint64) {
		u.docs++
		u.impact += float64(impacts[level])
	})
	return u
}

// A cursor reads records one after another.
type cursor struct {
	rest     []byte
	term     term
	postings []byte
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
	c.postings = c.rest[start:end]
	c.rest = c.rest[end:]
	return true
}

// lookup returns the postings of t, or nil.
func (x *Index) lookup(t term) ([]byte, usage) {
	i := sort.Search(len(x.marks), func(i int) bool { return x.marks[i].after >= t }) - 1
	if i < 0 {
		return nil, usage{}
	}
	c := cursor{rest: x.records[x.marks[i].offset:], term: x.marks[i].after}
	for c.next() && c.term <= t {
		if c.term < t {
			continue
		}
		if u, kept := x.common[t]; kept {
			return c.postings, u
		}
		return c.postings, usageOf(c.postings)
	}
	return nil, usage{}
}

// A list is the postings of one term while they are written.
type list struct {
	data []byte
	last uint64
}

func (l *list) add(doc, level uint64) {
	l.data = binary.AppendUvarint(l.data, (doc-l.last)<<levelBits|level)
	l.last = doc
}

// each calls do for each posting in data. It decodes the varints itself, since most of a query's time is spent here.
func each(data []byte, do func(doc, level uint64)) {
	var doc uint64
	for i := 0; i < len(data); i++ {
		v := uint64(data[i])
		for shift := 7; data[i] >= 0x80; shift += 7 {
			i++
			v = v&(1<<shift-1) | uint64(data[i])<<shift
		}
		doc += v >> levelBits
		do(doc, v&levelMask)
	}
}
