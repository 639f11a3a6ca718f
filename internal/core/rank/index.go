// Package rank finds the skills that best match a request.
//
// It is BM25F over name, description, headings, prose and code, with three
// additions that each helped on publishers left out while tuning: early and
// topical query terms weigh more, and the top hits gain for phrases of their
// description and for words of their name. Those hits are then read closely (close.go).
//
// Nothing in an [Index] depends on the documents outside it. A search adds up the
// statistics of the indexes that it covers, so many views can share one index.
//
// To follow a skill into an index, read terms.go, analyze.go, build.go and segment.go.
// To follow a request, read query.go and close.go.
package rank

import "slices"

// An Index maps terms to the documents that have them. It never changes. The zero value is empty.
//
// Writing a large segment takes long, so an edit leaves the base as it is, and is
// noted in a patch. Every answer is the same as from an index made afresh.
type Index struct {
	docs  int
	base  segment
	patch *patch // or nil
}

// A patch is what has changed since the base was written.
type patch struct {
	added   segment        // under the numbers that they have now
	numbers Renumbering    // of the base's documents
	lost    map[term]usage // what those that are gone gave to the base's long lists
	changes int            // how many documents have come or gone
}

func (x *Index) usage(t term) usage {
	if x.patch == nil {
		return x.base.usage(t, nil)
	}
	kept := x.base.usage(t, x.patch.numbers).minus(x.patch.lost[t])
	return kept.plus(x.patch.added.usage(t, nil))
}

// scores returns the raw score of each document, in the memory of buffer.
func (x *Index) scores(q *query, buffer *[]float32) []float32 {
	if x.patch == nil {
		scores := zeroed(buffer, x.docs)
		x.base.addScores(q, scores)
		return scores
	}
	both := zeroed(buffer, x.docs+len(x.patch.numbers))
	scores, ofBase := both[:x.docs], both[x.docs:]
	x.base.addScores(q, ofBase)
	for doc, now := range x.patch.numbers {
		if now != Gone {
			scores[now] = ofBase[doc]
		}
	}
	x.patch.added.addScores(q, scores)
	return scores
}

// zeroed makes buffer n zeros, and returns it.
func zeroed(buffer *[]float32, n int) []float32 {
	*buffer = slices.Grow((*buffer)[:0], n)[:n]
	clear(*buffer)
	return *buffer
}
