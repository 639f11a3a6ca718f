package rank

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
)

const (
	maxQuery      = 64 << 10 // bytes of a query that are read
	maxQueryTerms = 64       // the weightiest, of a long query
	positionDecay = 0.02     // a request names its subject early
	reranked      = 20
)

// A Corpus is the indexes that one search covers.
type Corpus struct {
	Indexes []*Index
	// Keep reports whether a document may be found.
	Keep func(Doc) bool
	// Head returns a document's name and description.
	Head func(Doc) Text
	// Body lends read the start of a document's body, if that is cheap to have. Calls overlap, and may outlast the search.
	Body func(doc Doc, read func(body string))
}

// A Doc is a document, by the position of its index in the corpus and its number there.
type Doc struct{ Index, Number int }

// A Hit is a document that matches a query.
type Hit struct {
	Doc
	// Score is from 0 to 1, and comparable between queries and between catalogs.
	Score float64
}

// A query is a request, weighed against a corpus.
type query struct {
	asked   termSet
	weights []float32 // by place in asked; 0 if no document has the term
	scored  []int     // the places of the terms that documents are scored by
	phrases map[phrase]bool
	// half is the raw score that counts as 0.5: one telling term and a fair share of the query.
	half float64
}

// A phrase is two terms that stand together, by their places in the query.
type phrase struct{ first, second int }

// Search returns up to limit documents, best first. Once ctx ends, it waits for no more bodies.
func (c Corpus) Search(ctx context.Context, request string, limit int) []Hit {
	q := c.weigh(request)
	if len(q.scored) == 0 {
		return nil
	}
	hits := c.best(q, max(min(limit, c.size()), reranked))
	top := hits[:min(len(hits), reranked)]
	c.readClosely(ctx, q, top)
	hits = hits[:min(len(hits), limit)]
	for i := range hits {
		hits[i].Score /= hits[i].Score + q.half
	}
	return hits
}

func (c Corpus) size() (docs int) {
	for _, x := range c.Indexes {
		docs += x.docs
	}
	return docs
}

func (c Corpus) weigh(request string) *query {
	words := termsOf(request[:min(len(request), maxQuery)])
	q := &query{phrases: make(map[phrase]bool, len(words))}
	docs := c.size()
	rare := weight(docs, 1, 0.2)
	var total float32
	for i, t := range words {
		place := q.asked.add(t)
		if again := place < len(q.weights); again {
			continue
		}
		decay := 1 + positionDecay*float32(i)
		used := c.usage(t)
		if used.docs == 0 {
			q.weights = append(q.weights, 0)
			total += rare / decay
			continue
		}
		q.weights = append(q.weights, used.weight(docs)/decay)
		q.scored = append(q.scored, place)
		total += q.weights[place]
	}
	if len(q.scored) > maxQueryTerms {
		slices.SortStableFunc(q.scored, func(a, b int) int { return cmp.Compare(q.weights[b], q.weights[a]) })
		q.scored = q.scored[:maxQueryTerms]
	}
	for i := 1; i < len(words); i++ {
		q.phrases[phrase{q.asked.find(words[i-1]), q.asked.find(words[i])}] = true
	}
	q.half = 0.55*float64(rare) + 0.2*float64(total)
	return q
}

// usage returns that of t over all the indexes.
func (c Corpus) usage(t term) (total usage) {
	for _, x := range c.Indexes {
		total = total.plus(x.usage(t))
	}
	return total
}

// weight returns that of a term with this usage, among so many documents.
func (u usage) weight(docs int) float32 {
	return weight(docs, float64(u.docs), float64(u.impact)/fullImpact)
}

// weight is a term's rarity, raised if the skills that have it are about it.
func weight(docs int, having, impact float64) float32 {
	rarity := math.Log(1 + (float64(docs)-having+0.5)/(having+0.5))
	topicality := math.Sqrt((impact + 0.2) / (having + 1))
	return float32(rarity * topicality)
}

var scoreBuffers = sync.Pool{New: func() any { return new([]float32) }}

// best returns the n documents with the highest sums over the query's terms. It
// gathers up to twice as many, keeps the better half, and from then on passes
// over whatever is no better than the last of those.
func (c Corpus) best(q *query, n int) []Hit {
	buffer := scoreBuffers.Get().(*[]float32)
	defer scoreBuffers.Put(buffer)
	var hits []Hit
	var floor float32
	for index, x := range c.Indexes {
		for number, score := range x.scores(q, buffer) {
			doc := Doc{index, number}
			if score <= floor || !c.Keep(doc) {
				continue
			}
			hits = append(hits, Hit{doc, float64(score)})
			if len(hits) == 2*n {
				hits = order(hits, n)
				floor = float32(hits[n-1].Score)
			}
		}
	}
	return order(hits, n)
}

// order returns the best n of hits, sorted.
func order(hits []Hit, n int) []Hit {
	slices.SortFunc(hits, compareHits)
	return hits[:min(len(hits), n)]
}

func compareHits(a, b Hit) int {
	return cmp.Or(cmp.Compare(b.Score, a.Score), a.Index-b.Index, a.Number-b.Number)
}
