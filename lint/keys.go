package lint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/header"
)

// The keys that keep a skill from the model.
const manualKey, implicitKey = "disable-model-invocation", "allow_implicit_invocation"

var headerKeys = strings.Fields(manualKey + ` name description license compatibility metadata allowed-tools disallowed-tools
	user-invocable when_to_use argument-hint arguments paths model effort context agent background hooks shell`)

// keys reports the header's keys that are nearly known ones. Harnesses ignore those without a word.
func (s *skill) keys(opened *skills.Skill) {
	doc := opened.Document()
	reported := map[string]bool{}
	for _, key := range slices.Sorted(maps.Keys(opened.Header)) {
		meant := nearKey(key, headerKeys)
		_, hasBoth := opened.Header[meant]
		triesToForbid := key != "description" && forbids(key, opened.Header[key])
		switch {
		case meant != "" && !hasBoth && !reported[meant]:
			reported[meant] = true
			s.misspelt(doc.Line(key), key, meant, triesToForbid)
		case triesToForbid && !opened.ManualOnly:
			s.leftOpen(doc.Line(key), "harnesses do not take "+key+" to make a skill manual-only", "Write "+manualKey+": true in its place, unindented.")
		}
	}
}

// forbids reports whether a key, or anything in its value, was meant to keep the skill from the model.
// It takes either harness's key, however spelt and wherever put.
func forbids(key string, value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for key, value := range value {
			if forbids(key, value) {
				return true
			}
		}
		return false
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return forbids("", item) })
	case string:
		// Without a space after its colon, YAML reads a key and its value as one text.
		if inner, flag, ok := strings.Cut(value, ":"); ok {
			return isRestriction(inner, strings.TrimSpace(flag))
		}
	}
	return isRestriction(key, fmt.Sprint(value))
}

func isRestriction(key, value string) bool {
	if isOn, _ := header.Bool(value); isOn {
		return isNear(bareKey(key), bareKey(manualKey))
	}
	return isNear(bareKey(key), bareKey(implicitKey))
}

// leftOpen reports a setting that was meant to keep the skill from the model, and does not.
func (f *file) leftOpen(line int, message, fix string) {
	f.reportWith(line, "misspelt-key", message+", so the model can invoke this skill", fix)
	f.grade(failure)
}

func (f *file) misspelt(line int, key, meant string, leavesOpen bool) {
	message := "harnesses read " + meant + " and may ignore " + key
	fix := "Write " + meant + "."
	if leavesOpen {
		f.leftOpen(line, message, fix)
		return
	}
	f.reportWith(line, "misspelt-key", message, fix)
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

var dashes = strings.NewReplacer("-", "", "_", "")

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
