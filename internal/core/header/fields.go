package header

import (
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skills/skills/internal/core/diag"
)

// textKeys keep their source text whatever it looks like: "name: 007" is no number.
var textKeys = [...]string{"name", "description", "when_to_use"}

// Fields returns the whole header with its YAML types, as values that JSON can
// hold. A value that the library refuses is its raw text.
func (h *Header) Fields() map[string]any {
	fields := make(map[string]any, len(h.entries))
	// Aliases can make a small header expand without bound.
	budget := Limit
	spilled := false
	for i := range h.entries {
		e := &h.entries[i]
		if _, again := fields[e.key]; again {
			h.note(diag.Duplicate.At(e.line, e.key))
		}
		fields[e.key] = h.field(e, &budget)
		spilled = spilled || h.whole != nil && h.whole != refused
	}
	if spilled { // some keys were really lines within a value
		for key := range fields {
			if child(h.whole, key) == nil {
				delete(fields, key)
			}
		}
	}
	return fields
}

func (h *Header) field(e *entry, budget *int) any {
	for _, key := range textKeys {
		if e.key == key {
			return h.Text(key)
		}
	}
	// A block keeps its final line break, which only the library tells.
	if s, ok := h.simple(e, e.key); ok && !strings.Contains(e.value, "\n") {
		s = h.valid(s)
		if e.value != "" && (e.value[0] == '"' || e.value[0] == '\'') {
			return s
		}
		return typed(&yaml.Node{Kind: yaml.ScalarNode, Value: s}, budget)
	}
	if n := h.decode(e); n != refused {
		return typed(n, budget)
	}
	h.note(diag.BadValue.At(e.line, e.key))
	return h.valid(rawText(e.value))
}

func typed(n *yaml.Node, budget *int) any {
	if *budget--; *budget < 0 {
		return nil
	}
	switch n.Kind {
	case yaml.AliasNode:
		// Charging for the expansion also ends an alias that contains itself early.
		*budget -= 256
		return typed(n.Alias, budget)
	case yaml.MappingNode:
		m := make(map[string]any, len(n.Content)/2)
		for i := 0; i < len(n.Content); i += 2 {
			m[n.Content[i].Value] = typed(n.Content[i+1], budget)
		}
		return m
	case yaml.SequenceNode:
		list := make([]any, len(n.Content))
		for i, item := range n.Content {
			list[i] = typed(item, budget)
		}
		return list
	}
	switch tag := n.ShortTag(); tag {
	case "!!null", "!!bool", "!!int", "!!float":
		// The library keeps YAML 1.1's numbers. In 1.2, 010 is ten, and 1_000 and 0b1 are text.
		if decimal, err := strconv.Atoi(n.Value); err == nil {
			return decimal
		} else if strings.ContainsAny(n.Value, "_") || tag == "!!int" && strings.Contains(n.Value, "0b") {
			return n.Value
		}
		var v any
		err := n.Decode(&v)
		if f, ok := v.(float64); err == nil && (!ok || !math.IsNaN(f) && !math.IsInf(f, 0)) {
			return v
		}
	}
	return n.Value
}

// node returns the value of key as the library reads it, or nil.
func (h *Header) node(key string) *yaml.Node {
	e := h.find(key)
	if e == nil {
		return nil
	}
	if s, ok := h.simple(e, key); ok {
		if strings.HasPrefix(s, "{") { // JSON in quotes
			return mapping(s)
		}
		return &yaml.Node{Kind: yaml.ScalarNode, Value: s}
	}
	return h.decode(e)
}

// Metadata returns the scalars directly under metadata, each as it was written.
func (h *Header) Metadata() map[string]string {
	var out map[string]string
	m := h.node("metadata")
	for i := 0; m != nil && m.Kind == yaml.MappingNode && i < len(m.Content); i += 2 {
		if v := resolve(m.Content[i+1]); v.Kind == yaml.ScalarNode {
			if out == nil {
				out = map[string]string{}
			}
			out[m.Content[i].Value] = v.Value
		}
	}
	return out
}

// A ToolRule is one item of allowed-tools.
type ToolRule struct{ Tool, Pattern string }

// Tools returns the rules under key, however they are separated.
func (h *Header) Tools(key string) []ToolRule {
	var rules []ToolRule
	for _, item := range h.List(key, ", \t") {
		tool, pattern, limited := strings.Cut(item, "(")
		pattern, closed := strings.CutSuffix(pattern, ")")
		if limited && (!closed || pattern == "") {
			h.note(diag.BadList.At(h.Line(key), key))
			// A rule that approves must not come out wider than meant, nor one that denies narrower.
			pattern = ""
			if key == "allowed-tools" {
				if tool == "" && len(rules) > 0 {
					rules = rules[:len(rules)-1]
				}
				continue
			}
		}
		if tool != "" {
			rules = append(rules, ToolRule{tool, pattern})
		} else if n := len(rules); n > 0 { // "Bash (git *)" must not approve all of Bash
			rules[n-1].Pattern = pattern
		}
	}
	return rules
}
