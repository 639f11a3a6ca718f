// Package alike finds the tasks that recur in a journal, and the tasks that are like a given one.
//
// A text is a set of the words that search uses, weighed by their kind and their rarity (words.go). Texts that
// differ only in names and numbers are one form (forms.go), and each form is linked to a few that are like it
// (links.go). Along the strongest links first, clusters merge if their members are alike on average, so that no
// chain of likenesses joins unlike tasks. Tasks on one subject share many words too, so a cluster is a group only
// if it stands apart: its members must be much more like each other than like the forms around them. Otherwise the
// clusters that it was merged from are tried. A short journal also gets a looser look (short.go). Each step does a bounded amount of work for each text.
//
// It knows words and not meanings: notes of one task that have almost no words in common are not found, and
// notes of unlike tasks that are mostly one template are taken for one task.
package alike

import (
	"context"
	"slices"
)

// minAlike, rivalShare and the weight of names were chosen on two of the four publishers in TestCorpus,
// for purity before reach: a wrong group wastes a review, and a missed task is found as it goes on recurring.
const (
	minAlike = 0.28 // the mean likeness from which clusters merge
	sampled  = 6    // forms that speak for a larger cluster

	rivalShare    = 0.45 // of a cluster's own likeness, from which a form outside it is a rival
	textsPerRival = 3    // a cluster with a rival for so many texts does not stand apart
	habit         = 12   // so many texts are a group, whatever is around them
	crowded       = 100  // forms, from which rarity tells a task's words from its subject's
)

// A cluster is a set of forms that may be one task.
type cluster struct {
	forms    []int32
	texts    int
	likeness float32 // between the two clusters that it was merged from
}

// Groups returns the sets of at least minSize texts that describe the same task, as ascending indexes into
// texts, in the order of their first members. No text is in two, and one without words is in none.
// The same texts give the same groups. The only error is that of ctx.
func Groups(ctx context.Context, texts []string, minSize int) ([][]int, error) {
	forms, err := formsOf(ctx, texts)
	if err != nil {
		return nil, err
	}
	links, err := linksOf(ctx, forms)
	if err != nil {
		return nil, err
	}
	j := journal{forms, nearest(links, len(forms))}
	clusters, err := j.merge(ctx, links)
	if err != nil {
		return nil, err
	}

	var groups [][]int
	taken := make([]bool, len(forms))
	for _, c := range slices.Backward(clusters) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if c.texts < minSize || taken[c.forms[0]] || !j.standsApart(c) {
			continue
		}
		for _, f := range c.forms {
			taken[f] = true
		}
		groups = append(groups, j.textsOf(c.forms))
	}
	if len(forms) < crowded {
		for _, set := range j.bySharedWord(taken, minSize) {
			groups = append(groups, j.textsOf(set))
		}
	}
	slices.SortFunc(groups, func(a, b []int) int { return a[0] - b[0] })
	return groups, nil
}

// A journal is the forms, and for each the few that are most like it.
type journal struct {
	forms []form
	near  [][]int32
}

func (j journal) textsOf(forms []int32) []int {
	var texts []int
	for _, f := range forms {
		texts = append(texts, j.forms[f].texts...)
	}
	slices.Sort(texts)
	return texts
}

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

// merge returns a cluster for each form, followed by every cluster that merging made, each after its halves.
func (j journal) merge(ctx context.Context, links []link) ([]cluster, error) {
	current := make([]cluster, len(j.forms))
	home := make([]int32, len(j.forms)) // each form's place in current
	for i, f := range j.forms {
		current[i] = cluster{[]int32{int32(i)}, len(f.texts), 1}
		home[i] = int32(i)
	}
	all := slices.Clone(current)
	for _, l := range links {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if l.likeness < minAlike {
			break
		}
		large, small := home[l.from], home[l.to]
		if large == small {
			continue
		}
		if len(current[large].forms) < len(current[small].forms) {
			large, small = small, large
		}
		a, b := current[large], current[small]
		mean := j.meanLikeness(a.forms, b.forms)
		if mean < minAlike {
			continue
		}
		for _, f := range b.forms {
			home[f] = large
		}
		// Appending leaves the earlier clusters that share this array as they were.
		current[large] = cluster{append(a.forms, b.forms...), a.texts + b.texts, mean}
		all = append(all, current[large])
	}
	return all, nil
}

// meanLikeness returns the mean likeness between the forms of a and those of b, or 0 unless most pairs have some.
func (j journal) meanLikeness(a, b []int32) float32 {
	var sum float32
	var pairs, unlike int
	for x := 0; x < len(a); x += stride(a) {
		for y := 0; y < len(b); y += stride(b) {
			l := likeness(j.forms[a[x]], j.forms[b[y]])
			sum += l
			pairs++
			if l == 0 {
				unlike++
			}
		}
	}
	if 2*unlike >= pairs {
		return 0
	}
	return sum / float32(pairs)
}

func stride(forms []int32) int { return (len(forms) + sampled - 1) / sampled }

// standsApart reports whether few forms outside c come close to belonging to it.
func (j journal) standsApart(c cluster) bool {
	if len(c.forms) == 1 || c.texts >= habit {
		return true
	}
	rivals := 0
	seen := slices.Clone(c.forms)
	for _, member := range c.forms {
		for _, other := range j.near[member] {
			if slices.Contains(seen, other) {
				continue
			}
			seen = append(seen, other)
			if j.meanLikeness(c.forms, []int32{other}) >= rivalShare*c.likeness {
				rivals++
			}
		}
	}
	if len(j.forms) < crowded {
		rivals-- // or one note on the same subject would hide a task
	}
	return rivals < max(c.texts/textsPerRival, 1)
}
