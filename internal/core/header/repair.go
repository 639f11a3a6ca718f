package header

import (
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// A Field is a top-level key with its value as YAML source.
type Field struct {
	Key    string
	Source string // the whole entry, with its final line break
}

// Set returns a field that holds v, which is a string or anything that JSON can hold.
func Set(key string, v any) Field {
	key = strings.Map(func(r rune) rune { // what no reader would take for a key again
		if !unicode.IsGraphic(r) || strings.ContainsRune("\"'\\:#\uFFFD", r) {
			return '_'
		}
		return r
	}, key)
	quoted := key
	if key == "" || !isWord(key) || key[0] == '-' {
		quoted = `"` + key + `"`
	}
	s, isText := v.(string)
	var plain map[string]any
	if isText && isSafe(s) && yaml.Unmarshal([]byte("k: "+s), &plain) == nil && plain["k"] == v {
		return Field{key, quoted + ": " + s + "\n"}
	} else if isText {
		// Go's escapes are all YAML's too. The reference validator takes --- anywhere for the fence.
		return Field{key, quoted + ": " + strings.ReplaceAll(strconv.Quote(s), "---", `--\x2d`) + "\n"}
	}
	var b strings.Builder
	enc := yaml.NewEncoder(&b)
	enc.SetIndent(2)
	if quoted != key || enc.Encode(map[string]any{key: v}) != nil || enc.Close() != nil {
		data, _ := json.Marshal(v) // the contract above
		return Field{key, quoted + ": " + string(data) + "\n"}
	}
	return Field{key, b.String()}
}

// isSafe reports whether s may go unquoted, even for a YAML 1.1 reader that takes "no" for false.
func isSafe(s string) bool {
	_, isBool := Bool(s)
	return !isBool && !strings.ContainsAny(s, "\n#") && !strings.Contains(s, "---") && strconv.CanBackquote(s)
}

// canonical is the spelling of each key that other loaders look for.
var canonical = [...]string{"name", "description", "disable-model-invocation", "user-invocable"}

// Repaired returns the header's fields as valid YAML that means what was read
// here. Those that already do keep their source. name is for a header without one.
func (h *Header) Repaired(name string) []Field {
	return h.RepairedAs(cmp.Or(h.Name, name), h.Description, h.ManualOnly)
}

// RepairedAs is Repaired with these values in place of the header's own.
func (h *Header) RepairedAs(name, description string, manualOnly bool) []Field {
	values := h.Fields()
	want := map[string]any{"name": name, "description": description}
	if manualOnly || h.find("disable-model-invocation") != nil {
		want["disable-model-invocation"] = manualOnly
	}
	if h.ModelOnly || h.find("user-invocable") != nil {
		want["user-invocable"] = !h.ModelOnly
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
	for i := range h.entries {
		e := &h.entries[i]
		key := e.key
		v, isKey := values[key]
		if !isKey || last[key] != i {
			continue
		}
		if usual, ok := spelling[e]; ok {
			key = usual
		}
		exact, decided := want[key]
		delete(want, key)
		if decided {
			v = exact
		} else if isProse(key) && !strings.HasPrefix(e.value, "[") {
			if s, isText := v.(string); isText {
				v, decided = strings.TrimSpace(s), true
			}
		}
		f := Field{key, e.source}
		if read, ok := readAlone(f); !ok || decided && read != v || e.underIndented() {
			if !decided {
				v = h.restructure(e, v, lists[e])
			}
			f = Set(key, v)
			f.Source += e.comments()
		}
		fields = append(fields, f)
	}
	for _, key := range slices.Backward(canonical[:]) {
		if v, missing := want[key]; missing {
			at := 0
			if key != "name" && len(fields) > 0 && fields[0].Key == "name" {
				at = 1
			}
			fields = slices.Insert(fields, at, Set(key, v))
		}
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
	if _, isText := v.(string); !isText || strings.TrimSpace(first) != "" || indent == "" {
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
		if _, isNumber := m[inner.entries[i].key].(float64); isNumber { // 1.10 keeps its zero
			m[inner.entries[i].key], _ = inner.simple(&inner.entries[i], "")
		}
	}
	return m
}

// comments returns the comments of e, each on a line of its own.
func (e *entry) comments() (lines string) {
	after := e.raw[strings.Index(e.raw, e.value)+len(e.value):]
	if _, comment, ok := strings.Cut(e.value, " # "); ok && !strings.ContainsAny(e.value[:1], `"'|>[{`) && !strings.Contains(e.value, "\n") {
		after = "# " + comment + after
	}
	return asComments(after)
}

// asComments turns text into YAML comments, leaving out blank lines and fences.
func asComments(s string) string {
	var b strings.Builder
	for line := range strings.Lines(s) {
		if line = strings.TrimSpace(line); !strconv.CanBackquote(strings.ReplaceAll(line, "`", "")) || strings.ContainsAny(line, "\u0085\u2028\u2029") {
			line = strconv.Quote(line)
		}
		if line != "" && !isFence(line) {
			b.WriteString("# " + strings.TrimSpace(strings.TrimPrefix(line, "#")) + "\n")
		}
	}
	return b.String()
}

// underIndented reports quoted text with an unindented line. The library lets it pass, and others do not.
func (e *entry) underIndented() bool {
	if e.value == "" || e.value[0] != '"' && e.value[0] != '\'' {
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

// readAlone returns what a strict reader makes of f: its text trimmed, or nil for a list or map.
func readAlone(f Field) (v any, ok bool) {
	var m map[string]any
	if yaml.Unmarshal([]byte(f.Source), &m) != nil || len(m) != 1 {
		return nil, false
	}
	v, ok = m[f.Key]
	switch v := v.(type) {
	case string:
		return strings.TrimSpace(v), ok
	case bool:
		return v, ok
	}
	return nil, ok
}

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
	var m map[string]any
	n, err := h.Mapping(s)
	if err == nil {
		err = n.Decode(&m)
	}
	if err != nil {
		return err.Error()
	}
	for _, e := range h.entries {
		if e.underIndented() {
			return "the quoted text of " + e.key + " goes on without indentation, which YAML 1.2 forbids"
		}
	}
	for i, want := range []any{h.Name, h.Description, h.ManualOnly, !h.ModelOnly} {
		got, set := m[canonical[i]]
		if s, isText := got.(string); isText {
			got = strings.TrimSpace(s)
		}
		switch {
		case !set && i >= 2 && want == (i == 3): // a flag at its default
		case got == nil || got == "":
			return canonical[i] + " is missing"
		case reflect.TypeOf(got) != reflect.TypeOf(want) || got != want:
			return "a strict loader reads another " + canonical[i] + " than this one does"
		}
	}
	return ""
}

// Write returns the file s with fields in place of its header h. The body, the
// line ends and comments stay; text above the header becomes a comment in it.
func (h *Header) Write(s string, fields []Field) string {
	var b strings.Builder
	b.WriteString("---\n")
	above := s[:h.Start]
	if len(h.entries) > 0 && h.entries[0].source != "" {
		lead, _, _ := strings.Cut(h.block, h.entries[0].source)
		above += lead
	}
	b.WriteString(asComments(above))
	for _, f := range fields {
		b.WriteString(strings.TrimSuffix(strings.ReplaceAll(f.Source, "\r\n", "\n"), "\n") + "\n")
	}
	b.WriteString("---\n")
	head := b.String()
	if first, _, _ := strings.Cut(s, "\n"); strings.HasSuffix(first, "\r") {
		head = strings.ReplaceAll(head, "\n", "\r\n")
	}
	return head + s[h.Body:]
}
