package header

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skills/skills/internal/core/diag"
)

// isProse reports whether key holds sentences, where " #12" is no comment.
func isProse(key string) bool {
	return key == "description" || key == "when_to_use" || key == "argument-hint" || key == "compatibility"
}

// Text returns the value of key as trimmed text, or "".
func (h *Header) Text(key string) string {
	e := h.find(key)
	if e == nil {
		return ""
	}
	prose := isProse(key)
	if s, ok := h.simple(e, key); ok {
		if prose && (e.value == "~" || e.value == "null") {
			return ""
		}
		return h.valid(strings.TrimSpace(s))
	}
	if !prose || !misreadAsYAML(e.value) {
		n := h.decode(e)
		if n.Kind == yaml.ScalarNode {
			return h.valid(strings.TrimSpace(n.Value))
		}
		if e.value == "" { // an adopted entry has no raw text
			return strings.Join(texts(n), " ")
		}
	}
	if key != "argument-hint" { // "[file]" is how harnesses document it
		h.note(diag.Repaired.At(e.line, key))
	}
	return h.valid(rawText(e.value))
}

// misreadAsYAML reports prose that the library would take for a list, a tag or an
// anchor, or cut at " #12".
func misreadAsYAML(v string) bool {
	if v == "" || isOneOf(v[0], `"'|>#`) {
		return false
	}
	return isOneOf(v[0], "[!&") || strings.Contains(v, " #")
}

// simple returns the text of a value that is one plain line, one quoted line
// with no inner quote or backslash, or such text wrapped over lines.
func (h *Header) simple(e *entry, key string) (string, bool) {
	v := e.value
	if v == "" {
		return "", e.node == nil
	}
	if strings.IndexByte(v, '\n') >= 0 {
		return h.wrapped(e, key)
	}
	switch v[0] {
	case '"', '\'':
		return unquote(v)
	case '[', '{', '|', '>', '&', '!':
		return "", false
	case '*':
		if isWord(v[1:]) { // an alias
			return "", false
		}
	}
	if afterOneSpace := e.raw[0] == ' ' && e.raw[1] == v[0]; !afterOneSpace {
		gap, _, _ := strings.Cut(e.raw, v)
		if strings.Contains(gap, "\n") {
			return "", false // may be a nested list or map
		}
		if gap == "" {
			h.note(diag.Repaired.At(e.line, strings.Clone(key)))
		}
	}
	v = h.uncomment(e, key)
	if needsQuotes(v) {
		h.note(diag.Repaired.At(e.line, strings.Clone(key)))
	}
	return v, true
}

// needsQuotes reports whether YAML would refuse a line as unquoted text.
func needsQuotes(v string) bool {
	if v == "" {
		return false
	}
	hasKey := strings.Contains(v, ": ") || v[len(v)-1] == ':'
	startsWithMark := isOneOf(v[0], "*@`%,]}") || strings.HasPrefix(v, "- ")
	return hasKey || startsWithMark
}

// uncomment returns the value of e up to its comment. In prose, a # starts one only if it stands alone.
func (h *Header) uncomment(e *entry, key string) string {
	v := e.value
	prose := isProse(key)
	for i := 0; ; i++ {
		n := strings.IndexByte(v[i:], '#')
		if n < 0 {
			return v
		}
		i += n
		startsWord := i == 0 || v[i-1] == ' ' || v[i-1] == '\t'
		endsWord := i+1 == len(v) || v[i+1] == ' '
		if !startsWord {
			continue
		}
		if prose && !endsWord {
			continue
		}
		if prose {
			h.note(diag.Comment.At(e.line, strings.Clone(key)))
		}
		return strings.TrimSpace(v[:i])
	}
}

// unquote returns what is between the quotes of v, and whether that needs no unescaping.
func unquote(v string) (string, bool) {
	if len(v) < 2 || v[len(v)-1] != v[0] {
		return "", false
	}
	inner := v[1 : len(v)-1]
	return inner, strings.IndexByte(inner, v[0]) < 0 && strings.IndexByte(inner, '\\') < 0
}

// rawText is a refused value without its block marker or outer quotes.
func rawText(v string) string {
	join := " "
	if v[0] == '|' {
		join = "\n"
	}
	if v[0] == '|' || v[0] == '>' {
		v = strings.TrimPrefix(strings.TrimPrefix(v[1:], "-"), "+")
	}
	var lines []string
	for line := range strings.Lines(v) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	if len(lines) > 0 && isQuoted(lines[0]) {
		// The closing quote ends a line, or is missing. In `"Go" is fun` neither is an outer one.
		q := lines[0][:1]
		closed := false
		for i := len(lines) - 1; i >= 0 && !closed; i-- {
			lines[i], closed = strings.CutSuffix(lines[i], q)
		}
		if closed || strings.Count(v, q)%2 == 1 {
			lines[0] = strings.TrimPrefix(lines[0], q)
		}
	}
	return strings.TrimSpace(strings.ReplaceAll(strings.Join(lines, join), `\"`, `"`))
}
