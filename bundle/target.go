package bundle

import (
	"fmt"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/spec"
)

// A Target is a product that takes skills. "" is any.
type Target string

// The targets. The last three take the strict form.
const (
	ClaudeCode   Target = "claude-code"
	Codex        Target = "codex"
	ClaudeAI     Target = "claude.ai"
	AnthropicAPI Target = "anthropic-api"
	OpenAIAPI    Target = "openai-api"
)

// A TargetError says why a product would refuse a skill, even in its portable form.
type TargetError struct {
	Target   Target
	Problems []string // one for each limit that the skill is past
}

func (e *TargetError) Error() string {
	return fmt.Sprintf("%s would refuse it: %s", e.Target, strings.Join(e.Problems, "; "))
}

type limits struct {
	strict          bool
	files           int
	file, total     int64 // bytes, unpacked
	archive         int64
	oneSkill        bool
	markup          *regexp.Regexp // not in a description
	reservesVendors bool
}

var (
	brackets = regexp.MustCompile(`[<>]`)
	targets  = map[Target]limits{
		"":           {},
		ClaudeCode:   {},
		Codex:        {},
		ClaudeAI:     {strict: true, files: 200, oneSkill: true, markup: brackets},
		AnthropicAPI: {strict: true, total: 30e6 - 1, markup: regexp.MustCompile(`</?[A-Za-z][^<>]*>`), reservesVendors: true},
		OpenAIAPI:    {strict: true, files: 500, file: 25e6, archive: 50e6, oneSkill: true},
	}
)

// Validate reports a target that is none of this package's.
func (t Target) Validate() error {
	if _, ok := targets[t]; !ok {
		return fmt.Errorf("unknown target %q: use %s, %s, %s, %s or %s", string(t), ClaudeCode, Codex, ClaudeAI, AnthropicAPI, OpenAIAPI)
	}
	return nil
}

// Uploaded reports whether t takes a skill by itself, as a zip of the strict form.
func (t Target) Uploaded() bool { return targets[t].strict }

// check returns what a target with these limits has against a bundle.
func (l limits) check(name, description string, files []File) (problems []string) {
	refuse := func(fails bool, format string, args ...any) {
		if fails {
			problems = append(problems, fmt.Sprintf(format, args...))
		}
	}
	var total int64
	for _, f := range files {
		total += f.Size
		refuse(l.file > 0 && f.Size > l.file, "%s is over %d MB", f.Path, l.file/1e6)
		isNestedSkill := f.Path != walk.FileName && walk.IsSkillFile(path.Base(f.Path))
		refuse(l.oneSkill && isNestedSkill, "%s is a second SKILL.md", f.Path)
	}
	refuse(l.files > 0 && len(files) > l.files, "it has %d files, and the limit is %d", len(files), l.files)
	refuse(l.total > 0 && total > l.total, "it is not under %d MB", (l.total+1)/1e6)
	refuse(l.strict && utf8.RuneCountInString(description) > spec.MaxDescription, "the description is over 1,024 characters")
	refuse(l.markup != nil && l.markup.MatchString(description), "the description has angle brackets")
	refuse(l.reservesVendors && (strings.Contains(name, "anthropic") || strings.Contains(name, "claude")), `the name has "anthropic" or "claude"`)
	return problems
}
