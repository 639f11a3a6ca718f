package screen

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skills/skills/internal/core/text"
)

// Wrapping splits a text into words, and fills each row with as many as fit. A name,
// path or URL is one word however long it is. If it is wider than the terminal, it gets
// a row to itself, which the terminal folds and still copies in one piece. Chinese and
// Japanese have no spaces, so there each character is a word.

// An extent is a range of bytes in a passage.
type extent struct{ start, end int }

// A passage is the safe text of some spans, and where each lies in it.
type passage struct {
	text  string
	spans []placedSpan
}

type placedSpan struct {
	extent
	style Style
	whole bool
}

func join(spans []Span) passage {
	var all passage
	for _, span := range spans {
		start := len(all.text)
		all.text += strings.ReplaceAll(safe(span.Text), "\t", " ")
		all.spans = append(all.spans, placedSpan{extent{start, len(all.text)}, span.Style, span.Whole})
	}
	return all
}

// wrap returns the rows of one line. The first has room for first columns, and the others for rest.
func (p passage) wrap(line extent, first, rest int) []extent {
	var rows []extent
	room := first
	used := 0
	for _, word := range p.words(line, rest) {
		width := columnsOf(p.text[word.start:word.end])
		if len(rows) > 0 {
			row := &rows[len(rows)-1]
			needed := used + word.start - row.end + width
			if needed <= room {
				row.end = word.end
				used = needed
				continue
			}
			room = rest
		}
		rows = append(rows, word)
		used = width
	}
	return rows
}

func (p passage) words(line extent, room int) []extent {
	var words []extent
	start := line.start
	for end := start; end <= line.end; end++ {
		if end < line.end && !p.breaksAt(end) {
			continue
		}
		word := extent{start, end}
		start = end + 1
		switch {
		case word.start == word.end:
		case p.isWhole(word.start) || isCopyable(p.text[word.start:word.end]):
			words = append(words, word)
		default:
			words = p.appendPieces(words, word, room)
		}
	}
	return words
}

// breaksAt also keeps a command that a sentence names, such as skillctl doctor, on one row.
func (p passage) breaksAt(i int) bool {
	return p.text[i] == ' ' && !p.isWhole(i) && !strings.HasSuffix(p.text[:i], "skillctl")
}

func (p passage) isWhole(i int) bool {
	for _, span := range p.spans {
		if span.start <= i && i < span.end {
			return span.whole
		}
	}
	return false
}

// isCopyable reports whether a word may be a name, a path or a URL. Such a word has
// nothing that looks like a space, so where a terminal folds it, no sentence can start.
func isCopyable(word string) bool {
	isPath := strings.ContainsAny(word, `/\`)
	for _, r := range word {
		if r < utf8.RuneSelf {
			continue
		}
		isLetter := unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) && !text.Invisible(r)
		if !isPath || !isLetter {
			return false
		}
	}
	return true
}

// appendPieces splits a word beside its wide characters, and wherever a piece would outgrow room.
func (p passage) appendPieces(words []extent, word extent, room int) []extent {
	piece := extent{word.start, word.start}
	used := 0
	afterWide := false
	for character, width := range characters(p.text[word.start:word.end]) {
		r, _ := utf8.DecodeRuneInString(character)
		isWide := width > 1
		mayBreak := (isWide || afterWide) && !unicode.In(r, unicode.Po, unicode.Pe, unicode.Pf) // no row starts with a comma
		if used > 0 && (mayBreak || used+width > room) {
			words = append(words, piece)
			piece.start = piece.end
			used = 0
		}
		piece.end += len(character)
		used += width
		afterWide = isWide
	}
	return append(words, piece)
}
