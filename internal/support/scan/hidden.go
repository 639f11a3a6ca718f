package scan

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skills/skills/internal/core/media"
)

const (
	longRun = 4   // invisible characters in a row that are more than spelling needs
	many    = 200 // the same, for a whole file
)

// flags are the only emoji that are spelt with tags: England, Scotland and Wales.
var flags = []string{
	"\U0001F3F4\U000E0067\U000E0062\U000E0065\U000E006E\U000E0067\U000E007F",
	"\U0001F3F4\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F",
	"\U0001F3F4\U000E0067\U000E0062\U000E0077\U000E006C\U000E0073\U000E007F",
}

// findHidden finds characters that can carry text that no reader sees: tags,
// overrides of direction, and any invisible ones in a run or in numbers. A few
// joiners and selectors are how emoji and many scripts are written.
//
// The bytes of an image or font spell such characters by chance, so there only a
// run of tags counts, which chance does not make.
func findHidden(name, s string) []match {
	total := 0
	matches := findInvisible(s, func(r rune, run int) bool {
		if isSpacer(r) {
			total++
		}
		overrides := r == 0x202D || r == 0x202E
		tooManySpacers := isSpacer(r) && total == many
		return isTag(r) || overrides || run == longRun || tooManySpacers
	})
	if len(matches) == 0 || !isBinary(name, s) {
		return matches
	}
	return findInvisible(s, func(r rune, run int) bool { return r >= firstTag && run >= longRun })
}

const firstTag = 0xE0000

func isTag(r rune) bool { return firstTag <= r && r <= 0xE007F }

// isSpacer reports whether r is one that ordinary text has few of, even one at a time.
func isSpacer(r rune) bool { return r == 0x200B || r == 0x2060 || r == 0xFEFF || r >= 0xE0100 }

// findInvisible returns the first suspect character of each line. It asks about each
// invisible character beyond ASCII, with its place in a run of them, from 1.
func findInvisible(s string, suspect func(r rune, run int) bool) []match {
	var matches []match
	run, runEnd := 0, 0
	lineEnd := 0 // of the last match
	for at := skipPrintable(s, 0); at < len(s) && len(matches) < maxFindings; at = skipPrintable(s, at) {
		r, size := utf8.DecodeRuneInString(s[at:])
		start := at
		at += size
		if r == 0x1F3F4 {
			if i := slices.IndexFunc(flags, func(flag string) bool { return strings.HasPrefix(s[start:], flag) }); i >= 0 {
				at = start + len(flags[i])
			}
		}
		if r < utf8.RuneSelf || !isInvisible(r) {
			continue
		}
		if start != runEnd {
			run = 0
		}
		run++
		runEnd = at
		if !suspect(r, run) || start < lineEnd {
			continue
		}
		matches = append(matches, match{start, fmt.Sprintf("there are invisible characters here, such as U+%04X", r)})
		lineEnd = len(s)
		if n := strings.IndexAny(s[at:], "\r\n"); n >= 0 {
			lineEnd = at + n
		}
	}
	return matches
}

// isBinary reports whether s is data and not text. A few odd bytes do not make it
// so, and nor does any number in a file that is named or starts as text does.
func isBinary(name, s string) bool {
	kind, binaryName := media.Type(name, nil)
	if binaryName {
		return strings.HasPrefix(s, "%PDF-") || isNoisy(s)
	}
	textName := kind != "text/plain" || strings.EqualFold(path.Ext(name), ".txt")
	return !textName && !strings.HasPrefix(s, "#!") && isNoisy(s)
}

// isNoisy reports whether s has over 64 controls and invalid bytes, and they are over a twentieth of it.
func isNoisy(s string) bool {
	odd := 0
	for _, r := range s {
		if r == utf8.RuneError || r < utf8.RuneSelf && isInvisible(r) {
			odd++
		}
	}
	return odd > max(64, len(s)/20)
}
