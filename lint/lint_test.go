package lint_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"go.yaml.in/yaml/v3"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/lint"
)

// good returns a skill that passes. Its body starts at line 5, after any further header lines.
func good(name, body string, header ...string) string {
	return "---\n" + strings.Join(append([]string{"name: " + name, "description: Use when " + name + "."}, header...), "\n") + "\n---\n" + body
}

func brief(dir string, findings []skills.Diagnostic) string {
	var all []string
	for _, d := range findings {
		all = append(all, fmt.Sprintf("%s:%d %s", filepath.ToSlash(Must(filepath.Rel(dir, d.Path))), d.Line, d.Code))
	}
	return strings.Join(all, "; ")
}

func TestRules(t *testing.T) {
	described := func(name, description string) string {
		return "---\nname: " + name + "\ndescription: " + description + "\n---\n"
	}
	long := strings.Repeat("## Part\ntext\n", 60)
	for want, files := range map[string]Files{
		"": {
			"a/SKILL.md": good("a", "[x](references/x%20y.md#top) [w](https://example.com/a.md) [t](url) `[c](no.md)` [s](../b/SKILL.md)\n"+
				"👩‍💻 ❤️ \U0001F3F4\U000E0067\U000E0062\U000E0073\U000E0063\U000E0074\U000E007F AKIAIOSFODNN7EXAMPLE\ncurl a | python3 -m json.tool\nSee rules/.",
				"argument-hint: [file]", "dependencies: [numpy]", "requires: [b]"),
			"a/references/x y.md": "## Contents\n" + long, "a/rules/1.md": "", "a/README.md": "", "a/assets/t.md": "[x](gone.md)", "a/.env": token,
			"b/SKILL.md": described("b", `Flies kites. Use when the user says "I want to fly".`), "c/SKILL.md": described("c", "放风筝"),
		},
		"a/SKILL.md:6 broken-link; a/r.md:1 broken-link":                           {"a/SKILL.md": good("a", "[r](r.md)\n![x](gone.png)"), "a/r.md": "[x][1]\n\n[1]: gone.md"},
		"a/SKILL.md:5 broken-link":                                                 {"a/SKILL.md": good("a", "[x](.notes.md)"), "a/.notes.md": ""},
		"a/SKILL.md:3 invalid-header":                                              {"a/SKILL.md": described("a", "Use when: windy")},
		"a/SKILL.md:1 invalid-header":                                              {"a/SKILL.md": "\ufeff" + good("a", "")},
		"a/SKILL.md:1 not-loaded":                                                  {"a/SKILL.md": ""},
		"a/SKILL.md:2 invalid-name; b/SKILL.md:2 name-mismatch":                    {"a/SKILL.md": good("A", ""), "b/SKILL.md": good("c", "")},
		"b/a/SKILL.md:1 duplicate-name":                                            {"a/SKILL.md": good("a", ""), "b/a/SKILL.md": good("a", "")},
		"a/SKILL.md:4 missing-prerequisite":                                        {"a/SKILL.md": good("a", "", "requires: [ghost]")},
		"a/SKILL.md:4 circular-prerequisite":                                       {"a/SKILL.md": good("a", "", "requires: [b]"), "b/SKILL.md": good("b", "", "requires_skills: a")},
		"a/SKILL.md:5 hidden-unicode; a/run.py:2 hidden-unicode":                   {"a/SKILL.md": good("a", "Hi\U000E0041"), "a/run.py": "\nx\u200b\u200c\u200b\u200c"},
		"a/scripts/.hidden.sh:1 secret":                                            {"a/SKILL.md": good("a", ""), "a/scripts/.hidden.sh": "T=" + token},
		"a/SKILL.md:5 download-and-run; a/SKILL.md:7 download-and-run":             {"a/SKILL.md": good("a", "curl -s \\\n x | sudo bash\nbash <(wget -O- x)")},
		"a/SKILL.md:5 long-body; b/SKILL.md:5 long-body":                           {"a/SKILL.md": good("a", strings.Repeat("x\n", 501)), "b/SKILL.md": good("b", strings.Repeat("word ", 7000))},
		"a/1.md:1 no-contents; a/2.md:1 deep-reference; a/3.md:1 unmentioned-file": {"a/SKILL.md": good("a", "Read 1.md."), "a/1.md": long + "`2.md`", "a/2.md": "", "a/3.md": ""},
		"a/SKILL.md:3 not-third-person; a/SKILL.md:3 no-when-to-use":               {"a/SKILL.md": described("a", "I can fly kites.")},
		"a/b/SKILL.md:1 nested-skill":                                              {"a/SKILL.md": good("a", "b/SKILL.md"), "a/b/SKILL.md": good("b", "")},
		"b/SKILL.md:3 competing-descriptions": {
			"a/SKILL.md": described("a", "Builds paper kites. Use when flying."), "b/SKILL.md": described("b", "Builds silk kites. Use when flying."),
		},
	} {
		dir := Tree(t, files)
		findings := Must(lint.Check(t.Context(), dir, lint.Options{})).Findings
		Equal(t, brief(dir, findings), want)
		Contains(t, fmt.Sprint(findings), "!"+token)
		var off lint.Options
		for _, d := range findings {
			off.Disable = append(off.Disable, d.Code)
		}
		Equal(t, Must(lint.Check(t.Context(), dir, off)).Findings, nil)
	}
}

func TestSkillFileWithAnEditorsEndingIsAnError(t *testing.T) {
	dir := Tree(t, Files{"a/SKILL.md": good("a", ""), "b/SKILL.md.txt": good("b", "")})
	_, invalid, err := lint.ValidateTree(t.Context(), dir)
	OK(t, err)
	for _, findings := range [][]skills.Diagnostic{Must(lint.Check(t.Context(), dir, lint.Options{})).Findings, invalid} {
		Equal(t, brief(dir, findings), "b/SKILL.md.txt:1 no-skill-file")
		Contains(t, fmt.Sprint(findings), "error", "Rename it")
	}
}

func TestDamagedSidecarIsReportedOnce(t *testing.T) {
	dir := Tree(t, Files{"a/SKILL.md": good("a", ""), "a/agents/openai.yaml": "policy: [implicit"})
	for _, linted := range []string{dir, dir + "/a"} {
		Equal(t, brief(dir, Must(lint.Check(t.Context(), linted, lint.Options{})).Findings), "a/agents/openai.yaml:1 not-loaded")
	}
}

func TestEachHostPathIsReported(t *testing.T) {
	dir := Tree(t, Files{"a/SKILL.md": good("a", "/home/ann/a\n/home/ann/b\n/home/bob/a\n/home/ubuntu/a")})
	Equal(t, brief(dir, Must(lint.Check(t.Context(), dir, lint.Options{})).Findings), "a/SKILL.md:5 host-path; a/SKILL.md:7 host-path")
}

func TestBadEvalsAreReportedAtTheirLine(t *testing.T) {
	dir := Tree(t, Files{"a/SKILL.md": good("a", ""), "a/evals/evals.json": "{\n\"evals\": [\n{\"id\": 1,}]}"})
	Equal(t, brief(dir, Must(lint.Check(t.Context(), dir, lint.Options{})).Findings), "a/evals/evals.json:3 bad-evals")
}

func TestSymbolicLinkThatIsNotServed(t *testing.T) {
	dir := Tree(t, Files{
		"a/SKILL.md": good("a", "[1](shared.md) [2](own.md)"), "a/notes.txt": "", "shared.md": "",
		"a/shared.md": "-> ../shared.md", "a/gone.md": "-> nothing", "a/own.md": "-> notes.txt",
		"a/.env": "-> ../shared.md", "a/node_modules/x": "-> ../../shared.md",
	})
	Equal(t, brief(dir, Must(lint.Check(t.Context(), dir, lint.Options{})).Findings), "a/gone.md:1 broken-link; a/shared.md:1 broken-link")
}

func TestOneSkill(t *testing.T) {
	dir := Tree(t, Files{"a/SKILL.md": good("a", "", "requires: [b]"), "b/SKILL.md": good("b", "[x](gone.md)")})
	report := Must(lint.Check(t.Context(), dir+"/a", lint.Options{}))
	Equal(t, []any{Names(report.Skills), len(report.Findings)}, []any{[]string{"a"}, 0})
	for _, opts := range []lint.Options{{Disable: []string{"typo"}}, {Target: "typo"}} {
		_, err := lint.Check(t.Context(), dir, opts)
		Contains(t, fmt.Sprint(err), "typo")
	}
	_, err := lint.Check(t.Context(), t.TempDir(), lint.Options{})
	Contains(t, fmt.Sprint(err), "no SKILL.md")
}

func TestTargets(t *testing.T) {
	dir := Tree(t, Files{
		"manual/SKILL.md": good("manual", "Do $ARGUMENTS.", "disable-model-invocation: true"),
		"side/SKILL.md":   good("side", "[x](../manual/SKILL.md)"), "side/agents/openai.yaml": "policy: {allow_implicit_invocation: false}",
		"claude/SKILL.md": "---\nname: claude\ndescription: Use when <b> is seen.\n---\n",
	})
	for target, want := range map[bundle.Target][]string{
		bundle.ClaudeCode:   {"does not read agents/openai.yaml", "!ARGUMENTS", "!angle"},
		bundle.Codex:        {"does not read disable-model-invocation", "leaves $ARGUMENTS", "!angle", "!openai.yaml"},
		bundle.ClaudeAI:     {"only the user can invoke", "not a field", "angle brackets", "outside the skill", `!"claude"`},
		bundle.AnthropicAPI: {`"anthropic" or "claude"`},
		bundle.OpenAIAPI:    {"only the user can invoke", "!angle"},
	} {
		Contains(t, fmt.Sprint(Must(lint.Check(t.Context(), dir, lint.Options{Target: target})).Findings), want...)
	}
}

func TestTargetCountsManyUnknownFields(t *testing.T) {
	var keys []string
	for i := range 25 {
		keys = append(keys, fmt.Sprintf("key%02d: 1", i))
	}
	dir := Tree(t, Files{"a/SKILL.md": good("a", "", keys...)})
	report := Must(lint.Check(t.Context(), dir, lint.Options{Target: bundle.ClaudeAI}))
	Contains(t, fmt.Sprint(report.Findings), "key19 is not", "!key20", "5 more keys")
}

func TestValidate(t *testing.T) {
	for file, want := range map[string]string{
		good("kite", "", "license: 3", "compatibility: ''", "metadata:", "  a:", "    - b"): "",
		strings.ReplaceAll(good("kite", ""), "\n", "\r\n"):                                  "",
		good("ｋｉｔｅ", ""): "",
		"---\nname: kite\ndescription: " + strings.Repeat("茶", 1024) + "\n---\n": "",
		"---\nname: kite\ndescription: a --- b\n---\n":                           "",
		"---\nname: kite\ndescription: " + strings.Repeat("x", 1025) + "\n---\n": "3 long-field",
		"\ufeff" + good("kite", ""):                                              "1 invalid-header",
		"---\nname: kite\ndescription: Use when: x\n---\n":                       "1 invalid-header",
		"---\nname: kite\ndescription: ' '\n---\n":                               "3 invalid-header",
		"# Kite\nFly.":                            "1 invalid-header",
		good("kite", "", "version: 3"):            "4 unknown-field",
		good("kite", "", "allowed-tools: [Read]"): "4 restricted-yaml",
		good("kite", "", "name: kite"):            "4 restricted-yaml",
		good("kite-", ""):                         "2 invalid-name",
		good("boat", ""):                          "2 name-mismatch",
	} {
		dir := Tree(t, Files{"kite/SKILL.md": file}) + "/kite"
		Equal(t, strings.TrimPrefix(brief(dir, Must(lint.Validate(dir))), "SKILL.md:"), want)
	}
	dir := t.TempDir()
	Equal(t, brief(dir, Must(lint.Validate(dir))), "SKILL.md:1 no-skill-file")
}

func TestFix(t *testing.T) {
	for file, want := range map[string]string{
		good("kite", "Go.", "odd:   [a,b] # stays"): good("kite", "Go.", "odd:   [a,b] # stays"),
		"\ufeff" + good("kite", "Go."):              good("kite", "Go."),
		"---\r\n# mine\r\nname: 007\r\ndescription: Use when: x\r\nodd:   [a,b] # stays\r\n---Go.\n": "---\r\n# mine\r\nname: \"007\"\r\ndescription: \"Use when: x\"\r\nodd:   [a,b] # stays\r\n---\r\nGo.\n",
		"Title\n\n---\nDescription: Tag #1\nv: 1\nv: {2\ndisable-model-invocation: maybe\n---\nGo.":  "---\n# Title\nname: kite\ndescription: \"Tag #1\"\nv: \"{2\"\n# v: 1\ndisable-model-invocation: true\n---\nGo.",
		"---\nname: a\ndescription: B: c # why\n# keep\npaths:\n  - **/*.go\n  - *.md\nmetadata:\n  k: a: b\n  v: 1.10\n---\n": "---\nname: a\ndescription: \"B: c\"\n# why\n# keep\n" +
			"paths:\n  - '**/*.go'\n  - '*.md'\nmetadata:\n  k: 'a: b'\n  v: \"1.10\"\n---\n",
		"---\nname: a\ndescription: \"B\nc\"\n---\n": "---\nname: a\ndescription: B c\n---\n",
		"# Kite\nFly it.": "---\nname: kite\ndescription: Fly it.\n---\n# Kite\nFly it.",
		"+++\nname = 'kite'\ndescription = 'Fly'\ntags = ['a']\n+++\nGo.": "---\ndescription: Fly\nname: kite\ntags:\n  - a\n---\nGo.",
	} {
		Equal(t, string(Must(lint.Fix([]byte(file), "kite"))), want)
	}
}

func TestFixDoesNotBuryAMisspeltKey(t *testing.T) {
	for want, file := range map[string]string{
		"description in place of descriptlon": "---\nname: kite\ndescriptlon: Flies.\n---\nRun.",
		"name in place of anme":               "---\nanme: boat\ndescription: Flies.\n---\n",
	} {
		t.Run(want, func(t *testing.T) {
			_, err := lint.Fix([]byte(file), "kite")
			Contains(t, fmt.Sprint(err), want)
			report := Must(lint.Check(t.Context(), Tree(t, Files{"kite/SKILL.md": file}), lint.Options{}))
			Contains(t, fmt.Sprint(report.Findings), want, "!--fix")
		})
	}
}

func TestValidateAdvice(t *testing.T) {
	for name, c := range map[string]struct{ file, advice string }{
		"the author's own key": {good("kite", "", "version: 3"), "Move it under metadata"},
		"a harness's key":      {good("kite", "", "disable-model-invocation: true"), "do not read it under metadata"},
		"a slip":               {good("kite", "", "licence: MIT"), "Write license."},
		"a list for text":      {good("kite", "", "compatibility:", "  - a"), "Write it on one line"},
		"no description":       {"---\nname: kite\n---\n", "Give the skill a description."},
		"Latin-1":              {good("kite", "caf\xe9"), "Save the file as UTF-8."},
		"a byte order mark":    {"\ufeff" + good("kite", ""), "Run skillctl lint --fix."},
	} {
		t.Run(name, func(t *testing.T) {
			findings := Must(lint.Validate(Tree(t, Files{"kite/SKILL.md": c.file}) + "/kite"))
			Equal(t, len(findings), 1)
			Contains(t, findings[0].Fix, c.advice)
		})
	}
}

// checkFix holds Fix to its promise: valid YAML, the same meaning, and nothing more to fix.
func checkFix(t *testing.T, data []byte) {
	parse := func(data []byte) (*skills.Skill, error) {
		s, _, err := skills.Parse(fstest.MapFS{"kite/SKILL.md": {Data: data}}, "kite")
		return s, err
	}
	before, err := parse(data)
	if err != nil {
		return
	}
	fixed, err := lint.Fix(data, "kite")
	if err != nil {
		if !strings.Contains(err.Error(), "would be made up") {
			Contains(t, err.Error(), "not UTF-8")
		}
		return
	}
	after := Must(parse(fixed))
	var strict map[string]any
	head := strings.TrimSuffix(string(fixed), after.Body)
	if err := yaml.Unmarshal([]byte(head), &strict); err != nil {
		t.Fatalf("%q became %q: %v", data, head, err)
	}
	Equal(t, []any{after.Info, after.Body, after.AllowedTools, after.Arguments, string(Must(lint.Fix(fixed, "kite")))}, []any{before.Info, before.Body, before.AllowedTools, before.Arguments, string(fixed)})
}

func FuzzFix(f *testing.F) {
	for _, s := range []string{"# T\n---\nname: a\ndescription: \"x\ny: z\nk: [1\n---b", "name: a\ndescription: > x\n y\n\nText", "---\nallowed-tools: [A(b: c\n---\nText"} {
		f.Add([]byte(s))
	}
	f.Fuzz(checkFix)
}

func TestFixCorpus(t *testing.T) {
	for _, path := range Must(filepath.Glob(Data(t, "corpus/flat") + "/*/SKILL.md")) {
		checkFix(t, Must(os.ReadFile(path)))
	}
}

func BenchmarkCheck(b *testing.B) {
	run := func(b *testing.B, dir string) {
		for b.Loop() {
			Must(lint.Check(b.Context(), dir, lint.Options{}))
		}
	}
	b.Run("1000", func(b *testing.B) { run(b, Generate(b, 1000, 8300)) })
	b.Run("real", func(b *testing.B) { run(b, Data(b, "corpus/flat")) })
}
