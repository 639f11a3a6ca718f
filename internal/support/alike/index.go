package alike

import (
	"cmp"
	"math"
	"slices"
)

const (
	minRecalled = 0.25 // the cosine from which a text is like a query
	minCovered  = 0.5  // or the share of the query that it must have, since a query may be far shorter
)

// An Index finds the texts most like a query. The zero value is empty.
// Calls of Similar may overlap each other, but not a call of Add.
type Index struct {
	texts  [][]word
	having map[uint32][]int32 // the texts with each term
}

// Add adds a text. Its index is the number of texts that were added before it.
func (x *Index) Add(text string) {
	if x.having == nil {
		x.having = map[uint32][]int32{}
	}
	words := wordsOf(text)
	for _, w := range words {
		x.having[w.term] = append(x.having[w.term], int32(len(x.texts)))
	}
	x.texts = append(x.texts, words)
}

// An overlap is what a text has in common with a query.
type overlap struct {
	product float64 // of their weights
	words   int     // that are not fillers
}

// Similar returns the indexes of up to limit texts that are like the query: the best first, and the
// newest first among equals. One word in common is not enough, unless the query has no other.
func (x *Index) Similar(query string, limit int) []int {
	asked := wordsOf(query)
	overlaps := make([]overlap, len(x.texts))
	needed := 0
	for _, w := range asked {
		square := x.square(w)
		for _, i := range x.having[w.term] {
			overlaps[i].product += square
			if w.kind != filler {
				overlaps[i].words++
			}
		}
		if w.kind != filler {
			needed = min(needed+1, minShared)
		}
	}

	var found []int
	whole := x.squares(asked)
	cosines := make([]float64, len(x.texts))
	for i, o := range overlaps {
		if o.words < max(needed, 1) {
			continue
		}
		cosines[i] = o.product / math.Sqrt(whole*x.squares(x.texts[i]))
		if cosines[i] >= minRecalled || o.product/whole >= minCovered {
			found = append(found, i)
		}
	}
	slices.SortFunc(found, func(a, b int) int { return cmp.Or(cmp.Compare(cosines[b], cosines[a]), b-a) })
	return found[:min(len(found), max(limit, 0))]
}

func (x *Index) square(w word) float64 {
	weight := w.weight(len(x.having[w.term]), len(x.texts))
	return weight * weight
}

func (x *Index) squares(words []word) (sum float64) {
	for _, w := range words {
		sum += x.square(w)
	}
	return sum
}
