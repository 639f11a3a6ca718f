package rank

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/skills/skills/internal/core/parallel"
)

// The index knows which terms a skill has, but not where. Close reading goes back
// to the text of the best hits, and reorders them by three more signs: how much of
// the description the query covers, how much of the query one passage holds, and
// which of the query's pairs of terms stand together there too.
//
// It changes who has which place, and not what a place scores. So scores still
// fall, and the best match is as often above any threshold as it would be without.

const (
	coverWeight   = 0.4
	passageWeight = 0.45
	pairsWeight   = 0.2

	passageTerms  = 40
	passageStride = 20

	maxDescription = 2048 // bytes that are read
)

// evidence is what a text has of a query.
type evidence struct {
	passage float64 // the most weight of distinct terms in one window
	pairs   float64 // the weight of the distinct pairs
}

// A reading is what was learnt of one hit.
type reading struct {
	Hit
	cover     float64
	described evidence // in the description alone
	whole     evidence // with the body's prose
	hasBody   bool     // otherwise whole is an estimate
	merit     float64
}

// readClosely reorders hits, which are sorted.
func (c Corpus) readClosely(ctx context.Context, q query, hits []Hit) {
	if len(hits) < 2 {
		return
	}
	readings := make([]reading, len(hits))
	descriptions := make([][]term, len(hits))
	for i, hit := range hits {
		descriptions[i] = descriptionTerms(nil, c.Head(hit.Doc))
		readings[i] = reading{Hit: hit, cover: c.cover(q, descriptions[i]), described: q.evidenceIn(descriptions[i])}
	}
	for i, whole := range c.readBodies(ctx, q, hits, descriptions) {
		if whole != nil {
			readings[i].whole = *whole
			readings[i].hasBody = true
		}
	}
	estimateUnread(readings)
	sortByMerit(readings)
	for i, r := range readings {
		hits[i].Doc = r.Doc
	}
}

func descriptionTerms(out []term, t Text) []term {
	return terms(out, t.Description[:min(len(t.Description), maxDescription)], false)
}

// readBodies returns the evidence in each hit's description and prose, or nil if its body was not had before ctx ended.
func (c Corpus) readBodies(ctx context.Context, q query, hits []Hit, descriptions [][]term) []*evidence {
	// Reads that are given up on may still finish, so they share nothing that changes but their slots.
	hits = slices.Clone(hits)
	slots := make([]atomic.Pointer[evidence], len(hits))
	_, _ = parallel.Await(ctx, func() (struct{}, error) { // an empty slot tells that it ran out of time
		parallel.For(len(hits), max(runtime.GOMAXPROCS(0), 2), func(i int) {
			if body, ok := c.Body(hits[i].Doc); ok {
				whole := q.evidenceIn(withProse(descriptions[i], body))
				slots[i].Store(&whole)
			}
		})
		return struct{}{}, nil
	})
	found := make([]*evidence, len(slots))
	for i := range slots {
		found[i] = slots[i].Load()
	}
	return found
}

// withProse returns a description's terms, followed by those of a body outside its code blocks.
func withProse(description []term, body string) []term {
	const bytesPerTerm = 8 // a little under what English takes
	text := make([]term, 0, len(description)+len(body)/bytesPerTerm)
	text = append(text, description...)
	for kind, line := range bodyLines(body) {
		if kind != codeLine {
			text = terms(text, line, false)
		}
	}
	return text
}

// cover returns the weighted share of a description's distinct terms that the query has.
func (c Corpus) cover(q query, description []term) float64 {
	distinct := slices.Clone(description)
	slices.Sort(distinct)
	docs := c.size()
	var asked, all float64
	for _, t := range slices.Compact(distinct) {
		_, used := c.lookup(t)
		w := float64(weight(docs, used))
		all += w
		if _, ok := q.weights[t]; ok {
			asked += w
		}
	}
	return share(asked, all)
}

// A mention is a term of the query, at a place in a text.
type mention struct {
	at     int
	term   term
	weight float32
}

func (q query) evidenceIn(text []term) evidence {
	var mentions []mention
	for at, t := range text {
		if w := q.weights[t]; w > 0 {
			mentions = append(mentions, mention{at, t, w})
		}
	}
	return evidence{passage: bestPassage(mentions), pairs: q.pairsIn(mentions)}
}

func bestPassage(mentions []mention) (best float64) {
	counted := make([]term, 0, passageTerms)
	for start := 0; len(mentions) > 0; start += passageStride {
		counted = counted[:0]
		var sum float64
		for _, m := range mentions {
			if m.at >= start+passageTerms {
				break
			}
			if !slices.Contains(counted, m.term) {
				counted = append(counted, m.term)
				sum += float64(m.weight)
			}
		}
		best = max(best, sum)
		for len(mentions) > 0 && mentions[0].at < start+passageStride {
			mentions = mentions[1:]
		}
	}
	return best
}

func (q query) pairsIn(mentions []mention) (sum float64) {
	counted := map[[2]term]bool{}
	for i := 1; i < len(mentions); i++ {
		first, second := mentions[i-1], mentions[i]
		if second.at != first.at+1 {
			continue
		}
		pair := [2]term{first.term, second.term}
		if w := q.phrases[pair]; w > 0 && !counted[pair] {
			counted[pair] = true
			sum += float64(w)
		}
	}
	return sum
}

// estimateUnread credits each hit whose body was not read with the evidence that the others have for
// a score like its own, or with its description's if that is more. Its score already counts its body's
// terms, so it neither wins nor loses by where it is kept. No estimate beats the best that was seen.
func estimateUnread(readings []reading) {
	var sum, best evidence
	var scores float64
	for _, r := range readings {
		best = best.atLeast(r.described).atLeast(r.whole)
		if r.hasBody {
			scores += r.Score
			sum.passage += r.whole.passage
			sum.pairs += r.whole.pairs
		}
	}
	if scores == 0 { // none was read, so the best stands for them
		sum = best
		scores = readings[0].Score
	}
	for i, r := range readings {
		if r.hasBody {
			continue
		}
		usual := evidence{
			passage: min(sum.passage*r.Score/scores, best.passage),
			pairs:   min(sum.pairs*r.Score/scores, best.pairs),
		}
		readings[i].whole = usual.atLeast(r.described)
	}
}

func (e evidence) atLeast(other evidence) evidence {
	return evidence{passage: max(e.passage, other.passage), pairs: max(e.pairs, other.pairs)}
}

// sortByMerit reorders readings that are sorted by their scores.
func sortByMerit(readings []reading) {
	var best evidence
	for _, r := range readings {
		best = best.atLeast(r.whole)
	}
	for i, r := range readings {
		readings[i].merit = share(r.Score, readings[0].Score) +
			coverWeight*r.cover +
			passageWeight*share(r.whole.passage, best.passage) +
			pairsWeight*share(r.whole.pairs, best.pairs)
	}
	slices.SortStableFunc(readings, func(a, b reading) int { return cmp.Compare(b.merit, a.merit) })
}

// share is part/whole, and 0 of nothing.
func share(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}
