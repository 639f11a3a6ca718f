package header

import (
	"cmp"
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Mapping returns the header of the file s as a strict loader reads it: valid
// YAML between two --- lines at the very top.
func (h *Header) Mapping(s string) (*yaml.Node, error) {
	first, next := cutLine(s, 0)
	if strings.TrimRight(first, " ") != "---" || !h.Closed || h.Start > 0 {
		return nil, errors.New("the file does not start with a header between two --- lines")
	}
	if closing, _ := cutLine(s, next+len(h.block)); strings.TrimRight(closing, " ") != "---" {
		return nil, errors.New("the closing --- is not alone on its line")
	}
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte("\n"+h.block), &doc); err != nil { // the break keeps line numbers right
		return nil, errors.New("the header is not valid YAML: " + strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if len(doc.Content) == 0 || doc.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("the header has no fields")
	}
	return doc.Content[0], nil
}

// Frontmatter returns the header of the file s with the values that a strict loader reads.
func (h *Header) Frontmatter(s string) (map[string]any, error) {
	n, err := h.Mapping(s)
	if err != nil {
		return nil, err
	}
	budget := Limit
	return typed(n, &budget).(map[string]any), nil
}

// Strict says why a strict loader would refuse or misread the header of the
// file s. It is "" for one that needs no repair.
func (h *Header) Strict(s string) string {
	n, err := h.Mapping(s)
	if err != nil {
		return err.Error()
	}
	var read map[string]any
	if err := n.Decode(&read); err != nil {
		return err.Error()
	}
	for _, e := range h.entries {
		if e.underIndented() {
			return "the quoted text of " + e.key + " goes on without indentation, which YAML 1.2 forbids"
		}
	}
	return cmp.Or(
		disagreement(read, "name", h.Name, true),
		disagreement(read, "description", h.Description, true),
		disagreement(read, manualKey, h.ManualOnly, h.ManualOnly),
		disagreement(read, invocableKey, !h.ModelOnly, h.ModelOnly),
	)
}

// disagreement says how a strict loader's value for key differs from want, or is "".
// A flag at its default is not required.
func disagreement[T string | bool](read map[string]any, key string, want T, required bool) string {
	got, isSet := read[key]
	if s, isText := got.(string); isText {
		got = strings.TrimSpace(s)
	}
	switch {
	case !isSet && !required:
		return ""
	case got == nil || got == "":
		return key + " is missing"
	case got != any(want):
		return "a strict loader reads another " + key + " than this one does"
	}
	return ""
}
