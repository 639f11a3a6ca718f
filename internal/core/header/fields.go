package header

import (
	"math"
	"slices"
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
	for i := range h.entries {
		e := &h.entries[i]
		if _, again := fields[e.key]; again {
			h.note(diag.Duplicate.At(e.line, e.key))
		}
		fields[e.key] = h.field(e, &budget)
	}
	spilled := h.whole != nil && h.whole != refused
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
	if i := slices.Index(textKeys[:], e.key); i >= 0 {
		return h.Text(textKeys[i])
	}
	// A block keeps its final line break, which only the library tells.
	if s, ok := h.simple(e, e.key); ok && !strings.Contains(e.value, "\n") {
		s = h.valid(s)
		if isQuoted(e.value) {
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

// typed returns n as a value that JSON can hold. Each node is paid for from budget, and is nil once that is spent.
func typed(n *yaml.Node, budget *int) any {
	*budget--
	if *budget < 0 {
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
	switch n.ShortTag() {
	case "!!null", "!!bool", "!!int", "!!float":
		return typedScalar(n)
	}
	return n.Value
}

// typedScalar returns a null, a boolean or a number, or its text if JSON has no such value.
func typedScalar(n *yaml.Node) any {
	// The library keeps YAML 1.1's numbers. In 1.2, 010 is ten, and 1_000 and 0b1 are text.
	if decimal, err := strconv.Atoi(n.Value); err == nil {
		return decimal
	}
	isBinary := strings.Contains(n.Value, "0b") && n.ShortTag() == "!!int"
	if isBinary || strings.Contains(n.Value, "_") {
		return n.Value
	}
	var v any
	if err := n.Decode(&v); err != nil {
		return n.Value
	}
	if f, _ := v.(float64); math.IsNaN(f) || math.IsInf(f, 0) {
		return n.Value
	}
	return v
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
	m := h.node("metadata")
	if !isMap(m) {
		return nil
	}
	var out map[string]string
	for i := 0; i < len(m.Content); i += 2 {
		v := resolve(m.Content[i+1])
		if v.Kind != yaml.ScalarNode {
			continue
		}
		if out == nil {
			out = map[string]string{}
		}
		out[m.Content[i].Value] = v.Value
	}
	return out
}
