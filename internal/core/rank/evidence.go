package rank

const (
	passageTerms  = 40
	passageStride = 20

	phraseBonus = 0.3
	nameBonus   = 0.3
)

// evidence is what a text has of a query.
type evidence struct {
	passage float64 // the most weight of distinct terms in one window
	pairs   float64 // the weight of the distinct pairs
}

func (e evidence) atLeast(other evidence) evidence {
	return evidence{passage: max(e.passage, other.passage), pairs: max(e.pairs, other.pairs)}
}

// rescore raises a score for the query's phrases in a name and a description, and for its share of the name.
func (q *query) rescore(score float64, name, description []term) float64 {
	mentions := q.appendMentions(nil, name, 0)
	named := share(float64(len(mentions)), float64(len(name)))
	mentions = q.appendMentions(mentions, description, len(name)+1) // no phrase spans the two
	score += phraseBonus * q.pairsIn(mentions)
	return score * (1 + nameBonus*named*named)
}

// evidenceInProse reads a description's terms, followed by those of a body outside its code blocks.
func (q *query) evidenceInProse(description []term, body string) evidence {
	z := borrowTokenizer()
	defer z.release()
	z.terms = append(z.terms, description...)
	for kind, line := range bodyLines(body) {
		if kind != codeLine {
			z.read(line, false)
		}
	}
	return q.evidenceIn(z.terms)
}

// A mention is a term of the query, somewhere in a text.
type mention struct {
	at    int
	place int // in the query
}

// appendMentions appends those in a text that starts at start.
func (q *query) appendMentions(mentions []mention, text []term, start int) []mention {
	for i, t := range text {
		if place := q.asked.find(t); place >= 0 {
			mentions = append(mentions, mention{start + i, place})
		}
	}
	return mentions
}

func (q *query) evidenceIn(text []term) evidence {
	mentions := q.appendMentions(make([]mention, 0, 512), text, 0)
	return evidence{passage: q.bestPassage(mentions), pairs: q.pairsIn(mentions)}
}

func (q *query) bestPassage(mentions []mention) (best float64) {
	countedUntil := make([]int, len(q.weights)) // for each term, the end of the last passage that had it
	for start := 0; len(mentions) > 0; start += passageStride {
		end := start + passageTerms
		var sum float64
		for _, m := range mentions {
			if m.at >= end {
				break
			}
			if countedUntil[m.place] != end {
				countedUntil[m.place] = end
				sum += float64(q.weights[m.place])
			}
		}
		best = max(best, sum)
		for len(mentions) > 0 && mentions[0].at < start+passageStride {
			mentions = mentions[1:]
		}
	}
	return best
}

func (q *query) pairsIn(mentions []mention) (sum float64) {
	counted := map[phrase]bool{}
	for i := 1; i < len(mentions); i++ {
		first, second := mentions[i-1], mentions[i]
		if second.at != first.at+1 {
			continue
		}
		pair := phrase{first.place, second.place}
		if q.phrases[pair] && !counted[pair] {
			counted[pair] = true
			sum += float64(min(q.weights[first.place], q.weights[second.place]))
		}
	}
	return sum
}
