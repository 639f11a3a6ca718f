package scan

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/skills/skills/internal/core/text"
)

// One file is not one text. A loader obeys a byte order mark and a shell does
// not; a shell drops NULs; a model reads past invisible characters. Choosing one
// reading would let a file hide in another, so the rules are given them all.

// decodings returns what raw says as UTF-16, if it may be that, and raw itself.
func decodings(raw string) []string {
	order, ok := utf16Order(raw)
	if !ok {
		return []string{raw}
	}
	decoded, _ := unicode.UTF16(order, unicode.UseBOM).NewDecoder().String(raw) // it replaces what it cannot decode
	return []string{decoded, raw}
}

// utf16Order returns the byte order that raw declares, or in which at least half
// of it is printable ASCII or tags.
func utf16Order(raw string) (order unicode.Endianness, ok bool) {
	switch {
	case strings.HasPrefix(raw, "\xff\xfe"):
		return unicode.LittleEndian, true
	case strings.HasPrefix(raw, "\xfe\xff"):
		return unicode.BigEndian, true
	case !strings.Contains(raw, "\x00"):
		return order, false
	}
	var little, big int
	for i := 0; i+1 < len(raw); i += 2 {
		little += textUnits(raw[i+1], raw[i])
		big += textUnits(raw[i], raw[i+1])
	}
	units := len(raw) / 2
	if little >= big {
		return unicode.LittleEndian, 2*little >= units
	}
	return unicode.BigEndian, 2*big >= units
}

// textUnits returns how many units of UTF-16 this one shows to be text.
func textUnits(high, low byte) int {
	switch {
	case high == 0 && ' ' <= low && low <= '~', high == 0 && low == '\n':
		return 1
	case high == 0xDB && low == 0x40: // the first half of a tag
		return 2
	}
	return 0
}

// withPlainForms adds, for each text whose words are broken up, the text with them whole.
func withPlainForms(texts []string) []string {
	all := texts
	for _, s := range texts {
		if plain := joinWords(dropInvisible(s)); plain != s {
			all = append(all, plain)
		}
	}
	return all
}

// dropInvisible returns s without NULs, other controls and invisible characters.
// That also turns any ASCII in UTF-16 or UTF-32 into plain ASCII, wherever it starts.
func dropInvisible(s string) string {
	var plain strings.Builder
	kept := 0
	for at := skipPrintable(s, 0); at < len(s); at = skipPrintable(s, at) {
		r, size := utf8.DecodeRuneInString(s[at:])
		if isInvisible(r) {
			plain.WriteString(s[kept:at])
			kept = at + size
		}
		at += size
	}
	if kept == 0 {
		return s
	}
	plain.WriteString(s[kept:])
	return plain.String()
}

// isInvisible is text.Invisible with a short cut for the commonest characters.
func isInvisible(r rune) bool {
	punctuationOrSymbol := 0x2070 <= r && r < 0x3164 || 0x2010 <= r && r < 0x2028
	return !punctuationOrSymbol && r != utf8.RuneError && text.Invisible(r)
}

// skipPrintable returns the offset of the next byte that is neither printable ASCII nor LF.
func skipPrintable(s string, at int) int {
	for at < len(s) && (s[at]-' ' <= '~'-' ' || s[at] == '\n') {
		at++
	}
	return at
}

// joinWords takes out each backslash and line end within a word, as a shell does.
// The line ends are put back at the end of the command, so later lines keep their numbers.
func joinWords(s string) string {
	if !splitsWord(s) {
		return s
	}
	var joined strings.Builder
	owed := 0
	for line := range strings.Lines(s) {
		if start, continues := strings.CutSuffix(strings.TrimRight(line, "\r\n"), `\`); continues {
			joined.WriteString(start)
			owed++
			continue
		}
		joined.WriteString(line)
		joined.WriteString(strings.Repeat("\n", owed))
		owed = 0
	}
	return joined.String()
}

// splitsWord reports whether a line of s ends in a backslash with no space before it.
func splitsWord(s string) bool {
	for {
		before, after, found := strings.Cut(s, `\`)
		if !found {
			return false
		}
		endsLine := strings.HasPrefix(after, "\n") || strings.HasPrefix(after, "\r\n")
		if endsLine && !strings.HasSuffix(before, " ") {
			return true
		}
		s = after
	}
}
