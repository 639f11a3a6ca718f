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
	phraseBonus   = 0.3
	nameBonus     = 0.3
)

// A Corpus is the indexes that one search covers.
type Corpus struct {
	Indexes []*Index
	// Keep reports whether a document may be found.
	Keep func(Doc) bool
	// Head returns a document's name and description.
	Head func(Doc) Text
	// Body returns the start of a document's body, if that is cheap to have. Calls overlap, and may outlast the search.
	Body func(Doc) (body string, ok bool)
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
	terms   []queryTerm // those that some document has
	weights map[term]float32
	phrases map[[2]term]float32
	// half is the raw score that counts as 0.5: one telling term and a fair share of the query.
	half float64
}

type queryTerm struct {
	postings [][]byte // in each index
	weight   float32
}

// Search returns up to limit documents, best first. Once ctx ends, it waits for no more bodies.
func (c Corpus) Search(ctx context.Context, request string, limit int) []Hit {
	q := c.weigh(request)
	if len(q.terms) == 0 {
		return nil
	}
	hits := c.best(q, max(min(limit, c.size()), reranked))
	top := hits[:min(len(hits), reranked)]
	for i, hit := range top {
		top[i].Score = q.rescore(hit.Score, c.Head(hit.Doc))
	}
	c.readClosely(ctx, q, order(top, reranked))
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

func (c Corpus) weigh(request string) query {
	asked := terms(nil, request[:min(len(request), maxQuery)], false)
	q := query{weights: make(map[term]float32, len(asked)), phrases: make(map[[2]term]float32, len(asked))}
	docs := c.size()
	rare := weight(docs, usage{docs: 1, impact: 0.2})
	var total float32
	for i, t := range asked {
		if _, again := q.weights[t]; again {
			continue
		}
		decay := 1 + positionDecay*float32(i)
		postings, used := c.lookup(t)
		if used.docs == 0 {
			q.weights[t] = 0
			total += rare / decay
			continue
		}
		q.weights[t] = weight(docs, used) / decay
		q.terms = append(q.terms, queryTerm{postings, q.weights[t]})
		total += q.weights[t]
	}
	if len(q.terms) > maxQueryTerms {
		slices.SortStableFunc(q.terms, func(a, b queryTerm) int { return cmp.Compare(b.weight, a.weight) })
		q.terms = q.terms[:maxQueryTerms]
	}
	for i := 1; i < len(asked); i++ {
		q.phrases[[2]term{asked[i-1], asked[i]}] = min(q.weights[asked[i-1]], q.weights[asked[i]])
	}
	q.half = 0.55*float64(rare) + 0.2*float64(total)
	return q
}

// lookup returns the postings of t in each index, and its usage over all.
func (c Corpus) lookup(t term) (postings [][]byte, total usage) {
	postings = make([][]byte, len(c.Indexes))
	for i, x := range c.Indexes {
		var u usage
		postings[i], u = x.lookup(t)
		total.docs += u.docs
		total.impact += u.impact
	}
	return postings, total
}

// weight is a term's rarity, raised if the skills that have it are about it.
func weight(docs int, u usage) float32 {
	rarity := math.Log(1 + (float64(docs)-u.docs+0.5)/(u.docs+0.5))
	topicality := math.Sqrt((u.impact + 0.2) / (u.docs + 1))
	return float32(rarity * topicality)
}

var scoreBuffers = sync.Pool{New: func() any { return new([]float32) }}

// best returns the n documents with the highest sums over the query's terms. It
// gathers up to twice as many, keeps the better half, and from then on passes
// over whatever is no better than the last of those.
func (c Corpus) best(q query, n int) []Hit {
	buffer := scoreBuffers.Get().(*[]float32)
	defer scoreBuffers.Put(buffer)
	var hits []Hit
	var floor float32
	for index, x := range c.Indexes {
		*buffer = slices.Grow((*buffer)[:0], x.docs)
		scores := (*buffer)[:x.docs]
		q.sum(index, scores)
		for number, score := range scores {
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

// sum fills in the raw score of each document of one index.
func (q query) sum(index int, scores []float32) {
	clear(scores)
	for _, t := range q.terms {
		gain := impacts
		for level := range gain {
			gain[level] *= t.weight
		}
		each(t.postings[index], func(doc, level uint64) { scores[doc] += gain[level] })
	}
}

func order(hits []Hit, n int) []Hit {
	slices.SortFunc(hits, func(a, b Hit) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), a.Index-b.Index, a.Number-b.Number)
	})
	return hits[:min(len(hits), n)]
}

// rescore raises a score for the query's phrases in t, and for its share of t's name.
func (q query) rescore(score float64, t Text) float64 {
	var buf [128]term
	head := terms(buf[:0], t.Name, false)
	nameLength := len(head)
	head = descriptionTerms(head, t)
	var counted [][2]term
	named := 0.0
	for i, word := range head {
		if _, asked := q.weights[word]; !asked {
			continue
		}
		if i < nameLength {
			named += 1 / float64(nameLength)
		}
		if startsField := i == 0 || i == nameLength; startsField {
			continue
		}
		pair := [2]term{head[i-1], word}
		if q.phrases[pair] > 0 && !slices.Contains(counted, pair) {
			score += phraseBonus * float64(q.phrases[pair])
			counted = append(counted, pair)
		}
	}
	return score * (1 + nameBonus*named*named)
}
