package header

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/skills/skills/internal/core/diag"
)

// A style is how YAML joins the lines of a value.
type style int

const (
	flowing style = iota // plain or quoted: with spaces, however they are indented
	folded               // after >: with spaces
	literal              // after |: with line breaks
)

// wrapped returns a value that is only text broken over lines: no escape, no
// comment, no nesting. A fifth of real descriptions are, and the library would
// cost more than all the rest of loading them. The fuzz target holds it to the
// library's result.
func (h *Header) wrapped(e *entry, key string) (string, bool) {
	first, next := cutLine(e.raw, 0)
	first = strings.TrimSpace(first)
	switch first {
	case "|", "|-":
		return fold(e.raw[next:], literal)
	case ">", ">-":
		return fold(e.raw[next:], folded)
	}
	if first == "" || strings.ContainsAny(e.value, "#\t") {
		return "", false
	}
	if isQuoted(first) {
		inner, ok := unquote(e.value)
		if !ok {
			return "", false
		}
		return fold(inner, flowing)
	}
	startsWord := first[0] >= utf8.RuneSelf || isWord(first[:1])
	if !startsWord || first[0] == '-' {
		return "", false
	}
	s, _ := fold(e.value, flowing)
	blankLines := strings.Count(s, "\n")
	hasUnindented := strings.Count(e.value, "\n") > strings.Count(e.value, "\n ")+blankLines
	if hasUnindented || strings.Contains(s, ": ") {
		h.note(diag.Repaired.At(e.line, key))
	}
	return s, true
}

// fold joins lines as YAML does. It reports false for a block that is not evenly indented.
func fold(lines string, style style) (string, bool) {
	var b strings.Builder
	b.Grow(len(lines))
	indent := 0 // of a block
	blanks := 0 // lines since the last with words
	for next := 0; next < len(lines); {
		var line string
		line, next = cutLine(lines, next)
		words := strings.TrimLeft(line, " ")
		if style == flowing {
			words = strings.TrimRight(words, " ")
		} else if line != "" {
			margin := len(line) - len(words)
			indent = cmp.Or(indent, margin)
			isAligned := margin > 0 && margin == indent
			if !isAligned || words == "" || words[0] == '\t' {
				return "", false
			}
		}
		if words == "" {
			blanks++
			continue
		}
		if b.Len() > 0 {
			switch {
			case style == literal:
				b.WriteByte('\n')
			case blanks == 0:
				b.WriteByte(' ')
			}
			b.WriteString(strings.Repeat("\n", blanks))
		}
		b.WriteString(words)
		blanks = 0
	}
	return b.String(), true
}
