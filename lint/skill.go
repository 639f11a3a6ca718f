package lint

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/core/rank"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/support/local"
	"github.com/skills/skills/internal/support/spec"
)

const (
	maxBodyLines  = 500
	maxBodyTokens = 5000
)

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
	doc := opened.Document()
	s.text = doc.Text()
	s.security(doc.Bytes(), false)
	s.header(opened)
	s.keys(opened)
	s.toolRules(opened, "allowed-tools", opened.AllowedTools)
	s.toolRules(opened, "disallowed-tools", opened.DisallowedTools)
	s.specification(doc.Line, filepath.Base(info.Dir), doc.Name(), doc.Value("description"), opened.Compatibility)
	s.description(opened)
	s.noteNeeds(opened)
	s.body(opened)
	s.files(ctx, opened.FS(), target)
	if target != "" {
		s.target(opened, target)
	}
	return s
}

// body reports one that is too long.
func (s *skill) body(opened *skills.Skill) {
	lines := strings.Count(strings.TrimSpace(opened.Body), "\n") + 1
	// The estimate errs high, by about a quarter on Markdown, which would blame bodies under the limit.
	tokens := text.Tokens(opened.Body) * 3 / 4
	if lines > maxBodyLines || tokens > maxBodyTokens {
		s.report(s.bodyLine(opened, 0), "long-body", fmt.Sprintf("the body has %d lines and about %d tokens; the limits are 500 and 5,000", lines, tokens))
	}
}

// bodyLine returns the file's line for an offset in the body.
func (s *skill) bodyLine(opened *skills.Skill, offset int) int {
	bodyStart := len(s.text) - len(opened.Body)
	return s.lineAt(bodyStart + offset)
}

// forgetText keeps a large tree's bodies from piling up.
func (s *skill) forgetText() {
	s.text = ""
	s.lineEnds = nil
	s.code = nil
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

// header reports what other loaders would refuse or misread. The loader's own
// diagnostics say it best, so the general reasons are given only where it has none.
func (s *skill) header(opened *skills.Skill) {
	doc := opened.Document()
	refusal := doc.CheckStrict()
	explained := false
	repair := repairAdvice(opened)
	invalid := func(line int, message, fix string) {
		s.report(line, "invalid-header", message)
		if fix = cmp.Or(fix, repair); fix != "" {
			s.advise(fix)
		}
		explained = true
	}
	for _, d := range opened.Diagnostics() {
		switch d.Code {
		case skills.CodeLongDescription: // reported by specification
		case skills.CodeBadSidecar:
			s.findings = append(s.findings, notLoaded(d))
		case skills.CodeFileNameCase:
			s.reportWith(0, "no-skill-file", d.Message, d.Fix)
		case skills.CodeCutAtComment, skills.CodeBadList: // valid YAML, so --fix leaves it
			invalid(d.Line, d.Message, d.Fix)
		default:
			if refusal != nil {
				invalid(d.Line, d.Message, "")
			}
		}
	}
	if doc.HasBOM() {
		invalid(1, "the file starts with a byte order mark, which hides the header from other loaders", "")
	}
	if refusal != nil && !explained {
		invalid(1, refusal.Error(), "")
	}
	if _, isText := opened.Header["metadata"].(string); isText && !explained {
		invalid(doc.Line("metadata"), "metadata is text, and other loaders need a map", "Write each of its keys on an indented line.")
	}
}

// repairAdvice returns what to do about a damaged header that [Fix] would refuse, or else "".
func repairAdvice(opened *skills.Skill) string {
	head := strings.TrimSuffix(opened.Document().Text(), opened.Body)
	if !utf8.ValidString(head) {
		return saveAsUTF8
	}
	if key, meant := misspeltRequired(opened.Header); key != "" {
		return "First write " + meant + " in place of " + key + "."
	}
	return ""
}

const saveAsUTF8 = "Save the file as UTF-8."

var (
	quoted      = regexp.MustCompile(`"[^"]*"|“[^”]*”|\B'.*?'\B`)
	firstPerson = regexp.MustCompile(`(?:^|[.!] )((?:I|We|You)(?:'ll|'m| \w+))|\b((?:[Hh]elps?|[Ll]ets?|[Aa]llows) you)\b`)
)

func (s *skill) description(opened *skills.Skill) {
	s.descriptionLine = opened.Document().Line("description")
	d := text.Line(opened.Description)
	if mayBePersonal(d) {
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
	if terms := rank.Terms(d); len(terms) >= fewestTerms {
		s.terms = terms
	}
}

// mayBePersonal rules out most descriptions far faster than firstPerson does.
func mayBePersonal(d string) bool {
	for _, pronoun := range []string{"I ", "I'", "We ", "We'", "You ", "You'"} {
		if strings.HasPrefix(d, pronoun) || containsAny(d, ". "+pronoun, "! "+pronoun) {
			return true
		}
	}
	return containsAny(d, "elp you", "elps you", "et you", "ets you", "llows you")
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
