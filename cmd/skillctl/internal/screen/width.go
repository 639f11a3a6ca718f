package screen

import (
	"iter"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
)

// characters yields what a reader sees as one character, and its columns.
//
// Terminals disagree on a character of several code points, such as a Thai syllable or
// an emoji with a skin tone: many give each part its own cells. The wider count is
// taken, since a row that is too short does no harm, and one that is too long is folded.
func characters(s string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for g := displaywidth.StringGraphemes(s); g.Next(); {
			width := g.Width()
			if len(g.Value()) > 1 {
				width = max(width, partsWidth(g.Value()))
			}
			if !yield(g.Value(), width) {
				return
			}
		}
	}
}

func partsWidth(character string) int {
	width := 0
	for _, r := range character {
		switch {
		case unicode.In(r, unicode.Mc, unicode.Regional_Indicator):
			width++
		case !unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
			width += displaywidth.Rune(r)
		}
	}
	return width
}

// columnsOf returns the width of safe text without tabs.
func columnsOf(s string) int {
	if isASCII := utf8.RuneCountInString(s) == len(s); isASCII {
		return len(s)
	}
	total := 0
	for _, width := range characters(s) {
		total += width
	}
	return total
}

// cut returns as much of s as fits, with a mark if that is not all.
func cut(s string, room int) string {
	end := 0 // of what fits before the mark
	for character, width := range characters(s) {
		room -= width
		if room < 0 {
			return s[:end] + "…"
		}
		if room > 0 {
			end += len(character)
		}
	}
	return s
}
