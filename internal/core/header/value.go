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
	if e.value == "" || !prose || !misreadAsYAML(e.value) {
		if n := h.decode(e); n.Kind == yaml.ScalarNode {
			return h.valid(strings.TrimSpace(n.Value))
		} else if e.value == "" {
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
	return strings.ContainsAny(v[:1], "[!&") || !strings.ContainsAny(v[:1], `"'|>#`) && strings.Contains(v, " #")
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
	if e.raw[0] != ' ' || e.raw[1] != v[0] {
		if gap, _, _ := strings.Cut(e.raw, v); strings.Contains(gap, "\n") {
			return "", false // may be a nested list or map
		} else if gap == "" {
			h.note(diag.Repaired.At(e.line, strings.Clone(key)))
		}
	}
	v = h.uncomment(e, key)
	if v != "" && (strings.Contains(v, ": ") || v[len(v)-1] == ':' || strings.IndexByte("*@`%,]}", v[0]) >= 0 || strings.HasPrefix(v, "- ")) {
		h.note(diag.Repaired.At(e.line, strings.Clone(key)))
	}
	return v, true
}

func (h *Header) uncomment(e *entry, key string) string {
	v, prose := e.value, isProse(key)
	for i := 0; ; i++ {
		n := strings.IndexByte(v[i:], '#')
		if n < 0 {
			return v
		}
		i += n
		if i > 0 && v[i-1] != ' ' && v[i-1] != '\t' || prose && i+1 < len(v) && v[i+1] != ' ' {
			continue
		}
		if prose {
			h.note(diag.Comment.At(e.line, strings.Clone(key)))
		}
		return strings.TrimSpace(v[:i])
	}
}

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
	if len(lines) > 0 && (lines[0][0] == '"' || lines[0][0] == '\'') {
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

// refused stands for a value that the library would not read.
var refused = &yaml.Node{}

// decode asks the library for the value of e.
func (h *Header) decode(e *entry) *yaml.Node {
	if e.node != nil {
		return e.node
	}
	e.node = refused
	if m := mapping("k: " + e.raw); m != nil && len(m.Content) == 2 {
		e.node = m.Content[1]
	} else if m != nil || h.spills(e) {
		if n := child(h.decodeBlock(), e.key); n != nil {
			e.node = n
		}
	}
	return e.node
}

// spills reports whether e may make sense only within the whole header: an
// alias, or a quote or bracket that closes below an unindented key.
func (h *Header) spills(e *entry) bool {
	if e.value == "" {
		return false
	}
	switch first, last := e.value[0], e.value[len(e.value)-1]; first {
	case '"', '\'':
		return strings.Count(e.value, e.value[:1]) == 1 || last != first || strings.ContainsAny(e.value[len(e.value)-2:][:1], `\'`)
	case '{', '[':
		return last != first+2
	}
	return strings.Contains(e.raw, " *") && strings.Contains(h.block, " &")
}

// decodeBlock returns the whole header as the library reads it, or nil.
func (h *Header) decodeBlock() *yaml.Node {
	if h.whole == nil {
		if h.whole = mapping(h.block); h.whole == nil {
			h.whole = refused
		}
	}
	if h.whole == refused {
		return nil
	}
	return h.whole
}

func mapping(source string) *yaml.Node {
	var doc yaml.Node
	if yaml.Unmarshal([]byte(source), &doc) != nil || len(doc.Content) == 0 || doc.Content[0].Kind != yaml.MappingNode {
		return nil
	}
	return doc.Content[0]
}

// adopt makes the pairs of m the header's entries.
func (h *Header) adopt(m *yaml.Node) {
	for i := 0; m != nil && m.Kind == yaml.MappingNode && i < len(m.Content); i += 2 {
		k := m.Content[i]
		h.entries = append(h.entries, entry{key: k.Value, line: k.Line + 1, node: resolve(m.Content[i+1])})
	}
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// child follows keys, in any spelling, down from n. It returns nil where one is missing.
func child(n *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		if n == nil || n.Kind != yaml.MappingNode {
			return nil
		}
		pairs := n.Content
		n = nil
		for i := 0; i < len(pairs); i += 2 {
			if k := pairs[i].Value; k == key || key != "" && sameKey(k, key) {
				n = resolve(pairs[i+1])
			}
		}
	}
	return n
}

// texts returns the items of a list, or a lone scalar. An item that is a map
// stands for its name, unless it says that it is optional.
func texts(n *yaml.Node) []string {
	if n == nil {
		return nil
	}
	items := []*yaml.Node{n}
	if n.Kind == yaml.SequenceNode {
		items = n.Content
	}
	var out []string
	for _, item := range items {
		if item = resolve(item); item.Kind == yaml.MappingNode {
			optional, _ := Bool(scalar(child(item, "optional")))
			required, stated := Bool(scalar(child(item, "required")))
			if optional || stated && !required {
				continue
			}
			item = child(item, "name")
		}
		if s := scalar(item); s != "" {
			out = append(out, s)
		}
	}
	return out
}

func scalar(n *yaml.Node) string {
	if n == nil || n.Kind != yaml.ScalarNode || n.Tag == "!!null" {
		return ""
	}
	return strings.TrimSpace(n.Value)
}

// List returns the items of key, written as a list or as text. Text is split at
// any of seps, but never inside brackets.
func (h *Header) List(key, seps string) []string {
	e := h.find(key)
	if e == nil {
		return nil
	}
	if s, ok := h.simple(e, key); ok {
		return splitList(s, seps)
	}
	n := h.decode(e)
	if n == refused {
		h.note(diag.Repaired.At(e.line, key))
		return splitList(strings.Trim(strings.ReplaceAll(" "+rawText(e.value), " - ", ","), "[], "), seps)
	}
	if n.Kind == yaml.ScalarNode {
		return splitList(scalar(n), seps)
	}
	// YAML splits Bash(a, b) at the comma and Bash(a: b) at the colon. Joining puts them back together.
	var items []string
	for _, item := range n.Content {
		switch item = resolve(item); {
		case n.Kind == yaml.SequenceNode && item.Kind == yaml.ScalarNode:
			items = append(items, scalar(item))
		case n.Kind == yaml.SequenceNode && len(item.Content) == 2 && strings.Contains(item.Content[0].Value, "("):
			items = append(items, item.Content[0].Value+": "+item.Content[1].Value)
		case scalar(child(item, "name")) != "":
			items = append(items, scalar(child(item, "name")))
		default:
			h.note(diag.BadList.At(e.line, key))
		}
	}
	return splitList(strings.Join(items, ", "), seps)
}

func splitList(s, seps string) []string {
	var out []string
	depth, start := 0, 0
	for i := 0; i <= len(s); i++ {
		switch {
		case i == len(s), depth == 0 && (s[i] == '\n' || strings.IndexByte(seps, s[i]) >= 0):
			if item := strings.Trim(s[start:i], " \t\r\"'"); item != "" {
				out = append(out, item)
			}
			start = i + 1
		case s[i] == '(' || s[i] == '{':
			depth++
		case (s[i] == ')' || s[i] == '}') && depth > 0:
			depth--
		}
	}
	return out
}
