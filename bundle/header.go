package bundle

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/spec"
	"github.com/skills/skills/source"
)

// A bundle's SKILL.md is the author's own, byte for byte, unless there is a reason
// to write its header again: other loaders would misread it, its name or
// description must change, or the strict form has no place for one of its fields.

// addSkillFile adds the SKILL.md.
func (b *Bundle) addSkillFile(s *skills.Skill, opts Options) {
	doc := s.Document()
	overrides := skills.Overrides{Name: b.Name, ManualOnly: s.Command || s.ManualOnly && opts.Target == ClaudeCode}
	problem := headerProblem(doc, overrides.ManualOnly)
	short := text.Clip(s.Description, spec.MaxDescription)
	if opts.Shorten && !opts.Strict && short != s.Description {
		overrides.Description = short
		b.Description = short
		problem = "its description is too long"
	}
	if problem != "" {
		b.note("the header was rewritten: %s", problem)
	}

	var fields []skills.Field
	changed := problem != "" || doc.Name() != b.Name
	if changed || opts.Strict {
		fields = doc.Fields(overrides)
	}
	if opts.Strict {
		notes := len(b.Notes)
		fields = b.restrict(s, fields)
		restricted := len(b.Notes) > notes
		changed = problem != "" || restricted || s.Header["name"] != b.Name
	}
	if changed {
		b.put(walk.FileName, doc.Rewrite(fields))
	} else {
		b.put(walk.FileName, doc.Bytes())
	}
}

// headerProblem says why a header cannot stay as it is, or "". mustBeManual says
// that the header alone has to keep the skill from the model.
func headerProblem(doc *skills.Document, mustBeManual bool) string {
	if doc.HasBOM() {
		return "it has a byte order mark"
	}
	if err := doc.CheckStrict(); err != nil {
		return err.Error()
	}
	if isManual, _ := doc.ManualOnly(); mustBeManual && !isManual {
		return "disable-model-invocation is not set to true"
	}
	return ""
}

// keepManualOnly refuses a manual-only skill that this form would offer to the
// model, and adds the sidecar that Codex needs.
func (b *Bundle) keepManualOnly(s *skills.Skill, opts Options) error {
	byHeader, bySidecar := s.Document().ManualOnly()
	if !s.ManualOnly && !byHeader {
		return nil
	}
	if opts.Strict {
		return fmt.Errorf("%w, which this form cannot say: the model would get it", skills.ErrManualOnly)
	}
	if opts.Target != Codex {
		return nil
	}
	hasSidecar := slices.ContainsFunc(b.Files, func(f File) bool { return volume.Same(f.Path, source.SidecarFile) })
	if hasSidecar && !bySidecar {
		return fmt.Errorf("%w: set policy.allow_implicit_invocation to false in %s for Codex", skills.ErrManualOnly, source.SidecarFile)
	}
	if !hasSidecar {
		b.put(source.SidecarFile, []byte("policy:\n  allow_implicit_invocation: false\n"))
		b.note("added %s, which is how Codex keeps a skill manual-only", source.SidecarFile)
		b.AddedSidecar = true
	}
	return nil
}

// restrict keeps fields to the specification's keys, types and lengths. Any other
// field moves into metadata, as text.
func (b *Bundle) restrict(s *skills.Skill, fields []skills.Field) []skills.Field {
	b.Description = clipBytes(s.Description, spec.MaxDescription)
	asText := map[string]string{
		"description":   b.Description,
		"license":       s.License,
		"compatibility": clipBytes(s.Compatibility, spec.MaxCompatibility),
		"allowed-tools": allowedTools(s.Document()),
	}
	metadata, moved := flatMetadata(s)
	_, hasMetadataMap := s.Header["metadata"].(map[string]any)

	var kept []skills.Field
	for _, f := range fields {
		replacement, mustBeText := asText[f.Key]
		switch {
		case mustBeText && !isFitText(f, s.Header[f.Key]):
			kept = append(kept, skills.NewField(f.Key, replacement))
			b.note("%s was made text within the specification's length", f.Key)
		case f.Key == "metadata" && hasMetadataMap: // written last
		case f.Key == "metadata" || !spec.IsField(f.Key):
			metadata[freeKey(metadata, f.Key)] = flatField(s, f.Key)
			moved = append(moved, f.Key)
		default:
			kept = append(kept, f)
		}
	}
	if len(moved) > 0 {
		slices.Sort(moved)
		b.note("kept only as text in metadata: %s", strings.Join(moved, ", "))
	}
	if len(metadata) > 0 {
		kept = append(kept, skills.NewField("metadata", metadata))
	}
	return kept
}

var maxLengths = map[string]int{"description": spec.MaxDescription, "compatibility": spec.MaxCompatibility}

// isFitText reports whether f, which holds value, is empty or is text within the specification's length, in bytes.
func isFitText(f skills.Field, value any) bool {
	written, isText := value.(string)
	if !isText {
		return value == nil
	}
	limit, isLimited := maxLengths[f.Key]
	if !isLimited {
		return true
	}
	var alone map[string]string
	if yaml.Unmarshal([]byte(f.Source), &alone) == nil {
		written = alone[f.Key] // a strict reader counts a block's last line break
	}
	return len(written) <= limit
}

// clipBytes returns at most limit bytes of s, cut at a character and ending in an
// ellipsis. The specification counts characters, but some strict loaders count bytes.
func clipBytes(s string, limit int) string {
	const ellipsis = "…"
	if len(s) <= limit {
		return s
	}
	end := limit - len(ellipsis)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + ellipsis
}

// allowedTools returns the rules as the specification writes them.
func allowedTools(doc *skills.Document) string {
	var rules []string
	for _, rule := range doc.AllowedTools() {
		rules = append(rules, rule.String())
	}
	return strings.Join(rules, " ")
}

// flatMetadata returns the skill's metadata with text for every value, and names those that were not text.
func flatMetadata(s *skills.Skill) (metadata map[string]string, changed []string) {
	metadata = map[string]string{}
	nested, _ := s.Header["metadata"].(map[string]any)
	for key, value := range nested {
		metadata[key] = cmp.Or(s.Metadata[key], flat(value))
		if metadata[key] != value {
			changed = append(changed, "metadata."+key)
		}
	}
	return metadata, changed
}

// flatField returns a top-level value as text. A number keeps its spelling: version 1.0 is not version 1.
func flatField(s *skills.Skill, key string) string {
	value := s.Header[key]
	if _, isNumber := value.(float64); isNumber {
		return cmp.Or(s.Document().Value(key), flat(value))
	}
	return flat(value)
}

func flat(value any) string {
	if s, isText := value.(string); isText {
		return s
	}
	data, _ := json.Marshal(value) // a header's values all are JSON's
	return string(data)
}

// freeKey returns key, with as many "x-" in front as make it new to metadata.
func freeKey(metadata map[string]string, key string) string {
	for {
		if _, taken := metadata[key]; !taken {
			return key
		}
		key = "x-" + key
	}
}
