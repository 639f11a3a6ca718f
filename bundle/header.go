package bundle

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/spec"
	skillsource "github.com/skills/skills/source"
)

// rewrite adds the SKILL.md, whose source is data.
func (b *Bundle) rewrite(s *skills.Skill, data []byte, opts Options) error {
	source := text.Decode(data)
	h := header.Parse(source)
	if h.Fatal {
		return errors.New(h.Notes[0].Text())
	}
	manual := s.ManualOnly || h.ManualOnly
	var side header.Sidecar
	var err error
	if manual && opts.Target == Codex {
		var sidecar []byte
		sidecar, err = fs.ReadFile(b.source, skillsource.SidecarFile)
		side, _ = header.ParseSidecar(text.Decode(sidecar)) // restrictive if damaged
	}
	switch {
	case !manual:
	case opts.Strict:
		return fmt.Errorf("%w, which this form cannot say: the model would get it", skills.ErrManualOnly)
	case opts.Target == Codex && err != nil:
		b.put(skillsource.SidecarFile, []byte("policy:\n  allow_implicit_invocation: false\n"))
		b.note("added %s, which is how Codex keeps a skill manual-only", skillsource.SidecarFile)
	case opts.Target == Codex && !side.ManualOnly:
		return fmt.Errorf("%w: set policy.allow_implicit_invocation to false in %s for Codex", skills.ErrManualOnly, skillsource.SidecarFile)
	case opts.Target == ClaudeCode:
		h.ManualOnly = true
	}
	problem := h.Strict(source)
	if len(source) != len(data) {
		problem = "it has a byte order mark"
	}
	if short := text.Clip(h.Description, spec.MaxDescription); opts.Shorten && !opts.Strict && short != h.Description {
		h.Description, b.Description, problem = short, short, "its description is too long"
	}
	var fields []header.Field
	if problem != "" || h.Name != b.Name || opts.Strict {
		h.Name = b.Name
		fields = h.Repaired(b.Name)
	}
	if problem != "" {
		b.note("the header was rewritten: %s", problem)
	}
	if opts.Strict {
		notes := len(b.Notes)
		fields = b.restrict(s, h, fields)
		if len(b.Notes) == notes && problem == "" && s.Header["name"] == b.Name {
			fields = nil
		}
	}
	if fields != nil {
		data = []byte(h.Write(source, fields))
	}
	b.put(walk.FileName, data)
	return nil
}

// restrict keeps fields to the specification's keys, types and lengths.
func (b *Bundle) restrict(s *skills.Skill, h *header.Header, fields []header.Field) []header.Field {
	flat := func(v any) string {
		if s, ok := v.(string); ok {
			return s
		}
		data, _ := json.Marshal(v) // a header's values all are JSON's
		return string(data)
	}
	meta := map[string]string{}
	nested, isMap := s.Header["metadata"].(map[string]any)
	var moved []string
	for key, v := range nested {
		if meta[key] = cmp.Or(s.Metadata[key], flat(v)); meta[key] != v {
			moved = append(moved, "metadata."+key)
		}
	}
	var rules []string
	for _, rule := range h.Tools("allowed-tools") { // as written: the skill's own have this machine's paths
		rules = append(rules, skills.ToolRule(rule).String())
	}
	b.Description = text.Clip(s.Description, spec.MaxDescription)
	want := map[string]string{
		"description": b.Description, "license": s.License,
		"compatibility": text.Clip(s.Compatibility, spec.MaxCompatibility), "allowed-tools": strings.Join(rules, " "),
	}
	var kept []header.Field
	for _, f := range fields {
		value, isText := s.Header[f.Key].(string)
		limit := map[string]int{"description": spec.MaxDescription, "compatibility": spec.MaxCompatibility}[f.Key]
		var alone map[string]string
		if limit > 0 && yaml.Unmarshal([]byte(f.Source), &alone) == nil {
			value = alone[f.Key] // a strict reader counts a block's last line break
		}
		switch to, textual := want[f.Key]; {
		case textual && s.Header[f.Key] != nil && (!isText || limit > 0 && utf8.RuneCountInString(value) > limit):
			kept = append(kept, header.Set(f.Key, to))
			b.note("%s was made text within the specification's length", f.Key)
		case f.Key == "metadata" && isMap:
		case !spec.IsField(f.Key) || f.Key == "metadata":
			key := f.Key
			for _, taken := meta[key]; taken; _, taken = meta[key] {
				key = "x-" + key
			}
			// A number keeps its spelling: version 1.0 is not version 1.
			meta[key], moved = flat(s.Header[f.Key]), append(moved, f.Key)
			if _, isNumber := s.Header[f.Key].(float64); isNumber {
				meta[key] = cmp.Or(h.Text(f.Key), meta[key])
			}
		default:
			kept = append(kept, f)
		}
	}
	if len(moved) > 0 {
		b.note("kept only as text in metadata: %s", strings.Join(slices.Sorted(slices.Values(moved)), ", "))
	}
	if len(meta) > 0 {
		kept = append(kept, header.Set("metadata", meta))
	}
	return kept
}
