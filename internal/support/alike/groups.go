// Package alike finds the tasks that recur in a journal, and the tasks that are like a given one.
package alike

import (
	"cmp"
	"context"
	"math"
	"slices"
)

var (
	minAlike  float32 = 0.3
	minCopy   float32 = 0.75
	minShared         = 2
	sampled           = 6
	keyWords          = 16
	pairWords         = 6
	recent            = 8
	compared          = 8
)

// Groups returns the sets of at least min texts that describe the same task, as ascending indexes into
// texts, in the order of their first members. No text is in two. The same texts give the same groups.
func Groups(ctx context.Context, texts []string, min int) ([][]int, error) {
	words := make([][]word, len(texts))
	for i, text := range texts {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		words[i] = wordsOf(text)
	}
	having := map[uint32]int{}
	for _, ws := range words {
		for _, w := range ws {
			having[w.term]++
		}
	}
	vectors := make([]vector, len(words))
	for i, ws := range words {
		vectors[i] = vectorOf(ws, func(w word) float64 { return w.weight(having[w.term], len(words)) })
	}
	groups, err := cluster(ctx, vectors, having, minAlike)
	if err != nil {
		return nil, err
	}
	groups = slices.DeleteFunc(groups, func(g []int) bool { return len(g) < min })
	for _, g := range groups {
		slices.Sort(g)
	}
	slices.SortFunc(groups, func(a, b []int) int { return a[0] - b[0] })
	return groups, nil
}

type vector []part

type part struct {
	word
	weight float32
}

func vectorOf(words []word, weigh func(word) float64) vector {
	v := make(vector, len(words))
	var squares float64
	for i, w := range words {
		weight := weigh(w)
		v[i] = part{w, float32(weight)}
		squares += weight * weight
	}
	for i := range v {
		v[i].weight /= float32(math.Sqrt(squares))
	}
	return v
}

func cosine(a, b vector) (sum float32) {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0].term < b[0].term:
			a = a[1:]
		case a[0].term > b[0].term:
			b = b[1:]
		default:
			sum += a[0].weight * b[0].weight
			a = a[1:]
			b = b[1:]
		}
	}
	return sum
}

type link struct {
	a, b   int32
	cosine float32
}

func cluster(ctx context.Context, vectors []vector, having map[uint32]int, least float32) ([][]int, error) {
	var links []link
	latest := map[uint64][]int32{}
	for i, v := range vectors {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		v = slices.DeleteFunc(slices.Clone(v), func(p part) bool { return p.kind == filler || having[p.term] < 2 })
		slices.SortStableFunc(v, func(a, b part) int { return cmp.Compare(b.weight, a.weight) })
		var keys []uint64
		for n, p := range v[:min(len(v), keyWords)] {
			keys = append(keys, uint64(p.term))
			if n < pairWords {
				for _, q := range v[:n] {
					keys = append(keys, uint64(min(p.term, q.term))<<32|uint64(max(p.term, q.term)))
				}
			}
		}
		var met []int32
		for _, k := range keys {
			l := latest[k]
			met = append(met, l[max(0, len(l)-recent):]...)
			latest[k] = append(l, int32(i))
		}
		slices.Sort(met)
		var near []link
		for _, j := range slices.Compact(met) {
			if c := cosine(vectors[i], vectors[j]); c >= least {
				near = append(near, link{int32(i), j, c})
			}
		}
		slices.SortStableFunc(near, func(a, b link) int { return cmp.Compare(b.cosine, a.cosine) })
		links = append(links, near[:min(len(near), compared)]...)
	}
	slices.SortStableFunc(links, func(a, b link) int { return cmp.Compare(b.cosine, a.cosine) })
	groups := make([][]int, len(vectors))
	home := make([]int, len(vectors))
	for i := range groups {
		groups[i] = []int{i}
		home[i] = i
	}
	for _, l := range links {
		a, b := home[l.a], home[l.b]
		if a == b {
			continue
		}
		if len(groups[a]) < len(groups[b]) {
			a, b = b, a
		}
		var sum float32
		na, nb := min(len(groups[a]), sampled), min(len(groups[b]), sampled)
		for i := range na {
			for j := range nb {
				sum += cosine(vectors[groups[a][i*len(groups[a])/na]], vectors[groups[b][j*len(groups[b])/nb]])
			}
		}
		if sum/float32(na*nb) < least {
			continue
		}
		for _, i := range groups[b] {
			home[i] = a
		}
		groups[a] = append(groups[a], groups[b]...)
		groups[b] = nil
	}
	return slices.DeleteFunc(groups, func(g []int) bool { return g == nil }), nil
}
