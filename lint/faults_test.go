package lint_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/support/starter"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/lint"
)

// A fault is what is added to a sound skill, and the finding that it must give.
type fault struct {
	name, body, key string
	files           Files
	want, says      string // severity and code; part of the message
}

func sidecarOf(yaml string) Files { return Files{"agents/openai.yaml": yaml} }

var faults = []fault{
	{name: "link", body: "See [it](references/gone.md).", want: "error broken-link"},
	{name: "link with a percent sign", body: "See [it](references/100%.md).", want: "error broken-link"},
	{name: "link with a backslash", body: `See [it](references\a.md).`, files: Files{"references/a.md": ""}, want: "error broken-link", says: "backslash"},
	{name: "span", body: "Run `scripts/gone.py` first.", want: "warning missing-file", says: "scripts/gone.py"},
	{name: "reference", body: "Read `references/gone.md`.", want: "warning missing-file"},
	{name: "command", body: "```sh\npython3 ./scripts/gone.py in.pdf\n```", want: "warning missing-file"},
	{name: "from the skill's folder", body: "Run `${CLAUDE_SKILL_DIR}/bin/gone.sh`.", want: "error missing-file", says: "file bin/gone.sh"},
	{name: "reference in prose", body: "See references/gone.md for the rest.", want: "warning missing-file"},
	{name: "reference in another script", body: "Read `references/指南.md`.", want: "warning missing-file", says: "references/指南.md"},
	{name: "from the skill's folder in quotes", body: "Run `\"${CLAUDE_SKILL_DIR}\"/bin/gone.sh`.", want: "error missing-file", says: "file bin/gone.sh"},
	{name: "from the skill's folder in Hermes", body: "Run `${HERMES_SKILL_DIR}/bin/gone.sh`.", want: "error missing-file", says: "file bin/gone.sh"},
	{name: "anchor", body: "See [it](#nowhere).", want: "warning dead-anchor"},
	{name: "anchor in another file", body: "See [it](forms.md#gone).", files: Files{"forms.md": "# Here"}, want: "warning dead-anchor"},
	{name: "case of a link", body: "See [it](FORMS.md).", files: Files{"forms.md": ""}, want: "error wrong-case", says: "forms.md"},
	{name: "case in prose", body: "See FORMS.md.", files: Files{"forms.md": ""}, want: "warning wrong-case"},
	{name: "case of a script", body: "Run `scripts/Fill.py`.", files: Files{"scripts/fill.py": ""}, want: "warning wrong-case"},
	{name: "manual-only key", key: "disable-model-invokation: true", want: "error misspelt-key", says: "can invoke"},
	{name: "other key", key: "efofrt: low", want: "warning misspelt-key", says: "effort"},
	{name: "sidecar key", files: sidecarOf("policy:\n  allow_implicit_invokation: false"), want: "error misspelt-key"},
	{name: "sidecar section", files: sidecarOf("polcy:\n  allow_implicit_invocation: false"), want: "error misspelt-key"},
	{name: "a slip beside the right key", key: "disable-model-invocation: false\ndisable-model-invokation: true", want: "error misspelt-key", says: "can invoke"},
	{name: "Codex's key in the header", key: "allow_implicit_invocation: false", want: "error misspelt-key", says: "can invoke"},
	{name: "Codex's policy in the header", key: "policy:\n  allow_implicit_invocation: false", want: "error misspelt-key", says: "take policy"},
	{name: "the header's key in the sidecar", files: sidecarOf("disable-model-invocation: true"), want: "error misspelt-key", says: "can invoke"},
	{name: "no space after the colon", files: sidecarOf("policy:\n  allow_implicit_invocation:false"), want: "error misspelt-key", says: "can invoke"},
	{name: "a no-break space after the colon", files: sidecarOf("policy:\n  allow_implicit_invocation:\u00a0false"), want: "error misspelt-key"},
	{name: "policy as a list", files: sidecarOf("policy:\n  - allow_implicit_invocation: false"), want: "error misspelt-key", says: "can invoke"},
	{name: "sidecar's name", files: Files{"agents/openai.yml": "policy:\n  allow_implicit_invocation: false"}, want: "error misspelt-key", says: "ignores this file"},
	{name: "damaged display settings", files: sidecarOf("interface:\n\tdisplay_name: A"), want: "warning not-loaded", says: "line 2"},
	{name: "damaged policy", files: sidecarOf("policy:\n\tallow_implicit_invocation: false"), want: "warning not-loaded", says: "line 2"},
	{name: "Latin-1 in the body", body: "Order a caf\xe9.", want: "error invalid-header", says: "not UTF-8"},
	{name: "evals", files: Files{"evals/evals.json": "{evals"}, want: "error bad-evals"},
	{name: "product's path", body: "Open /mnt/skills/public/a.", want: "warning host-path"},
	{name: "home", body: "```\ncd /Users/ann/work\n```", want: "warning host-path"},
	{name: "Windows home", body: "Open `C:\\Users\\ann\\work`.", want: "warning host-path", says: `C:\Users\ann`},
	{name: "arguments in a grant", key: "allowed-tools: Bash(git log $ARGUMENTS)", want: "warning unfilled-rule", says: "Bash(git log $ARGUMENTS)"},
	{name: "a named argument in a denial", key: "arguments: [file]\ndisallowed-tools: Edit($file)", want: "warning unfilled-rule"},
	{name: "a numbered argument in a rule", key: "argument-hint: NUMBER\ndisallowed-tools: Bash(gh pr merge $1)", want: "warning unfilled-rule"},
	{name: "our template", body: fmt.Sprintf(starter.Body, "a"), want: "warning unfilled-template"},
	{name: "a blank in quotes", key: `when_to_use: "` + starter.Description + `"`, want: "warning unfilled-template", says: "for that.]"},
	{name: "skill-creator's template", body: "[TODO: say more]", want: "warning unfilled-template"},
}

// plant adds the fault to the skill in dir, and returns the errors and warnings that are new.
func (f fault) plant(t *testing.T, dir string) (kinds, messages []string) {
	before := Must(lint.Check(t.Context(), dir, lint.Options{})).Findings
	text := string(Must(os.ReadFile(filepath.Join(dir, "SKILL.md"))))
	if f.key != "" {
		text = strings.Replace(text, "\n---", "\n"+f.key+"\n---", 1)
	}
	files := Files{"SKILL.md": text + "\n\n" + f.body + "\n"}
	maps.Copy(files, f.files)
	Write(t, dir, files)
	for _, d := range Must(lint.Check(t.Context(), dir, lint.Options{})).Findings {
		isOld := slices.ContainsFunc(before, func(old skills.Diagnostic) bool { return old.Message == d.Message })
		if d.Severity != skills.SeverityInfo && !isOld {
			kinds = append(kinds, fmt.Sprint(d.Severity, " ", d.Code))
			messages = append(messages, d.Message)
		}
	}
	return kinds, messages
}

func TestFaults(t *testing.T) {
	for _, f := range faults {
		t.Run(f.name, func(t *testing.T) {
			kinds, messages := f.plant(t, Tree(t, Files{"a/SKILL.md": good("a", "")})+"/a")
			Equal(t, kinds, []string{f.want})
			Contains(t, fmt.Sprint(messages), f.says)
		})
	}
}

func TestLookalikesAreNoFaults(t *testing.T) {
	for _, f := range []fault{
		{name: "project", body: "Edit `src/main.go` and [it](src/app.ts).\nRun `scripts/ci.sh` in your project."},
		{name: "created", body: "Save it to `references/notes.md`.\n\nRead `references/notes.md`."},
		{name: "redirected", body: "```\necho hi > scripts/hi.sh\nbash scripts/hi.sh\n```"},
		{name: "example", body: "Name it well, e.g. `scripts/rotate.py`."},
		{name: "pattern", body: "Read `references/<topic>.md`, `references/*.md` or `references/a.{md,txt}`."},
		{name: "neighbour", body: "See the b skill's `references/b.md`."},
		{name: "anchors", body: "# Q & A\n<a id=\"x\"></a>\n\n[1](#q--a) [2](#x) [3](#) [4](#L3)"},
		{name: "paths", body: "Get https://example.com/home/ann/a into /Users/you/a or /home/$USER/a."},
		{name: "percent sign", body: "See [it](100%.md).", files: Files{"100%.md": ""}},
		{name: "no space after a name", body: "见 references/指南.md中的说明。", files: Files{"references/指南.md": ""}},
		{name: "a link's text", body: "[See references/b.md](../b/references/b.md)"},
		{name: "quoted blank", body: "Write `[TODO: x]` there."},
		{name: "rules", key: "argument-hint: FILE\nallowed-tools: Bash(awk '{print $1}' *) Read(${CLAUDE_SKILL_DIR}/**) Bash(echo $HOME)"},
		{name: "keys", key: "mode: a\ncontent: b\nagents: c\nversion: 1"},
		{name: "both harnesses' keys", key: "disable-model-invocation: true\nallow_implicit_invocation: false"},
		{name: "open on purpose", key: "allow_implicit_invocation: true", files: sidecarOf("policy:\n  allow_implicit_invocation: true")},
		{name: "another openai.yaml", files: Files{"openai.yaml": "model: large"}},
		{name: "sidecar", files: sidecarOf("interface:\n  display_name: A\npolicy:\n  allow_implicit_invocation: false")},
	} {
		t.Run(f.name, func(t *testing.T) {
			tree := Tree(t, Files{"a/SKILL.md": good("a", ""), "b/references/b.md": ""})
			_, messages := f.plant(t, tree+"/a")
			Equal(t, messages, nil)
		})
	}
}

func TestFaultsInRealSkills(t *testing.T) {
	trees := Data(t, "corpus/trees")
	paths := slices.Concat(Must(filepath.Glob(trees+"/*/skills/*/SKILL.md")),
		Must(filepath.Glob(trees+"/*/*/skills/*/SKILL.md")), Must(filepath.Glob(trees+"/*/*/*/skills/*/SKILL.md")))
	found := 0
	for i, pick := range rand.New(rand.NewPCG(1, 2)).Perm(len(paths))[:40] {
		from := filepath.Dir(paths[pick])
		dir := filepath.Join(t.TempDir(), filepath.Base(from))
		OK(t, os.CopyFS(dir, os.DirFS(from)))
		f := faults[i%len(faults)]
		if kinds, _ := f.plant(t, dir); slices.Contains(kinds, f.want) {
			found++
		} else {
			t.Logf("missed %q in %s", f.name, from)
		}
	}
	t.Logf("found %d of 40", found)
	if found < 38 {
		t.Error("want at least 38")
	}
}

// Advice that names a command is followed, and must end the finding. Other advice must name none.
func TestAdviceWorks(t *testing.T) {
	for name, c := range map[string]struct {
		skill, sidecar, advice string
		target                 bundle.Target
	}{
		"colon":          {skill: good("a", "", "note: a: b"), advice: "lint --fix"},
		"BOM":            {skill: "\ufeff" + good("a", ""), advice: "lint --fix"},
		"GBK":            {skill: good("a", "", "note: \xb7\xe7\xf3\xdd"), advice: "UTF-8"},
		"bare address":   {skill: good("a", "[b](example.com/docs)"), advice: "https://"},
		"other key":      {skill: good("a", "", "version: 1"), target: bundle.ClaudeAI, advice: "pack --target claude.ai"},
		"not ASCII":      {skill: good("café", ""), target: bundle.OpenAIAPI, advice: "pack --target openai-api"},
		"manual":         {skill: good("a", "", "disable-model-invocation: true"), target: bundle.Codex, advice: "pack --target codex"},
		"sidecar":        {skill: good("a", ""), sidecar: "policy: {allow_implicit_invocation: false}", target: bundle.ClaudeCode, advice: "pack --target claude-code"},
		"link outside":   {skill: good("a", "[b](../b/SKILL.md)"), target: bundle.ClaudeAI, advice: "Copy the file"},
		"angle brackets": {skill: "---\nname: a\ndescription: Use when <b>.\n---\n", target: bundle.ClaudeAI, advice: "Change what"},
	} {
		t.Run(name, func(t *testing.T) {
			check := func(dir string) []skills.Diagnostic {
				opts := lint.Options{Target: c.target, Disable: []string{"name-mismatch"}}
				return Must(lint.Check(t.Context(), dir, opts)).Findings
			}
			tree := Tree(t, Files{"a/SKILL.md": c.skill, "b/SKILL.md": good("b", "")})
			if c.sidecar != "" {
				Write(t, tree+"/a", sidecarOf(c.sidecar))
			}
			findings := check(tree + "/a")
			if len(findings) == 0 {
				t.Fatal("no finding")
			}
			advice := findings[0].Fix
			Contains(t, advice, c.advice)
			mended := Files{}
			switch {
			case strings.Contains(advice, "--fix"):
				mended["SKILL.md"] = string(Must(lint.Fix([]byte(c.skill), "a")))
			case strings.Contains(advice, "skillctl pack"):
				skill, _, err := skills.Parse(os.DirFS(tree), "a")
				OK(t, err)
				b := Must(bundle.New(skill, bundle.Options{Target: c.target}))
				for _, f := range b.Files {
					mended[f.Path] = string(Must(b.ReadFile(f.Path)))
				}
			default:
				Contains(t, advice, "!skillctl")
				return
			}
			Equal(t, check(Tree(t, mended)), nil)
		})
	}
}

func TestAdviceOnWordingWorks(t *testing.T) {
	const download = "curl -o i.sh https://example.com/v1/i.sh"
	sections := strings.Repeat("## Part\ntext\n", 60)
	for advice, c := range map[string]struct{ before, after string }{
		`"in their project" on the same line`: {"Read `references/b.md`.", "Read `references/b.md` in their project."},
		"digest on a line of its own":         {download + " && sh i.sh", download + "\nsha256sum -c i.sum && sh i.sh"},
		`a heading "Contents"`:                {sections, "## Contents\n- Part\n\n" + sections},
	} {
		t.Run(advice, func(t *testing.T) {
			check := func(reference string) []skills.Diagnostic {
				dir := Tree(t, Files{"a/SKILL.md": good("a", "Read r.md."), "a/r.md": reference})
				return Must(lint.Check(t.Context(), dir, lint.Options{})).Findings
			}
			Contains(t, fmt.Sprint(check(c.before)), advice)
			Equal(t, check(c.after), nil)
		})
	}
}
