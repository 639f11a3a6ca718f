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

	maxDescription = 2048 // bytes that are read
)

// A reading is what was learnt of one hit.
type reading struct {
	Hit
	description []term
	cover       float64
	described   evidence // in the description alone
	whole       evidence // with the body's prose
	hasBody     bool     // otherwise whole is an estimate
	merit       float64
}

// readClosely rescores hits, and sorts them.
func (c Corpus) readClosely(ctx context.Context, q *query, hits []Hit) {
	readings := make([]reading, len(hits))
	for i, hit := range hits {
		head := c.Head(hit.Doc)
		description := termsOf(head.Description[:min(len(head.Description), maxDescription)])
		hit.Score = q.rescore(hit.Score, termsOf(head.Name), description)
		readings[i] = reading{Hit: hit, description: description}
	}
	slices.SortFunc(readings, func(a, b reading) int { return compareHits(a.Hit, b.Hit) })
	for i, r := range readings {
		hits[i] = r.Hit
	}
	if len(hits) < 2 {
		return
	}
	c.readDescriptions(q, readings)
	c.readBodies(ctx, q, readings)
	estimateUnread(readings)
	sortByMerit(readings)
	for i, r := range readings {
		hits[i].Doc = r.Doc
	}
}

// readDescriptions finds the evidence in each description, and the weighted share of its distinct terms that the query has.
func (c Corpus) readDescriptions(q *query, readings []reading) {
	docs := c.size()
	var known termSet // good hits have many terms in common, and each is looked up once
	var weights []float64
	var lastIn []int // for each term, the last reading that had it
	for i, r := range readings {
		var asked, all float64
		for _, t := range r.description {
			place := known.add(t)
			if place == len(weights) {
				weights = append(weights, float64(c.usage(t).weight(docs)))
				lastIn = append(lastIn, -1)
			}
			if lastIn[place] == i {
				continue
			}
			lastIn[place] = i
			all += weights[place]
			if q.asked.has(t) {
				asked += weights[place]
			}
		}
		readings[i].cover = share(asked, all)
		readings[i].described = q.evidenceIn(r.description)
	}
}

// readBodies finds the evidence in each description and its body's prose, if that can be had before ctx ends.
func (c Corpus) readBodies(ctx context.Context, q *query, readings []reading) {
	// Reads that are given up on may still finish, so they share nothing that changes but their slots.
	wanted := slices.Clone(readings)
	slots := make([]atomic.Pointer[evidence], len(wanted))
	_, _ = parallel.Await(ctx, func() (struct{}, error) { // an empty slot tells that it ran out of time
		parallel.For(len(wanted), max(runtime.GOMAXPROCS(0), 2), func(i int) {
			c.Body(wanted[i].Doc, func(body string) {
				whole := q.evidenceInProse(wanted[i].description, body)
				slots[i].Store(&whole)
			})
		})
		return struct{}{}, nil
	})
	for i := range slots {
		if whole := slots[i].Load(); whole != nil {
			readings[i].whole = *whole
			readings[i].hasBody = true
		}
	}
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
