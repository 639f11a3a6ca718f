package alike

import (
	"cmp"
	"context"
	"slices"
)

// Comparing every two forms would take quadratic time. So each form is filed under keys: its rarest words,
// and the pairs of the very rarest. It meets only the latest few forms under each key, and is compared with
// those that it meets most often. A rare task's keys are rare too, so they are remembered however long ago it
// was last done. Links point backwards, so the first of a new wording links to the old ones, not to its own kind.

const (
	keyWords   = 24
	pairWords  = 6
	remembered = 7  // forms under each key
	compared   = 16 // with each form
	neighbours = 8  // links that are kept of those
)

// A link joins a form to an earlier one that is like it.
type link struct {
	from, to int32
	likeness float32
}

func strongestFirst(a, b link) int {
	return cmp.Or(cmp.Compare(b.likeness, a.likeness), cmp.Compare(a.from, b.from), cmp.Compare(b.to, a.to))
}

// linksOf returns the links between forms, strongest first.
func linksOf(ctx context.Context, forms []form) ([]link, error) {
	var links, near []link
	var met []int32
	meetings := make([]int32, len(forms))
	latest := map[uint64][remembered]int32{} // forms, counted from 1
	for i, f := range forms {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		met = met[:0]
		for _, key := range f.keys() {
			filed := latest[key]
			for _, n := range filed {
				if n == 0 {
					break
				}
				if meetings[n-1] == 0 {
					met = append(met, n-1)
				}
				meetings[n-1]++
			}
			copy(filed[1:], filed[:])
			filed[0] = int32(i + 1)
			latest[key] = filed
		}
		slices.SortStableFunc(met, func(a, b int32) int { return int(meetings[b] - meetings[a]) })

		near = near[:0]
		for _, j := range met[:min(len(met), compared)] {
			if l := likeness(f, forms[j]); l > 0 {
				near = append(near, link{int32(i), j, l})
			}
		}
		slices.SortFunc(near, strongestFirst)
		links = append(links, near[:min(len(near), neighbours)]...)
		for _, j := range met {
			meetings[j] = 0
		}
	}
	slices.SortFunc(links, strongestFirst)
	return links, nil
}

func (f form) keys() []uint64 {
	shared := slices.DeleteFunc(slices.Clone(f.parts), func(p part) bool { return !p.isSpecific() || p.having < 2 })
	slices.SortStableFunc(shared, func(a, b part) int { return int(a.having - b.having) })
	var keys []uint64
	for i, p := range shared[:min(len(shared), keyWords)] {
		keys = append(keys, uint64(p.term))
		if i < pairWords {
			for _, rarer := range shared[:i] {
				keys = append(keys, uint64(rarer.term)<<32|uint64(p.term))
			}
		}
	}
	return keys
}

// nearest returns for each form the few that are most like it, given the links with the strongest first.
func nearest(links []link, forms int) [][]int32 {
	near := make([][]int32, forms)
	for _, l := range links {
		if len(near[l.from]) < neighbours {
			near[l.from] = append(near[l.from], l.to)
		}
		if len(near[l.to]) < neighbours {
			near[l.to] = append(near[l.to], l.from)
		}
	}
	return near
}
