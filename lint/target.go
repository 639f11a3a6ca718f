package lint

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/spec"
)

var claudeOnly = regexp.MustCompile("\\$ARGUMENTS|\\$\\{CLAUDE_\\w+\\}|(?:^|\\s)!`[^`\n]+`")

// target reports what would break in a product if the folder were given to it as it is.
func (s *skill) target(opened *skills.Skill, target bundle.Target) {
	t := targetCheck{skill: s, opened: opened, product: target}
	b := t.pack()
	switch target {
	case bundle.ClaudeCode:
		t.claudeCode()
	case bundle.Codex:
		if b != nil && b.AddedSidecar {
			t.packable(opened.Document().Line(manualKey), "it does not read disable-model-invocation, so the model can invoke this skill")
		}
		t.placeholders()
	default:
		t.strictHeader()
		t.placeholders()
	}
}

// A targetCheck is the rule "target" for one skill and one product.
type targetCheck struct {
	skill   *skill
	opened  *skills.Skill
	product bundle.Target
}

func (t targetCheck) report(line int, format string, args ...any) {
	t.skill.report(line, "target", string(t.product)+": "+fmt.Sprintf(format, args...))
}

// packable is report for a problem that packing mends.
func (t targetCheck) packable(line int, format string, args ...any) {
	t.report(line, format, args...)
	t.skill.advise("Change the skill, or run skillctl pack --target " + string(t.product) + ".")
}

// pack returns the skill's bundle, or reports why it has none and returns nil.
func (t targetCheck) pack() *bundle.Bundle {
	b, err := bundle.New(t.opened, bundle.Options{Target: t.product})
	var refused *bundle.TargetError
	switch {
	case errors.As(err, &refused):
		t.report(1, "%s", strings.Join(refused.Problems, "; "))
	case errors.Is(err, bundle.ErrSecret), errors.Is(err, bundle.ErrNotScanned): // those have rules of their own
	case err != nil:
		t.report(1, "%v", errors.Unwrap(err)) // the finding already names the skill
	}
	return b
}

func (t targetCheck) claudeCode() {
	if n := utf8.RuneCountInString(t.opened.Description + t.opened.WhenToUse); n > 1536 {
		t.report(t.skill.descriptionLine, "the description and when_to_use have %d characters, and are cut at 1,536", n)
	}
	if byHeader, bySidecar := t.opened.Document().ManualOnly(); bySidecar && !byHeader {
		t.packable(1, "it does not read agents/openai.yaml, so the model can invoke this manual-only skill")
	}
}

// strictHeader reports what the strict form would change.
func (t targetCheck) strictHeader() {
	// Finding a key's line reads the whole header, so only the first few are named.
	const maxNamed = 20
	doc := t.opened.Document()
	unknown := slices.DeleteFunc(slices.Sorted(maps.Keys(t.opened.Header)), spec.IsField)
	for _, key := range unknown[:min(len(unknown), maxNamed)] {
		t.packable(doc.Line(key), "%s is not a field of the specification", key)
	}
	if len(unknown) > maxNamed {
		t.packable(1, "%d more keys are not fields of the specification", len(unknown)-maxNamed)
	}
	if name := doc.Name(); spec.NameProblem(name) == "" && spec.Slug(name) != name {
		t.packable(doc.Line("name"), "the name is not ASCII")
	}
}

// placeholders reports the first that only Claude Code expands.
func (t targetCheck) placeholders() {
	body := t.opened.Body
	if at := claudeOnly.FindStringIndex(body); at != nil {
		t.report(t.skill.bodyLine(t.opened, at[1]), "it leaves %s as it is written", text.Clip(body[at[0]:at[1]], 60))
	}
}
