package header

import (
	"encoding/json"
	"strings"
	"unicode"

	"github.com/adrg/frontmatter"
	"go.yaml.in/yaml/v3"

	"github.com/skills/skills/internal/core/diag"
)

// isForeignFence reports whether line opens a TOML or JSON header.
func isForeignFence(line string) bool {
	switch strings.TrimSpace(line) {
	case "+++", ";;;", "---toml", "---json":
		return true
	}
	return false
}

// foreign reads a TOML or JSON header.
func (h *Header) foreign(s string, end ending) (settled bool) {
	opening, next := cutLine(s, len(s)-len(strings.TrimLeftFunc(s, unicode.IsSpace)))
	block, _, _ := strings.Cut(s[next:], "\n"+opening[:3])

	// The TOML library's memory grows with the square of a key's depth.
	const maxNesting = 500
	nesting := strings.Count(block, ".") + strings.Count(block, "{") + strings.Count(block, "[")
	if nesting > maxNesting {
		h.fail(diag.BadHeader.At(1, "it has over 500 dots and brackets"))
		return true
	}

	// It gets that block alone, so that it cannot take a later line for the fence.
	body := next + len(block)
	if body < len(s) {
		_, body = cutLine(s, body+1)
	}
	fields, err := decodeForeign(s[:body])
	if err != nil {
		h.fail(diag.BadHeader.At(1, err.Error()))
		return end != midFile
	}
	h.adopt(fields)
	for i := range h.entries {
		h.entries[i].line = 1
	}
	h.Body = body
	h.Closed = true
	return true
}

// decodeForeign returns a header, with its fences, as YAML. It goes by way of JSON, which is YAML.
func decodeForeign(fenced string) (*yaml.Node, error) {
	var fields map[string]any
	if _, err := frontmatter.MustParse(strings.NewReader(fenced), &fields); err != nil {
		return nil, err
	}
	data, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	var doc yaml.Node
	if err := yaml.Unmarshal(data, &doc); err != nil {
		return nil, err
	}
	return doc.Content[0], nil
}
