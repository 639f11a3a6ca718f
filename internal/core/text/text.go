// Package text decodes a skill's text, prices it in tokens, and keeps it inert
// in a prompt or on a terminal.
package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Invisible reports whether r, which is not white space, shows nothing to a
// person while a model or a terminal may act on it.
func Invisible(r rune) bool {
	switch {
	case r < utf8.RuneSelf:
		return (r < ' ' || r == 0x7F) && !unicode.IsSpace(r)
	case 0x4E00 <= r && r <= 0x9FFF: // common ideographs, which need not go through the tables
		return false
	}
	return !unicode.IsSpace(r) &&
		unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Line returns s as one trimmed line without invisible characters.
func Line(s string) string {
	if isPlainLine(s) {
		return s
	}
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		if Invisible(r) {
			return -1
		}
		return r
	}, s)), " ")
}

// isPlainLine reports whether s is printable ASCII, with single spaces and none at its ends.
func isPlainLine(s string) bool {
	last := byte(' ')
	for i := range len(s) {
		c := s[i]
		if c < ' ' || c > '~' {
			return false
		}
		if c == ' ' && last == ' ' {
			return false
		}
		last = c
	}
	return last != ' '
}

// Inline is Line for a prompt: nothing in the result opens or closes a tag.
func Inline(s string) string {
	s = Contain(Line(s))
	if !strings.Contains(s, "<") {
		return s
	}
	parts := strings.Split(s, "<")
	var b strings.Builder
	b.WriteString(parts[0])
	for _, p := range parts[1:] {
		if next := strings.TrimLeft(p, " ="); next != "" && '0' <= next[0] && next[0] <= '9' {
			b.WriteString("<") // a comparison
		} else {
			b.WriteString("&lt;")
		}
		b.WriteString(p)
	}
	return b.String()
}

// Path is Inline for a path, which is kept to the letter unless it could do harm.
func Path(s string) string {
	if isPlainLine(s) && !strings.Contains(s, "<") {
		return s
	}
	if strings.ContainsFunc(s, isUnsafeInPath) {
		return Inline(s)
	}
	return Contain(s)
}

func isUnsafeInPath(r rune) bool { return r == '<' || !unicode.IsGraphic(r) || Invisible(r) }

var xmlEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;")

// XML is Line escaped for an XML element or a double-quoted attribute.
func XML(s string) string { return Contain(xmlEscaper.Replace(Line(s))) }

// Terminal spells out the characters of s that a terminal would act on.
func Terminal(s string) string { return spell(strings.ReplaceAll(s, "\r\n", "\n"), steersTerminal) }

func steersTerminal(r rune) bool {
	if r == '\n' || r == '\t' {
		return false
	}
	const belowBidi = 0x600 // saves most text a search of the table
	reordersText := r > belowBidi && unicode.Is(unicode.Bidi_Control, r)
	return reordersText || unicode.IsControl(r)
}

// Reveal spells out the invisible characters of s.
func Reveal(s string) string { return spell(s, Invisible) }

func spell(s string, which func(rune) bool) string {
	var b strings.Builder
	b.Grow(len(s))
	for _, r := range s {
		if which(r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Clip returns at most n characters of s, ending in an ellipsis if it cut any.
func Clip(s string, n int) string {
	if len(s) <= n || utf8.RuneCountInString(s) <= n {
		return s
	}
	for i := range s {
		n--
		if n == 0 {
			return s[:i] + "…"
		}
	}
	return ""
}

// Some joins the first n items for a prompt, and counts the rest.
func Some(items []string, n int) string {
	s := Inline(strings.Join(items[:min(n, len(items))], ", "))
	if len(items) > n {
		s += fmt.Sprintf(" and %d more", len(items)-n)
	}
	return s
}
