package rank

import (
	"cmp"
	"slices"
	"sync"
)

const (
	maxQuery      = 64 << 10 // bytes of a query that are read
	maxQueryTerms = 64       // the weightiest, of a long query
	positionDecay = 0.02     // a request names its subject early
	reranked      = 20
	phraseBonus   = 0.3
	nameBonus     = 0.3
)

// A Hit is a document that matches a query.
type Hit struct {
	Doc int
	// Score is from 0 to 1, and comparable between queries and between catalogs.
	Score float64
}

type queryTerm struct {
	postings []byte
	weight   float32
}

var scoreBuffers = sync.Pool{New: func() any { return new([]float32) }}

// Search returns up to limit documents that keep accepts, best first. head
// returns a document's name and description.
func (x *Index) Search(query string, limit int, keep func(doc int) bool, head func(doc int) Text) []Hit {
	asked := terms(nil, query[:min(len(query), maxQuery)], false)
	weights := make(map[term]float32, len(asked))
	var used []queryTerm
	var total float32
	rare := weight(x.docs, 1, 0.2)
	for i, t := range asked {
		if _, again := weights[t]; again {
			continue
		}
		decay := 1 + positionDecay*float32(i)
		postings, w := x.lookup(t)
		weights[t] = w / decay
		if postings != nil {
			used = append(used, queryTerm{postings, w / decay})
		}
		total += cmp.Or(w, rare) / decay
	}
	if len(used) == 0 {
		return nil
	} else if len(used) > maxQueryTerms {
		slices.SortStableFunc(used, func(a, b queryTerm) int { return cmp.Compare(b.weight, a.weight) })
		used = used[:maxQueryTerms]
	}

	hits := x.best(used, max(min(limit, x.docs), reranked), keep)
	phrases := make(map[[2]term]float32, len(asked))
	for i := 1; i < len(asked); i++ {
		phrases[[2]term{asked[i-1], asked[i]}] = min(weights[asked[i-1]], weights[asked[i]])
	}
	for i := range min(len(hits), reranked) {
		hits[i].Score = rescore(hits[i].Score, head(hits[i].Doc), weights, phrases)
	}
	hits = order(hits, limit)
	// A half takes one telling term and a fair share of the query.
	half := 0.55*float64(rare) + 0.2*float64(total)
	for i := range hits {
		hits[i].Score /= hits[i].Score + half
	}
	return hits
}

// best returns the n documents with the highest sums over the terms.
func (x *Index) best(used []queryTerm, n int, keep func(doc int) bool) []Hit {
	buffer := scoreBuffers.Get().(*[]float32)
	defer scoreBuffers.Put(buffer)
	*buffer = slices.Grow((*buffer)[:0], x.docs)
	scores := (*buffer)[:x.docs]
	clear(scores)
	for _, t := range used {
		gain := impacts
		for level := range gain {
			gain[level] *= t.weight
		}
		each(t.postings, func(doc, level uint64) { scores[doc] += gain[level] })
	}
	var hits []Hit
	var floor float32
	for doc, score := range scores {
		if score > floor && keep(doc) {
			if hits = append(hits, Hit{doc, float64(score)}); len(hits) == 2*n {
				hits = order(hits, n)
				floor = float32(hits[n-1].Score)
			}
		}
	}
	return order(hits, n)
}

func order(hits []Hit, n int) []Hit {
	slices.SortFunc(hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), a.Doc-b.Doc) })
	return hits[:min(len(hits), n)]
}

// rescore raises a score for the query's phrases in t, and for its share of t's name.
func rescore(score float64, t Text, weights map[term]float32, phrases map[[2]term]float32) float64 {
	var buf [128]term
	head := terms(buf[:0], t.Name, false)
	name := len(head)
	head = terms(head, t.Description[:min(len(t.Description), 2048)], false)
	var counted [][2]term
	named := 0.0
	for i, word := range head {
		if _, ok := weights[word]; !ok {
			continue
		}
		if i < name {
			named += 1 / float64(name)
		}
		if i > 0 && i != name {
			if pair := [2]term{head[i-1], word}; phrases[pair] > 0 && !slices.Contains(counted, pair) {
				score, counted = score+phraseBonus*float64(phrases[pair]), append(counted, pair)
			}
		}
	}
	return score * (1 + nameBonus*named*named)
}
