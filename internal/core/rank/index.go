// Package rank finds the skills that best match a request.
//
// It is BM25F over name, description, headings, prose and code, with three
// additions that each helped on publishers left out while tuning: early and
// topical query terms weigh more, and the top hits gain for phrases of their
// description and for words of their name.
package rank

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/skills/skills/internal/core/parallel"
)

const (
	nameWeight, descriptionWeight          = 4, 5
	headingWeight, proseWeight, codeWeight = 3, 1, 0.5

	k1, b = 5, 0.75
	// typicalLength stands in for the mean body length, so that a skill's
	// postings do not depend on the others and survive a reload.
	typicalLength = 1000
	maxTerms      = 420 // kept for each skill; more adds memory and no hits
	levelBits     = 4
)

// impacts maps a posting's level to its share of the term's weight.
var impacts = func() (t [1 << levelBits]float32) {
	for level := range t {
		root := float32(level+1) / float32(len(t))
		t[level] = root * root
	}
	return t
}()

// A Text is a skill as it is indexed.
type Text struct{ Name, Description, Body string }

// An Index maps terms to the documents that have them. It never changes.
type Index struct {
	docs     int
	terms    []term    // sorted
	weights  []float32 // of each term
	starts   []uint32  // of each term's postings, and of the end
	postings []byte    // varints: the gap from the last document, then levelBits of level
}

// A list is the postings of one term while they are written.
type list struct {
	data []byte
	last uint64
}

func (l *list) add(doc, level uint64) {
	l.data, l.last = binary.AppendUvarint(l.data, (doc-l.last)<<levelBits|level), doc
}

// each calls do for each posting in data.
func each(data []byte, do func(doc, level uint64)) {
	for doc, i := uint64(0), 0; i < len(data); {
		v := uint64(data[i])
		for shift := 7; data[i] >= 0x80; shift += 7 {
			i++
			v = v&(1<<shift-1) | uint64(data[i])<<shift
		}
		i++
		doc += v >> levelBits
		do(doc, v&(1<<levelBits-1))
	}
}

// Update returns an index of n documents. moved gives the new number of each
// document of x, in the same order, or -1 if it is gone; read is called, on
// several goroutines, for the others. x may be empty.
func (x *Index) Update(n int, moved []int, workers int, read func(doc int) Text) *Index {
	known := make([]bool, n)
	for _, doc := range moved {
		if doc >= 0 {
			known[doc] = true
		}
	}
	var unread []int
	for doc := range n {
		if !known[doc] {
			unread = append(unread, doc)
		}
	}
	fresh := map[term]*list{}
	for batch := range slices.Chunk(unread, 2048) { // bounds the memory in flight
		found := make([][]posting, len(batch))
		parallel.For(len(batch), workers, func(i int) { found[i] = analyze(read(batch[i])) })
		for i, postings := range found {
			for _, p := range postings {
				l := fresh[p.term]
				if l == nil {
					l = &list{}
					fresh[p.term] = l
				}
				l.add(uint64(batch[i]), uint64(p.level))
			}
		}
	}
	return x.merge(n, moved, fresh)
}

func (x *Index) merge(n int, moved []int, fresh map[term]*list) *Index {
	all := slices.AppendSeq(slices.Clone(x.terms), maps.Keys(fresh))
	slices.Sort(all)
	next := &Index{docs: n}
	out := list{data: make([]byte, 0, len(x.postings))}
	var added []uint64
	for _, t := range slices.Compact(all) {
		start, count, sum := len(out.data), 0.0, 0.0
		out.last, added = 0, added[:0]
		put := func(doc, level uint64) {
			out.add(doc, level)
			count, sum = count+1, sum+float64(impacts[level])
		}
		if l := fresh[t]; l != nil {
			each(l.data, func(doc, level uint64) { added = append(added, doc<<levelBits|level) })
		}
		rest := added
		putBelow := func(doc uint64) {
			for ; len(rest) > 0 && rest[0]>>levelBits < doc; rest = rest[1:] {
				put(rest[0]>>levelBits, rest[0]&(1<<levelBits-1))
			}
		}
		old, _ := x.lookup(t)
		each(old, func(doc, level uint64) {
			if doc := moved[doc]; doc >= 0 {
				putBelow(uint64(doc))
				put(uint64(doc), level)
			}
		})
		putBelow(math.MaxUint64)
		if count > 0 {
			next.terms, next.starts = append(next.terms, t), append(next.starts, uint32(start))
			next.weights = append(next.weights, weight(n, count, sum))
		}
	}
	// Cloning drops the room that appending left.
	next.starts = slices.Clone(append(next.starts, uint32(len(out.data))))
	next.terms, next.weights, next.postings = slices.Clone(next.terms), slices.Clone(next.weights), slices.Clone(out.data)
	return next
}

// weight is a term's rarity, raised if the skills that have it are about it.
func weight(docs int, count, impactSum float64) float32 {
	return float32(math.Log(1+(float64(docs)-count+0.5)/(count+0.5)) * math.Sqrt((impactSum+0.2)/(count+1)))
}

func (x *Index) lookup(t term) (postings []byte, weight float32) {
	if i, ok := slices.BinarySearch(x.terms, t); ok {
		return x.postings[x.starts[i]:x.starts[i+1]], x.weights[i]
	}
	return nil, 0
}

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

// analyze returns the terms that say most about a skill.
func analyze(t Text) []posting {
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
	// Weights need only a rough idea of the Markdown; a parser would triple the time.
	length, inCode := 0, false
	for line := range strings.Lines(t.Body) {
		switch line = strings.TrimLeft(line, " \t"); {
		case strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~"):
			inCode = !inCode
		case inCode:
			length += a.count(line, 0, codeWeight)
		case strings.HasPrefix(line, "#"):
			length += a.count(line, 0, headingWeight)
		default:
			length += a.count(line, 0, proseWeight)
		}
	}
	norm := 1 - b + b*float32(length)/typicalLength
	postings := make([]posting, len(a.tallies))
	for i, c := range a.tallies {
		tf := float64(c.head + c.body/norm)
		postings[i] = posting{c.term, uint8(math.Ceil(math.Sqrt(tf/(tf+k1))*float64(len(impacts))) - 1)}
	}
	if len(postings) > maxTerms { // among equals, those that come first in the text stay
		slices.SortStableFunc(postings, func(a, b posting) int { return cmp.Compare(b.level, a.level) })
		postings = postings[:maxTerms]
	}
	return postings
}
