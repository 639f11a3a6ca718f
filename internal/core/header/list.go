package header

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skills/skills/internal/core/diag"
)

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

// splitList cuts s at line breaks and at any of seps, outside brackets, and trims the items' quotes.
func splitList(s, seps string) []string {
	var out []string
	var depth, start int
	for i := 0; i <= len(s); i++ {
		switch {
		case i == len(s), depth == 0 && (s[i] == '\n' || isOneOf(s[i], seps)):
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
