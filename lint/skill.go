package lint

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/rank"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/support/local"
	"github.com/skills/skills/internal/support/spec"
)

const maxBodyLines, maxBodyTokens = 500, 5000

// A skill is a SKILL.md, with what the checks across skills need of it.
type skill struct {
	file
	info                       skills.Info
	needs                      []string
	terms                      []uint32
	needsLine, descriptionLine int
	linked                     []string // the files that were scanned through its links
}

func checkSkill(ctx context.Context, tree *local.Tree, info skills.Info, target bundle.Target) *skill {
	s := &skill{file: file{skill: info.Name, path: info.Location}, info: info}
	defer s.forgetText()
	opened, err := tree.Registry.OpenAsUser(info.ID)
	if err != nil {
		return s.unloaded(ctx, err)
	}
	data, err := readFile(info.Location, maxSkillFile)
	if err != nil {
		return s.unloaded(ctx, err)
	}
	s.security(data, false)
	s.text = text.Borrow(data)
	h := header.Parse(s.text)
	s.header(h, opened, len(s.text) != len(data))
	s.description(h, opened)
	s.prerequisites(h, opened)
	// The estimate errs high, by about a quarter on Markdown, which would blame bodies under the limit.
	lines, tokens := strings.Count(strings.TrimSpace(opened.Body), "\n")+1, text.Tokens(opened.Body)*3/4
	if lines > maxBodyLines || tokens > maxBodyTokens {
		s.report(s.lineAt(h.Body), "long-body", fmt.Sprintf("the body has %d lines and about %d tokens; the limits are 500 and 5,000", lines, tokens))
	}
	s.files(ctx, opened.FS(), target)
	if target != "" {
		s.target(h, opened, target)
	}
	return s
}

// forgetText keeps a large tree's bodies from piling up.
func (s *skill) forgetText() {
	s.text = ""
	s.lineEnds = nil
}

// unloaded reports why the skill cannot be opened, and still scans its folder.
func (s *skill) unloaded(ctx context.Context, err error) *skill {
	s.report(0, "not-loaded", err.Error())
	all := sweep{skill: s.skill, dir: s.info.Dir}
	s.findings = append(s.findings, all.run(ctx)...)
	return s
}

func readFile(path string, limit int64) ([]byte, error) {
	f, st, err := volume.Disk.Open(filepath.ToSlash(path))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return volume.ReadAll(f, st.Size, limit)
}

func (s *skill) header(h *header.Header, opened *skills.Skill, hasBOM bool) {
	problem, reported := h.Strict(s.text), len(s.findings)
	for _, d := range opened.Diagnostics() {
		switch d.Code {
		case diag.Long.Code, diag.BadSidecar.Code: // reported below, and with the tree
		case diag.FileCase.Code:
			s.report(0, "no-skill-file", d.Message)
			reported++
		case diag.Comment.Code, diag.BadList.Code: // valid YAML, so --fix leaves it
			s.report(d.Line, "invalid-header", d.Message)
			s.findings[len(s.findings)-1].Fix = d.Fix
		default:
			if problem != "" {
				s.report(d.Line, "invalid-header", d.Message)
			}
		}
	}
	if hasBOM {
		s.report(1, "invalid-header", "the file starts with a byte order mark, which hides the header from other loaders")
	}
	if problem != "" && len(s.findings) == reported {
		s.report(1, "invalid-header", problem)
	}
	if _, isText := opened.Header["metadata"].(string); isText && len(s.findings) == reported {
		s.report(h.Line("metadata"), "invalid-header", "metadata is text, and other loaders need a map")
		s.findings[reported].Fix = "Write each of its keys on an indented line."
	}
	s.specification(h, filepath.Base(s.info.Dir), h.Name, h.Text("description"), opened.Compatibility)
}

var (
	quoted      = regexp.MustCompile(`"[^"]*"|“[^”]*”|\B'.*?'\B`)
	firstPerson = regexp.MustCompile(`(?:^|[.!] )((?:I|We|You)(?:'ll|'m| \w+))|\b((?:[Hh]elps?|[Ll]ets?|[Aa]llows) you)\b`)
)

func (s *skill) description(h *header.Header, opened *skills.Skill) {
	s.descriptionLine = h.Line("description")
	d := text.Line(opened.Description)
	if strings.Contains(d, "ou") || strings.Contains(d, "I") || strings.Contains(d, "We") {
		// Each unclosed quotation mark is searched to the end, so the search is kept short.
		start := text.Clip(d, 2*spec.MaxDescription)
		if m := firstPerson.FindStringSubmatch(quoted.ReplaceAllString(start, "")); m != nil {
			s.report(s.descriptionLine, "not-third-person", fmt.Sprintf("the description says %q", m[1]+m[2]))
		}
	}
	if opened.ManualOnly { // no model chooses it
		return
	}
	if opened.WhenToUse == "" && text.WhenToUse(d) < 0 && isEnglish(d) {
		s.report(s.descriptionLine, "no-when-to-use", "the description never says when to use the skill")
	}
	if terms := rank.Terms(d); len(terms) >= 4 {
		s.terms = terms
	}
}

var foreignWords = strings.Fields("de la le les el los para und der die für et pour con um uma di")

// isEnglish guesses, since the rule knows only English words for "when".
func isEnglish(s string) bool {
	foreign := 0
	for word := range strings.FieldsSeq(s) {
		if slices.Contains(foreignWords, word) {
			foreign++
		}
	}
	return foreign < 2 && len(s)-utf8.RuneCountInString(s) < len(s)/10+1
}

func (s *skill) prerequisites(h *header.Header, opened *skills.Skill) {
	s.needs, s.needsLine = opened.Requires.Skills, max(h.Line("requires"), h.Line("requires_skills"))
	other := slices.Sorted(slices.Values(opened.Requires.Other))
	// Under dependencies, a name that is no skill is most likely a package.
	for _, name := range h.List("requires", ",") {
		if _, isOther := slices.BinarySearch(other, name); isOther && spec.NameProblem(name) == "" {
			s.needs = append(s.needs, name)
		}
	}
}

var claudeOnly = regexp.MustCompile("\\$ARGUMENTS|\\$\\{CLAUDE_\\w+\\}|(?:^|\\s)!`[^`\n]+`")

// target reports what would break in a product if the folder were given to it as it is.
func (s *skill) target(h *header.Header, opened *skills.Skill, target bundle.Target) {
	report := func(line int, format string, args ...any) {
		s.report(line, "target", string(target)+": "+fmt.Sprintf(format, args...))
	}
	b, err := bundle.New(opened, bundle.Options{Target: target})
	if err != nil && !errors.Is(err, bundle.ErrSecret) { // that has a rule of its own
		report(1, "%s", strings.TrimPrefix(errors.Unwrap(err).Error(), string(target)+" would refuse it: "))
	}
	switch target {
	case bundle.ClaudeCode:
		if n := utf8.RuneCountInString(opened.Description + opened.WhenToUse); n > 1536 {
			report(s.descriptionLine, "the description and when_to_use have %d characters, and are cut at 1,536", n)
		}
		if opened.ManualOnly && !h.ManualOnly {
			report(1, "it does not read agents/openai.yaml, so the model can invoke this manual-only skill")
		}
		return
	case bundle.Codex:
		if err == nil && slices.ContainsFunc(b.Notes, func(n string) bool { return strings.HasPrefix(n, "added") }) {
			report(h.Line("disable-model-invocation"), "it does not read disable-model-invocation, so the model can invoke this skill")
		}
		if strings.ContainsAny(opened.Description, "<>") {
			report(s.descriptionLine, "the description has angle brackets")
		}
	default:
		// Finding a key's line reads the whole header, so only the first few are named.
		const maxNamed = 20
		unknown := slices.DeleteFunc(slices.Sorted(maps.Keys(opened.Header)), spec.IsField)
		for _, key := range unknown[:min(len(unknown), maxNamed)] {
			report(h.Line(key), "%s is not a field of the specification", key)
		}
		if len(unknown) > maxNamed {
			report(1, "%d more keys are not fields of the specification", len(unknown)-maxNamed)
		}
		if spec.NameProblem(h.Name) == "" && spec.Slug(h.Name) != h.Name {
			report(h.Line("name"), "the name is not ASCII")
		}
	}
	if at := claudeOnly.FindStringIndex(s.text[h.Body:]); at != nil {
		report(s.lineAt(h.Body+at[1]), "it leaves %s as it is written", text.Clip(s.text[h.Body:][at[0]:at[1]], 60))
	}
}
