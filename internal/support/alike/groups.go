// Package alike finds the tasks that recur in a journal, and the tasks that are like a given one.
//
// A text is a set of the words that search uses, weighed by their kind and their rarity (words.go). Texts that
// differ only in names and numbers are one form (forms.go), and each form is linked to a few that are like it
// (links.go). Along the strongest links first, clusters merge if their members are alike on average, so that no
// chain of likenesses joins unlike tasks (groups.go). A cluster is a group if its likeness outweighs the doubt
// that it is chance, or only a shared subject (doubt.go). Each step does a bounded amount of work for each text.
//
// It knows words and not meanings: notes of one task that have almost no words in common are not found, and
// notes of unlike tasks that are mostly one template are taken for one task.
//
// The weights and thresholds of grouping were chosen on what TestCorpus and TestEveryday call "tuned on", and on
// the cases of groups_test.go. Purity came before reach, because a wrong group wastes a review.
package alike

import (
	"context"
	"iter"
	"slices"
)

const (
	minAlike    = 0.07 // the mean likeness from which clusters merge
	closeCosine = 0.3  // the mean cosine from which two clusters are close
	habit       = 12   // so many close texts are a group, whatever is around them
	fewWordings = 3    // forms, from which what they share is more than the likeness of a pair
	sampled     = 6    // forms that speak for a larger cluster
)

// A cluster is a set of forms that may be one task.
type cluster struct {
	forms    []int32
	texts    int
	likeness float32 // between the two clusters that it was merged from
	settled  bool    // it is or holds a group of at least fewWordings forms
}

// A grouping is one run of Groups.
type grouping struct {
	minSize int
	forms   []form
	near    [][]int32 // for each form, the few that are most like it

	clusters []cluster
	home     []int32   // each form's place in clusters
	found    [][]int32 // the forms of each group, which comes after the groups that it grew from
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
	g := newGrouping(forms, links, minSize)
	for _, l := range links {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if l.likeness < minAlike {
			break
		}
		g.merge(l)
	}
	return g.largest(), nil
}

// newGrouping starts with a cluster for each form. One that has enough texts is a group as it is.
func newGrouping(forms []form, links []link, minSize int) *grouping {
	g := &grouping{
		minSize:  minSize,
		forms:    forms,
		near:     nearest(links, len(forms)),
		clusters: make([]cluster, len(forms)),
		home:     make([]int32, len(forms)),
	}
	for i, f := range forms {
		c := cluster{forms: []int32{int32(i)}, texts: len(f.texts)}
		if c.texts >= minSize {
			g.found = append(g.found, c.forms)
		}
		g.clusters[i] = c
		g.home[i] = int32(i)
	}
	return g
}

// merge joins the clusters at the ends of a link if they are alike, and notes whether the result is a group.
func (g *grouping) merge(l link) {
	large, small := g.home[l.from], g.home[l.to]
	if large == small {
		return
	}
	if len(g.clusters[large].forms) < len(g.clusters[small].forms) {
		large, small = small, large
	}
	a, b := g.clusters[large], g.clusters[small]

	// One word in common starts no cluster. It can join one, as the third note of a task often does.
	isTelling := agreementOf(g.forms[l.from], g.forms[l.to]).isTelling()
	if !isTelling && len(a.forms) == 1 {
		return
	}
	mean := g.mean(likeness, a.forms, b.forms)
	if mean < minAlike {
		return
	}

	for _, f := range b.forms {
		g.home[f] = large
	}
	c := cluster{
		forms:    append(a.forms, b.forms...), // the groups that share this array stay as they were
		texts:    a.texts + b.texts,
		likeness: mean,
		settled:  a.settled || b.settled,
	}
	isClose := isTelling && g.mean(cosine, a.forms, b.forms) >= closeCosine
	if g.isGroup(c, isClose) {
		g.found = append(g.found, c.forms)
		c.settled = len(c.forms) >= fewWordings
	}
	g.clusters[large] = c
}

// isGroup reports whether a cluster is a group, given whether its two halves were close.
func (g *grouping) isGroup(c cluster, isClose bool) bool {
	if c.texts < g.minSize {
		return false
	}
	if isClose {
		return c.texts >= habit || g.isOneTask(c)
	}
	// A loose merge can bring a task to light. One that is found already would only gain strangers by it.
	return !c.settled && len(c.forms) >= fewWordings && g.isOneTask(c)
}

// mean returns the mean of a measure between the forms of a and those of b, or 0 unless most pairs have some.
func (g *grouping) mean(measure func(f, g form) float32, a, b []int32) float32 {
	var sum float32
	var pairs, unlike int
	for x := range sample(a) {
		for y := range sample(b) {
			l := measure(g.forms[x], g.forms[y])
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

// sample yields the forms that speak for a cluster, evenly spread.
func sample(forms []int32) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		size := min(len(forms), sampled)
		for i := range size {
			if !yield(forms[i*len(forms)/size]) {
				return
			}
		}
	}
}

// largest returns the texts of each group that is not part of a larger one.
func (g *grouping) largest() [][]int {
	var groups [][]int
	taken := make([]bool, len(g.forms))
	for _, forms := range slices.Backward(g.found) {
		if taken[forms[0]] {
			continue
		}
		var texts []int
		for _, f := range forms {
			taken[f] = true
			texts = append(texts, g.forms[f].texts...)
		}
		slices.Sort(texts)
		groups = append(groups, texts)
	}
	slices.SortFunc(groups, func(a, b []int) int { return a[0] - b[0] })
	return groups
}
