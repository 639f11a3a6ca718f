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
	forms  map[string][]int32 // and those of each form
}

// Add adds a text. Its index is the number of texts that were added before it.
func (x *Index) Add(text string) {
	if x.having == nil {
		x.having = map[uint32][]int32{}
		x.forms = map[string][]int32{}
	}
	words := wordsOf(text)
	for _, w := range words {
		x.having[w.term] = append(x.having[w.term], int32(len(x.texts)))
	}
	key := formKey(words)
	x.forms[key] = append(x.forms[key], int32(len(x.texts)))
	x.texts = append(x.texts, words)
}

// An overlap is what a text has in common with a query.
type overlap struct {
	product  float64 // of their weights
	clues    int
	sameForm bool
}

// Similar returns the indexes of up to limit texts that are like the query: the best first, and the newest first
// among equals. One word in common is not enough, unless the query has no other or only names and numbers differ.
func (x *Index) Similar(query string, limit int) []int {
	asked := wordsOf(query)
	clues := cluesIn(asked)
	if len(clues) == 0 {
		return nil
	}
	overlaps := x.overlaps(asked, clues)
	whole := x.squares(asked)

	var found []int
	cosines := make([]float64, len(x.texts))
	for i, o := range overlaps {
		if o.clues < min(len(clues), minShared) && !o.sameForm {
			continue
		}
		cosines[i] = o.product / math.Sqrt(whole*x.squares(x.texts[i]))
		if o.sameForm || cosines[i] >= minRecalled || o.product/whole >= minCovered {
			found = append(found, i)
		}
	}
	slices.SortFunc(found, func(a, b int) int { return cmp.Or(cmp.Compare(cosines[b], cosines[a]), b-a) })
	return found[:min(len(found), max(limit, 0))]
}

// cluesIn returns the words by which a query finds texts: the specific ones, or else its numbers, as in "error 401".
func cluesIn(asked []word) []word {
	if slices.ContainsFunc(asked, word.isSpecific) {
		return slices.DeleteFunc(slices.Clone(asked), func(w word) bool { return !w.isSpecific() })
	}
	return slices.DeleteFunc(slices.Clone(asked), func(w word) bool { return w.kind != number })
}

func (x *Index) overlaps(asked, clues []word) []overlap {
	overlaps := make([]overlap, len(x.texts))
	for _, w := range asked {
		square := x.square(w)
		for _, i := range x.having[w.term] {
			overlaps[i].product += square
		}
	}
	for _, w := range clues {
		for _, i := range x.having[w.term] {
			overlaps[i].clues++
		}
	}
	for _, i := range x.forms[formKey(asked)] {
		overlaps[i].sameForm = overlaps[i].clues > 0
	}
	return overlaps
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
