package placeholder

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Arguments are typed by people, not by programs, so they are split like a shell's
// with three allowances. Any kind of space parts words. A quote groups words only
// if it starts one or follows =, and is closed; an apostrophe within a word closes
// nothing. A backslash escapes a space or a quote, but not in a Windows path.

var closers = map[rune]rune{'"': '"', '\'': '\'', '“': '”'}

// split cuts s into words.
func split(s string) (words []string) {
	unclosed := map[rune]bool{} // so that no search fails twice
	for {
		s = strings.TrimLeftFunc(s, unicode.IsSpace)
		if s == "" {
			return words
		}
		var first string
		first, s = cutWord(s, unclosed)
		words = append(words, first)
	}
}

func cutWord(s string, unclosed map[rune]bool) (first, rest string) {
	var w wordBuilder
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		if unicode.IsSpace(r) {
			return w.String(), s[i:]
		}
		mayOpen := i == 0 || s[i-1] == '='
		if mayOpen && closers[r] != 0 && !unclosed[r] {
			if quoted, n, ok := cutQuoted(s[i+size:], closers[r]); ok {
				w.WriteString(quoted)
				i += size + n
				continue
			}
			unclosed[r] = true
		}
		i += w.take(s[i:], ` "'`)
	}
	return w.String(), ""
}

// cutQuoted returns the text before closer, and the length of s through closer.
func cutQuoted(s string, closer rune) (quoted string, n int, ok bool) {
	var w wordBuilder
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		next, _ := utf8.DecodeRuneInString(s[i+size:])
		isApostrophe := r == '\'' && inWord(next)
		if r == closer && !isApostrophe {
			return w.String(), i + size, true
		}
		i += w.take(s[i:], string(closer))
	}
	return "", 0, false
}

type wordBuilder struct {
	strings.Builder
	isPath bool // of Windows
}

// take adds the character that s starts with, or the one of escapable that it
// escapes. It returns how many bytes it has read.
func (w *wordBuilder) take(s, escapable string) int {
	if s[0] == '\\' {
		before := w.String()
		startsPath := strings.HasSuffix(before, ":") || before == "." || before == ".."
		escapes := len(s) > 1 && s[1] < utf8.RuneSelf && strings.IndexByte(escapable, s[1]) >= 0
		if escapes && !startsPath && !w.isPath {
			w.WriteByte(s[1])
			return 2
		}
		w.isPath = true
	}
	_, size := utf8.DecodeRuneInString(s)
	w.WriteString(s[:size])
	return size
}

// inWord reports whether r is a digit, or a letter of a script that sets its words apart.
func inWord(r rune) bool {
	return unicode.IsDigit(r) || unicode.IsLetter(r) && !Unspaced(r)
}

// Unspaced reports whether r is of a script whose words touch those around them.
func Unspaced(r rune) bool {
	return r >= 0xE00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Extender)
}
