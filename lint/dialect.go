package lint

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skills/skills/internal/core/header"
)

// The reference validator reads a header with strictyaml, which takes some YAML
// that our library refuses, and refuses some that it takes. This file closes the gap.
//
// strictyaml allows a tab only in quotes, a block of text or a comment. To learn
// where each one is, the header is parsed with tabMark in its place: a mark that
// lands in unquoted text, or that breaks the structure, was a tab out of place.
const tabMark = "\U0010FFFD"

var (
	yamlEscape  = regexp.MustCompile(`\\(?:(?:u|U0000)[dD][89a-fA-F][0-9a-fA-F]{2}|.)`)
	documentEnd = regexp.MustCompile(`(?m)^\.\.\.(?:\s|$)`)

	errPastEnd = errors.New("the header goes on after a line of three dots: close it with ---")
)

// referenceFields returns the header's fields, and reports what strictyaml would refuse in them.
func (f *file) referenceFields() (*yaml.Node, error) {
	rest, opened := strings.CutPrefix(f.text, "---")
	block, _, closed := strings.Cut(rest, "\n---")
	if !opened || !closed {
		return nil, errors.New("the file does not start with a header between two --- lines")
	}
	if len(block) > header.Limit {
		return nil, errors.New("the header is over 64 KiB")
	}
	block = yamlEscape.ReplaceAllStringFunc(block+"\n", readableEscape)

	// Only our library takes \' between double quotes. Neither takes \q.
	probe := strings.NewReplacer(`\\`, `\\`, `\'`, `\q'`, "\t", tabMark).Replace(block)
	marked, err := parseFields(probe)
	if err != nil && strings.Contains(block, "\t") {
		return nil, errors.New(err.Error() + " (it has a tab, which cannot stand for a space)")
	}
	if err != nil {
		return nil, err
	}
	f.plainYAML(marked)
	if fields, err := parseFields(block); err == nil {
		return fields, nil
	}
	return marked, nil // our library refuses a block of text that starts with a tab
}

// readableEscape swaps an escape that only strictyaml takes for one of the same
// length, so that a field has as many characters as before, in quotes or out.
func readableEscape(s string) string {
	isSurrogate := len(s) >= len(`\uD800`)
	switch {
	case isSurrogate:
		return s[:len(s)-4] + "FFFD"
	case s == `\/`:
		return `\a`
	case s == "\\\t":
		return `\t`
	}
	return s
}

func parseFields(block string) (*yaml.Node, error) {
	var doc, next yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(block))
	if err := decoder.Decode(&doc); err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.New("the header is not valid YAML: " + strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if len(doc.Content) == 0 || doc.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("the header has no fields")
	}
	ends := len(documentEnd.FindAllString(block, 2))
	if err := decoder.Decode(&next); !errors.Is(err, io.EOF) || ends > 1 {
		if ends == 0 {
			return nil, errors.New("the header is not valid YAML: its keys are not indented alike")
		}
		return nil, errPastEnd
	}
	return doc.Content[0], nil
}

// plainYAML reports what strictyaml lacks.
func (f *file) plainYAML(n *yaml.Node) {
	keys := map[string]bool{}
	mapColumn := 0 // of the first map that is a value in n
	for i, c := range n.Content {
		isKey := n.Kind == yaml.MappingNode && i%2 == 0
		isNestedMap := n.Kind == yaml.MappingNode && c.Kind == yaml.MappingNode
		switch {
		case c.Style&yaml.FlowStyle != 0:
			f.report(c.Line, "restricted-yaml", "a list or map is written in brackets")
			continue
		case c.Anchor != "" || c.Kind == yaml.AliasNode || c.Style&yaml.TaggedStyle != 0:
			f.report(c.Line, "restricted-yaml", "a value has an anchor, alias or tag")
			continue
		case c.Style == 0 && strings.Contains(c.Value, tabMark):
			f.reportWith(c.Line, "restricted-yaml", "there is a tab outside quotes", "Write a space in its place.")
		case isKey && keys[c.Value]:
			f.report(c.Line, "restricted-yaml", c.Value+" is given twice")
		case isNestedMap && mapColumn == 0:
			mapColumn = c.Column
		case isNestedMap && c.Column != mapColumn:
			f.reportWith(c.Line, "restricted-yaml", "this map is indented differently from the one before it", "Indent them alike.")
		}
		if isKey {
			keys[c.Value] = true
		}
		f.plainYAML(c)
	}
}

// isReferenceText reports whether strictyaml reads n as text, as it does every scalar but two.
func isReferenceText(n *yaml.Node) bool {
	isOperator := n.Style == 0 && (n.Value == "=" || n.Value == "<<")
	return n.Kind == yaml.ScalarNode && !isOperator
}
