package rank

import (
	"iter"
	"math"
	"slices"
	"strings"
	"sync"
)

const (
	nameWeight        = 4
	descriptionWeight = 5
	headingWeight     = 3
	proseWeight       = 1
	codeWeight        = 0.5

	k1, b = 5, 0.75
	// typicalLength stands in for the mean body length, so that a skill's
	// postings do not depend on the others and survive a reload.
	typicalLength = 1000
	maxTerms      = 420 // kept for each skill; more adds memory and no hits
)

// A Text is a skill as it is indexed.
type Text struct{ Name, Description, Body string }

// An Analysis is the terms that say most about a skill.
type Analysis []posting

type posting struct {
	term  term
	level uint8
}

type tally struct {
	term       term
	head, body float32
}

type analyzer struct {
	place   map[term]int
	tallies []tally
	terms   []term
}

var analyzers = sync.Pool{New: func() any { return &analyzer{place: map[term]int{}} }}

func (a *analyzer) count(s string, head, body float32) int {
	a.terms = terms(a.terms[:0], s, head > 0)
	for _, t := range a.terms {
		i, ok := a.place[t]
		if !ok {
			i, a.tallies = len(a.tallies), append(a.tallies, tally{term: t})
			a.place[t] = i
		}
		a.tallies[i].head += head
		a.tallies[i].body += body
	}
	return len(a.terms)
}

// Analyze weighs the terms of a skill.
func Analyze(t Text) Analysis {
	a := analyzers.Get().(*analyzer)
	defer func() {
		clear(a.place)
		if len(a.tallies) < 1<<14 { // clearing a huge map would slow every later skill
			a.tallies = a.tallies[:0]
			analyzers.Put(a)
		}
	}()
	a.count(t.Name, nameWeight, 0)
	a.count(t.Description, descriptionWeight, 0)
	length := 0
	for kind, line := range bodyLines(t.Body) {
		length += a.count(line, 0, lineWeights[kind])
	}
	norm := 1 - b + b*float32(length)/typicalLength
	postings := make([]posting, len(a.tallies))
	for i, c := range a.tallies {
		tf := float64(c.head + c.body/norm)
		postings[i] = posting{c.term, uint8(math.Ceil(math.Sqrt(tf/(tf+k1))*float64(len(impacts))) - 1)}
	}
	return weightiest(postings)
}

type lineKind int

const (
	proseLine lineKind = iota
	headingLine
	codeLine
)

var lineWeights = [...]float32{proseLine: proseWeight, headingLine: headingWeight, codeLine: codeWeight}

// bodyLines yields a body's lines, less its fences. Ranking needs only a rough idea of the Markdown; a parser would triple the time.
func bodyLines(body string) iter.Seq2[lineKind, string] {
	return func(yield func(lineKind, string) bool) {
		inCode := false
		for line := range strings.Lines(body) {
			line = strings.TrimLeft(line, " \t")
			kind := proseLine
			switch {
			case strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~"):
				inCode = !inCode
				continue
			case inCode:
				kind = codeLine
			case strings.HasPrefix(line, "#"):
				kind = headingLine
			}
			if !yield(kind, line) {
				return
			}
		}
	}
}

// weightiest returns up to maxTerms of the postings. Among equals, those that come
// first in the text stay. There are few levels, so counting them spares a sort.
func weightiest(postings []posting) []posting {
	if len(postings) <= maxTerms {
		return postings
	}
	var places [len(impacts)]int // for each level
	for _, p := range postings {
		places[p.level]++
	}
	left := maxTerms
	for level, wanted := range slices.Backward(places[:]) {
		places[level] = min(wanted, left)
		left -= places[level]
	}
	kept := postings[:0]
	for _, p := range postings {
		if places[p.level] > 0 {
			places[p.level]--
			kept = append(kept, p)
		}
	}
	return kept
}
