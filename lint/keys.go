package lint

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/header"
)

// The keys that keep a skill from the model.
const manualKey, implicitKey = "disable-model-invocation", "allow_implicit_invocation"

const staysOpen = ", so the model can invoke this skill"

var headerKeys = strings.Fields(manualKey + ` name description license compatibility metadata allowed-tools disallowed-tools
	user-invocable when_to_use argument-hint arguments paths model effort context agent background hooks shell`)

// sidecarKeys has the keys of agents/openai.yaml, by the key that they are under.
var sidecarKeys = map[string][]string{
	"":             {"interface", "policy", "dependencies"},
	"interface":    {"display_name", "short_description", "icon_small", "icon_large", "brand_color", "default_prompt"},
	"policy":       {implicitKey, "products"},
	"dependencies": {"tools"},
}

// keys reports the header's keys that are nearly known ones. Harnesses ignore those without a word.
func (s *skill) keys(opened *skills.Skill) {
	doc := opened.Document()
	reported := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(opened.Header)) {
		meant := nearKey(key, headerKeys)
		if _, hasBoth := opened.Header[meant]; meant == "" || hasBoth || reported[meant] {
			continue
		}
		reported[meant] = true
		restricts, _ := header.Bool(doc.Value(key))
		s.misspelt(doc.Line(key), key, meant, meant == manualKey && restricts)
	}
}

// sidecar reports the keys of agents/openai.yaml that Codex would ignore.
func (f *file) sidecar() {
	var doc yaml.Node
	if yaml.Unmarshal([]byte(f.text), &doc) == nil && len(doc.Content) > 0 { // the loader reports what it cannot read
		f.sidecarMap(doc.Content[0], "")
	}
}

func (f *file) sidecarMap(n *yaml.Node, under string) {
	if n.Kind != yaml.MappingNode {
		return
	}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		name := key.Value
		if name == implicitKey && under != "policy" {
			f.misspelt(key.Line, name, "policy."+name, forbids(key, value))
			f.advise("Move it under policy.")
		} else if meant := nearKey(name, sidecarKeys[under]); meant != "" {
			f.misspelt(key.Line, name, meant, forbids(key, value))
			name = meant
		}
		if under == "" && name != "" {
			f.sidecarMap(value, name)
		}
	}
}

// forbids reports whether a key of the sidecar, or one below it, was meant to keep the skill from the model.
func forbids(key, value *yaml.Node) bool {
	if value.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(value.Content, 2) {
			if forbids(pair[0], pair[1]) {
				return true
			}
		}
	}
	allows, _ := header.Bool(value.Value)
	return !allows && isNear(bareKey(key.Value), bareKey(implicitKey))
}

func (f *file) misspelt(line int, key, meant string, leavesOpen bool) {
	message := "harnesses read " + meant + " and may ignore " + key
	if leavesOpen {
		f.report(line, "misspelt-key", message+staysOpen)
		f.grade(failure)
	} else {
		f.report(line, "misspelt-key", message)
	}
	f.advise("Write " + meant + ".")
}

// nearKey returns the known key that key is a misspelling of, or "".
func nearKey(key string, known []string) string {
	if slices.Contains(known, key) {
		return ""
	}
	bare := bareKey(key)
	for _, candidate := range known {
		if isNear(bare, bareKey(candidate)) {
			return candidate
		}
	}
	return ""
}

func bareKey(key string) string { return dashes.Replace(strings.ToLower(key)) }

// isNear allows more slips in a longer key. One slip from a short key is often
// another word, such as mode or content, so there it must be a swap.
func isNear(key, known string) bool {
	allowed := 1 + len(known)/10
	if max(len(key)-len(known), len(known)-len(key)) > allowed {
		return false
	}
	hasNeighbours := slices.Contains([]string{"name", "paths", "model", "context", "agent", "hooks", "shell"}, known)
	if hasNeighbours && !slices.Equal(slices.Sorted(slices.Values([]byte(key))), slices.Sorted(slices.Values([]byte(known)))) {
		return false
	}
	return within(key, known, allowed)
}

// within reports whether so many slips turn a into b: a letter added, dropped or changed, or two swapped.
func within(a, b string, slips int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a = a[1:]
		b = b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) <= slips
	}
	if slips == 0 {
		return false
	}
	swapped := len(a) > 1 && len(b) > 1 && a[:2] == string([]byte{b[1], b[0]})
	if swapped && within(a[2:], b[2:], slips-1) {
		return true
	}
	return within(a[1:], b, slips-1) || within(a, b[1:], slips-1) || within(a[1:], b[1:], slips-1)
}
