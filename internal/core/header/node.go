package header

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"
)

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
	v := e.value
	switch {
	case v == "":
		return false
	case isQuoted(v):
		isClosed := len(v) > 1 && v[len(v)-1] == v[0]
		return !isClosed || isOneOf(v[len(v)-2], `\'`) // the last quote may be escaped
	case v[0] == '{':
		return !strings.HasSuffix(v, "}")
	case v[0] == '[':
		return !strings.HasSuffix(v, "]")
	}
	return strings.Contains(e.raw, " *") && strings.Contains(h.block, " &")
}

// decodeBlock returns the whole header as the library reads it, or nil.
func (h *Header) decodeBlock() *yaml.Node {
	if h.whole == nil {
		h.whole = cmp.Or(mapping(h.block), refused)
	}
	if h.whole == refused {
		return nil
	}
	return h.whole
}

// mapping returns source as a YAML map, or nil if it is none.
func mapping(source string) *yaml.Node {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(source), &doc); err != nil {
		return nil
	}
	if len(doc.Content) == 0 || !isMap(doc.Content[0]) {
		return nil
	}
	return doc.Content[0]
}

func isMap(n *yaml.Node) bool { return n != nil && n.Kind == yaml.MappingNode }

// adopt makes the pairs of m the header's entries.
func (h *Header) adopt(m *yaml.Node) {
	if !isMap(m) {
		return
	}
	for i := 0; i < len(m.Content); i += 2 {
		k := m.Content[i]
		h.entries = append(h.entries, entry{key: k.Value, line: k.Line + 1, node: resolve(m.Content[i+1])})
	}
}

// resolve returns what n stands for, if it is an alias.
func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// child follows keys, in any spelling, down from n. It returns nil where one is missing.
func child(n *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		if !isMap(n) {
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

// scalar returns the trimmed text of n, or "" if it is missing, null, a list or a map.
func scalar(n *yaml.Node) string {
	if n == nil || n.Kind != yaml.ScalarNode || n.Tag == "!!null" {
		return ""
	}
	return strings.TrimSpace(n.Value)
}
