package rank

import (
	"encoding/binary"
	"iter"
	"math"
)

// A posting says that a document has a term: the document's number, then
// levelBits that say how much it is about the term.
type posting uint32

const (
	levelBits = 4
	levels    = 1 << levelBits
	// fullImpact is that of the highest level. Impacts are whole numbers, so that their sums do not depend on order.
	fullImpact = levels * levels
)

func newPosting(doc, level int) posting { return posting(doc<<levelBits | level) }

func (p posting) doc() int   { return int(p >> levelBits) }
func (p posting) level() int { return int(p % levels) }

// impactOf returns a level's share of its term's weight, out of fullImpact.
func impactOf(level int) int { return (level + 1) * (level + 1) }

// levelOf returns the lowest level with at least this share, which is above 0 and at most 1.
func levelOf(share float64) int { return int(math.Ceil(math.Sqrt(share)*levels)) - 1 }

// A list is postings in the order of their documents. Each is a varint, with the gap from the last document for its number.
type list struct {
	after int // the document that the first gap counts from
	data  []byte
}

// appendPosting appends p to the data of a list whose last document is after.
func appendPosting(data []byte, after int, p posting) []byte {
	return binary.AppendUvarint(data, uint64(newPosting(p.doc()-after, p.level())))
}

// all yields each posting's document and level. It decodes the varints itself, since most of a query's time is spent here.
func (l list) all() iter.Seq2[int, int] {
	return func(yield func(doc, level int) bool) {
		doc := l.after
		for i := 0; i < len(l.data); i++ {
			p := posting(l.data[i])
			for shift := 7; l.data[i] >= 0x80; shift += 7 {
				i++
				p = p&(1<<shift-1) | posting(l.data[i])<<shift
			}
			doc += p.doc()
			if !yield(doc, p.level()) {
				return
			}
		}
	}
}

// addGains adds to the score of each of the list's documents the gain for its level.
func (l list) addGains(gain *[levels]float32, scores []float32) {
	for doc, level := range l.all() {
		scores[doc] += gain[level]
	}
}

// usage is how many documents have a term, and the sum of their impacts.
type usage struct{ docs, impact int }

// with returns u with one more posting.
func (u usage) with(level int) usage { return u.plus(usage{1, impactOf(level)}) }

func (u usage) plus(v usage) usage  { return usage{u.docs + v.docs, u.impact + v.impact} }
func (u usage) minus(v usage) usage { return usage{u.docs - v.docs, u.impact - v.impact} }

// usageBy returns the part of the list's usage that comes from some documents, which are sorted. It reads no further than the last.
func (l list) usageBy(docs []int) (u usage) {
	for doc, level := range l.all() {
		for len(docs) > 0 && docs[0] < doc {
			docs = docs[1:]
		}
		if len(docs) == 0 {
			break
		}
		if docs[0] == doc {
			u = u.with(level)
		}
	}
	return u
}
