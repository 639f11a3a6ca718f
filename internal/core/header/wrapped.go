package header

import (
	"cmp"
	"strings"

	"github.com/skills/skills/internal/core/diag"
)

// wrapped returns a value that is only text broken over lines: no escape, no
// comment, no nesting. A fifth of real descriptions are, and the library would
// cost more than all the rest of loading them. The fuzz target holds it to the
// library's result.
func (h *Header) wrapped(e *entry, key string) (string, bool) {
	first, next := cutLine(e.raw, 0)
	switch first = strings.TrimSpace(first); {
	case first == "|" || first == "|-" || first == ">" || first == ">-":
		return fold(e.raw[next:], first[0])
	case first == "" || strings.ContainsAny(e.value, "#\t"):
		return "", false
	case first[0] == '"' || first[0] == '\'':
		if inner, ok := unquote(e.value); ok {
			return fold(inner, 0)
		}
	case first[0] >= 0x80 || first[0] != '-' && isWord(first[:1]):
		s, _ := fold(e.value, 0)
		if strings.Contains(s, ": ") || strings.Count(e.value, "\n") > strings.Count(e.value, "\n ")+strings.Count(s, "\n") {
			h.note(diag.Repaired.At(e.line, key))
		}
		return s, true
	}
	return "", false
}

// fold joins lines as YAML does in a block of the given style, or in flowing text for 0.
func fold(lines string, style byte) (string, bool) {
	var b strings.Builder
	b.Grow(len(lines))
	indent, blanks := 0, 0
	for next := 0; next < len(lines); {
		var line string
		line, next = cutLine(lines, next)
		words := strings.TrimLeft(line, " ")
		if style == 0 {
			words = strings.TrimRight(words, " ")
		} else if line != "" {
			indent = cmp.Or(indent, len(line)-len(words))
			if indent == 0 || len(line)-len(words) != indent || words == "" || words[0] == '\t' {
				return "", false
			}
		}
		if words == "" {
			blanks++
			continue
		}
		if b.Len() > 0 {
			switch {
			case style == '|':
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
