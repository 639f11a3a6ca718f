package header

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// canonical is the spelling of each key that other loaders look for.
var canonical = [...]string{"name", "description", manualKey, invocableKey}

// Repaired returns the header's fields as valid YAML that means what was read
// here. Those that already do keep their source. name is for a header without one.
func (h *Header) Repaired(name string) []Field {
	return h.RepairedAs(cmp.Or(h.Name, name), h.Description, h.ManualOnly)
}

// RepairedAs is Repaired with these values in place of the header's own.
func (h *Header) RepairedAs(name, description string, manualOnly bool) []Field {
	values := h.Fields()
	unwritten := map[string]any{"name": name, "description": description} // the canonical fields
	if manualOnly || h.find(manualKey) != nil {
		unwritten[manualKey] = manualOnly
	}
	if h.ModelOnly || h.find(invocableKey) != nil {
		unwritten[invocableKey] = !h.ModelOnly
	}
	last := map[string]int{}
	for i, e := range h.entries {
		last[e.key] = i
	}
	// A search reads every entry, so each is made once and not for each key.
	spelling := map[*entry]string{}
	for _, key := range slices.Backward(canonical[:]) {
		spelling[h.find(key)] = key
	}
	lists := map[*entry]string{}
	for key := range listSeparators {
		lists[h.find(key)] = key
	}

	var fields []Field
	overridden := map[string][]string{} // the earlier entries of a key that is given twice, as comments
	for i := range h.entries {
		e := &h.entries[i]
		v, isKey := values[e.key]
		if !isKey {
			continue
		}
		if last[e.key] != i {
			overridden[e.key] = append(overridden[e.key], asComments(e.source))
			continue
		}
		var f Field
		key := cmp.Or(spelling[e], e.key)
		if exact, ok := unwritten[key]; ok {
			delete(unwritten, key)
			f = e.holding(key, exact)
		} else {
			f = h.repair(e, key, v, lists[e])
		}
		f.Source += strings.Join(overridden[e.key], "")
		fields = append(fields, f)
	}
	return withMissing(fields, unwritten)
}

// repair returns e, whose value was read as v, as a valid field. listKey is as for restructure.
func (h *Header) repair(e *entry, key string, v any, listKey string) Field {
	s, isText := v.(string)
	if isText && isProse(key) && !strings.HasPrefix(e.value, "[") {
		return e.holding(key, strings.TrimSpace(s))
	}
	if _, ok := e.readAlone(key); ok {
		return Field{key, e.source}
	}
	return e.rewritten(key, h.restructure(e, v, listKey))
}

// holding returns e as a field that a strict loader reads as exactly v, a string or a boolean.
func (e *entry) holding(key string, v any) Field {
	if read, ok := e.readAlone(key); ok && read == v {
		return Field{key, e.source}
	}
	return e.rewritten(key, v)
}

// rewritten returns a new field that holds v, with the comments of e.
func (e *entry) rewritten(key string, v any) Field {
	f := Set(key, v)
	f.Source += e.comments()
	return f
}

// withMissing adds canonical fields at the top, though never above the name.
func withMissing(fields []Field, missing map[string]any) []Field {
	for _, key := range slices.Backward(canonical[:]) {
		v, isMissing := missing[key]
		if !isMissing {
			continue
		}
		at := 0
		if key != "name" && len(fields) > 0 && fields[0].Key == "name" {
			at = 1
		}
		fields = slices.Insert(fields, at, Set(key, v))
	}
	return fields
}

// listSeparators says how List splits each field that is a list.
var listSeparators = map[string]string{"paths": ",", "allowed-tools": ",", "disallowed-tools": ",", "arguments": ", "}

// restructure returns the list or map that a refused block was meant to be, or else v.
// listKey is the key of listSeparators that e stands for, or "".
func (h *Header) restructure(e *entry, v any, listKey string) any {
	if listKey != "" && e.node == refused {
		return h.List(listKey, listSeparators[listKey])
	}
	first, rest, _ := strings.Cut(e.raw, "\n")
	indent := rest[:len(rest)-len(strings.TrimLeft(rest, " \t"))]
	isIndentedBlock := strings.TrimSpace(first) == "" && indent != ""
	if _, isText := v.(string); !isText || !isIndentedBlock {
		return v
	}
	// One level of a map is read as a header is.
	var inner Header
	block := strings.ReplaceAll("\n"+rest, "\n"+indent, "\n")[1:]
	inner.split(block, 0, len(block))
	if len(inner.entries) == 0 || !strings.HasPrefix(block, inner.entries[0].source) {
		return v
	}
	m := inner.Fields()
	for i := range inner.entries {
		item := &inner.entries[i]
		if _, isNumber := m[item.key].(float64); isNumber { // 1.10 keeps its zero
			m[item.key], _ = inner.simple(item, "")
		}
	}
	return m
}

// comments returns the comments of e, each on a line of its own.
func (e *entry) comments() (lines string) {
	after := e.raw[strings.Index(e.raw, e.value)+len(e.value):]
	isPlainLine := e.value != "" && !isOneOf(e.value[0], `"'|>[{`) && !strings.Contains(e.value, "\n")
	if _, comment, ok := strings.Cut(e.value, " # "); ok && isPlainLine {
		after = "# " + comment + after
	}
	return asComments(after)
}

// underIndented reports quoted text with an unindented line. The library lets it pass, and others do not.
func (e *entry) underIndented() bool {
	if !isQuoted(e.value) {
		return false
	}
	_, rest, _ := strings.Cut(e.value, "\n")
	for line := range strings.Lines(rest) {
		if line[0] != ' ' && strings.TrimSpace(line) != "" {
			return true
		}
	}
	return !strings.Contains(e.value[1:], e.value[:1]) // it closes below what looked like a key
}

// readAlone returns what a strict loader makes of e: its text trimmed, a boolean, or
// nil for any other value. ok is false unless it is valid, and has just this key.
func (e *entry) readAlone(key string) (v any, ok bool) {
	var m map[string]any
	err := yaml.Unmarshal([]byte(e.source), &m)
	if err != nil || len(m) != 1 || e.underIndented() {
		return nil, false
	}
	v, ok = m[key]
	switch v := v.(type) {
	case string:
		return strings.TrimSpace(v), ok
	case bool:
		return v, ok
	}
	return nil, ok
}
