package header

import (
	"encoding/json"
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
	isPlainKey := key != "" && key[0] != '-' && isWord(key)
	written := key
	if !isPlainKey {
		written = `"` + key + `"`
	}
	if s, isText := v.(string); isText {
		return Field{key, written + ": " + textSource(s) + "\n"}
	}
	if isPlainKey {
		if source, err := blockSource(key, v); err == nil {
			return Field{key, source}
		}
	}
	data, _ := json.Marshal(v) // the contract above
	return Field{key, written + ": " + string(data) + "\n"}
}

// textSource returns s as one line of YAML, in quotes only if it needs them.
func textSource(s string) string {
	if mayGoUnquoted(s) {
		return s
	}
	// Go's escapes are all YAML's too. The reference validator takes --- anywhere for the fence.
	return strings.ReplaceAll(strconv.Quote(s), "---", `--\x2d`)
}

// blockSource returns an entry as the library writes it.
func blockSource(key string, v any) (string, error) {
	var b strings.Builder
	enc := yaml.NewEncoder(&b)
	enc.SetIndent(2)
	if err := enc.Encode(map[string]any{key: v}); err != nil {
		return "", err
	}
	err := enc.Close()
	return b.String(), err
}

// mayGoUnquoted reports whether s reads back as itself, even for a YAML 1.1 reader that takes "no" for false.
func mayGoUnquoted(s string) bool {
	_, isBool := Bool(s)
	hasMarks := strings.ContainsAny(s, "\n#") || strings.Contains(s, "---")
	if isBool || hasMarks || !strconv.CanBackquote(s) {
		return false
	}
	var read map[string]any
	err := yaml.Unmarshal([]byte("k: "+s), &read)
	return err == nil && read["k"] == s
}

// asComments turns text into YAML comments, leaving out blank lines and fences.
func asComments(s string) string {
	var b strings.Builder
	for line := range strings.Lines(s) {
		line = strings.TrimSpace(line)
		isPrintable := strconv.CanBackquote(strings.ReplaceAll(line, "`", ""))
		breaksLine := strings.ContainsAny(line, "\u0085\u2028\u2029") // for YAML 1.1
		if !isPrintable || breaksLine {
			line = strconv.Quote(line)
		}
		if line != "" && !isFence(line) {
			b.WriteString("# " + strings.TrimSpace(strings.TrimPrefix(line, "#")) + "\n")
		}
	}
	return b.String()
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
