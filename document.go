package skills

import (
	"cmp"
	"errors"
	"strings"

	"github.com/skills/skills/internal/core/header"
)

// A Document is a SKILL.md as it was saved, for tools that check or rewrite one.
// Its methods do no I/O, and are safe for concurrent use. The zero Document is an
// empty file.
//
// A key matches as it is spelt. One given in lower case also matches any other
// case, with -, _ or nothing between its words.
type Document struct {
	raw, text string
	header    *header.Header
	sidecar   header.Sidecar
	name      string // the skill's own, for a header that has none
}

// Document returns the file that the skill was read from, without reading it again.
func (s *Skill) Document() *Document {
	d := s.document
	d.name = strings.TrimPrefix(s.Name, s.Plugin+":")
	return &d
}

// lock returns the header, which the caller must unlock. A header decodes its
// values as they are asked for, so even reading one needs the lock.
func (d *Document) lock() *header.Header {
	h := d.header
	if h == nil {
		h = new(header.Header)
	}
	h.Lock()
	return h
}

// Bytes returns a copy of the file's bytes.
func (d *Document) Bytes() []byte { return []byte(d.raw) }

// Text returns the whole file without its byte order mark, and as UTF-8 if it was
// UTF-16. It ends with [Skill.Body].
func (d *Document) Text() string { return d.text }

// HasBOM reports whether the file starts with a byte order mark, which hides the
// header from many loaders.
func (d *Document) HasBOM() bool { return d.raw != d.text }

// Name returns the name that the header gives, or "" if it has no usable one.
func (d *Document) Name() string {
	h := d.lock()
	defer h.Unlock()
	return h.Name
}

// Line returns the line of a top-level key, counted from 1. It is 1 if the header lacks the key.
func (d *Document) Line(key string) int {
	h := d.lock()
	defer h.Unlock()
	return h.Line(key)
}

// Value returns the value of a top-level key as trimmed text, or "". A number
// keeps its spelling, so 1.10 is not 1.1.
func (d *Document) Value(key string) string {
	h := d.lock()
	defer h.Unlock()
	return h.Text(key)
}

// List returns the items of a top-level key, written as a list or as text with commas.
func (d *Document) List(key string) []string {
	h := d.lock()
	defer h.Unlock()
	return h.List(key, ",")
}

// AllowedTools returns [Skill.AllowedTools] as written: their placeholders are
// not replaced by this machine's paths.
func (d *Document) AllowedTools() []ToolRule {
	h := d.lock()
	defer h.Unlock()
	var rules []ToolRule
	for _, rule := range h.Tools("allowed-tools") {
		rules = append(rules, ToolRule(rule))
	}
	return rules
}

// ManualOnly says where [Info.ManualOnly] comes from: the header, Codex's
// agents/openai.yaml, or both. Most harnesses read only one of them.
func (d *Document) ManualOnly() (byHeader, bySidecar bool) {
	h := d.lock()
	defer h.Unlock()
	return h.ManualOnly, d.sidecar.ManualOnly
}

// CheckStrict says why a loader that takes only valid YAML would refuse or misread
// [Document.Text]. It is nil for a header that needs no repair. Such a loader may
// still refuse a byte order mark: see [Document.HasBOM].
func (d *Document) CheckStrict() error {
	h := d.lock()
	defer h.Unlock()
	if problem := h.Strict(d.text); problem != "" {
		return errors.New(problem)
	}
	return nil
}

// A Field is one top-level key of a header, as YAML.
type Field struct {
	Key    string
	Source string // the key, its value and its comments
}

// NewField returns a field that YAML readers take for value, which is a string or
// anything else that JSON can hold. Characters that a key cannot have become _.
func NewField(key string, value any) Field { return Field(header.Set(key, value)) }

// Overrides are values for [Document.Fields] to give in place of the skill's own.
// A zero field changes nothing.
type Overrides struct {
	Name, Description string
	ManualOnly        bool // sets disable-model-invocation
}

// Fields returns the header, in order, as valid YAML that means what this package
// read from it. A field that already does keeps its source, and a missing name or
// description is added.
func (d *Document) Fields(o Overrides) []Field {
	h := d.lock()
	defer h.Unlock()
	name := cmp.Or(o.Name, h.Name, d.name)
	description := cmp.Or(o.Description, h.Description)
	var fields []Field
	for _, f := range h.RepairedAs(name, description, o.ManualOnly || h.ManualOnly) {
		fields = append(fields, Field(f))
	}
	return fields
}

// Rewrite returns the file with fields for its header, and no byte order mark. The
// body and the line ends stay, and text above the header becomes a comment in it.
// Given [Document.Fields], it returns the file repaired. d does not change.
func (d *Document) Rewrite(fields []Field) []byte {
	entries := make([]header.Field, len(fields))
	for i, f := range fields {
		entries[i] = header.Field(f)
	}
	h := d.lock()
	defer h.Unlock()
	return []byte(h.Write(d.text, entries))
}
