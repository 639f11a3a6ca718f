package rank

import (
	"iter"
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
type Analysis []use

// A use is a term with its posting. In an analysis, the document's number is still 0.
type use struct {
	term    term
	posting posting
}

// A tally is the weighted count of a term in a skill's name and description, and in its body.
type tally struct{ head, body float32 }

// An analyzer is the memory that is reused from skill to skill.
type analyzer struct {
	distinct termSet
	tallies  []tally // by place in distinct
	uses     []use
}

var analyzers = sync.Pool{New: func() any { return new(analyzer) }}

// release gives a back, unless a huge skill has made it too large to clear for each of the next.
func (a *analyzer) release() {
	const tooMany = 1 << 12
	if len(a.tallies) >= tooMany {
		return
	}
	a.distinct.clear()
	a.tallies = a.tallies[:0]
	analyzers.Put(a)
}

// count adds each to the tally of every term, and returns how many there are.
func (a *analyzer) count(terms []term, each tally) int {
	for _, t := range terms {
		place := a.distinct.add(t)
		if place == len(a.tallies) {
			a.tallies = append(a.tallies, tally{})
		}
		a.tallies[place].head += each.head
		a.tallies[place].body += each.body
	}
	return len(terms)
}

// Analyze weighs the terms of a skill.
func Analyze(t Text) Analysis {
	a := analyzers.Get().(*analyzer)
	defer a.release()
	z := borrowTokenizer()
	defer z.release()
	a.count(z.split(t.Name, true), tally{head: nameWeight})
	a.count(z.split(t.Description, true), tally{head: descriptionWeight})
	length := 0
	for kind, line := range bodyLines(t.Body) {
		length += a.count(z.split(line, false), tally{body: lineWeights[kind]})
	}
	norm := 1 - b + b*float32(length)/typicalLength
	a.uses = a.uses[:0]
	for place, count := range a.tallies {
		frequency := float64(count.head + count.body/norm)
		level := levelOf(frequency / (frequency + k1))
		a.uses = append(a.uses, use{a.distinct.terms[place], newPosting(0, level)})
	}
	return slices.Clone(weightiest(a.uses))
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

// weightiest returns up to maxTerms of the uses. Among equals, those that come
// first in the text stay. There are few levels, so counting them spares a sort.
func weightiest(uses []use) []use {
	if len(uses) <= maxTerms {
		return uses
	}
	var places [levels]int // for each level
	for _, u := range uses {
		places[u.posting.level()]++
	}
	left := maxTerms
	for level, wanted := range slices.Backward(places[:]) {
		places[level] = min(wanted, left)
		left -= places[level]
	}
	kept := uses[:0]
	for _, u := range uses {
		if level := u.posting.level(); places[level] > 0 {
			places[level]--
			kept = append(kept, u)
		}
	}
	return kept
}
