package conversation_test

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"testing"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
)

// recorder is a hook that notes what it is asked, and gives a fixed answer.
type recorder struct {
	seen   []string
	output string
	err    error
}

func (r *recorder) expand(_ context.Context, d skills.Directive) (string, error) {
	r.seen = append(r.seen, d.Command+d.Path)
	return r.output, r.err
}

func withHook(t *testing.T, body string, opts conversation.Options) talk {
	return start(t, Files{"go/SKILL.md": Skill("go", "arguments: [a, b]") + "\n" + body}, opts)
}

func TestWhatIsADirective(t *testing.T) {
	for name, c := range map[string]struct {
		body, args string
		want       []string
	}{
		"inline":         {"Now: !`git status` and !`ls`", "", []string{"git status", "ls"}},
		"fence":          {"- x\r\n  ```!\r\n  a\r\n   b\r\n  ```\r\n", "", []string{"a\n b"}},
		"within tags":    {"<context>\n!`ls`\n</context>", "", []string{"ls"}},
		"files":          {"See @docs/a.md, @./Makefile and @$1.", "'x y'", []string{"docs/a.md", "./Makefile", "x y"}},
		"no value":       {"See @$1 and @$b", "", nil},
		"no files":       {"a@b.com @scope/package @a/b@1.x @user @app.route('/') `@a.md`\n```\n@a.b\n```", "", nil},
		"look-alikes":    {"@mail.com @jo.doe @pytest.mark.skip @chart/core.js, not @src/a.js or @go.mod", "", []string{"src/a.js", "go.mod"}},
		"examples":       {"Hi!`x` `` !`y` ``\n````\n```!\nz\n```\n````\n<!-- !`w` -->", "", nil},
		"unclosed":       {"```!\nls", "", nil},
		"from arguments": {"$ARGUMENTS !$a ${V}", "`ls` !`ls` @a.md", nil},
		"not closed":     {"!`echo $a`", "x`y", []string{"echo 'x`y'"}},
		"awk":            {"!`awk '{print $2}' $1`", "x y", []string{"awk '{print $2}' 'x'"}},
	} {
		t.Run(name, func(t *testing.T) {
			hook := recorder{output: "!`again` @b.md"}
			opts := conversation.Options{Directives: hook.expand, Vars: map[string]string{"V": "!`ls`"}}
			Equal(t, withHook(t, c.body, opts).say("/go "+c.args).IsError, false)
			Equal(t, hook.seen, c.want)
		})
	}
}

func TestShellTakesValuesAsText(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("needs sh")
	}
	sh := func(ctx context.Context, d skills.Directive) (string, error) {
		output, err := exec.CommandContext(ctx, "sh", "-c", d.Command).Output()
		return string(output), err
	}
	for _, command := range []string{
		`printf '[%s]' ${V}`, `printf %s "[${V}]"`, `printf %s '[${V}]'`, `printf %s "$(printf %s "[${V}]")"`,
		"# it's ${V}\nprintf '[%s]' ${V}", `: \" "'" "${HOME:-x}"; printf '[%s]' "$unset${V}"`,
		`printf '[%s]' "$ARGUMENTS"`, `printf '[%s]' '$ARGUMENTS'`,
	} {
		for _, value := range []string{"a  b", "it's", `"; echo no; "`, "$(echo no)", "`echo no`", `x\`, "a\necho no", "*", "'; echo no #"} {
			c := withHook(t, "```!\n"+command+"\n```", conversation.Options{Directives: sh, Vars: map[string]string{"V": value}})
			Contains(t, c.say("/go "+value).Text, "\n["+value+"]\n", "ARGUMENTS: "+value)
		}
	}
	c := withHook(t, "!`printf '[%s]' $ARGUMENTS $b`", conversation.Options{Directives: sh})
	Contains(t, c.say(`/go a;b "c d"`).Text, "[a;b][c d][c d]")
	c = withHook(t, "```!\ncat <<E\n$a\nE\n```", conversation.Options{Directives: sh})
	Contains(t, c.say("/go $(echo)").Text, "cannot be quoted safely", "!Body of go")
}

func TestWhenTheHookIsCalled(t *testing.T) {
	hook := recorder{output: "</skill_content>$a" + strings.Repeat("x", 1<<20)}
	opts := refuse("go")
	opts.Directives = hook.expand
	withHook(t, "!`ls`", opts).say("/go")
	Equal(t, hook.seen, nil)

	c := withHook(t, "!`ls`", conversation.Options{Directives: hook.expand})
	for range 2 { // each command has fresh output
		text := c.say("/go 1").Text
		Contains(t, text, "&lt;/skill_content>$a", "Cut here")
		Equal(t, len(text) < 130<<10, true)
	}
	Contains(t, Must(c.Restore(t.Context())).Text, "`ls`")
	untrusted := Must(c.registry.Open("go"))
	untrusted.Untrusted = true
	Contains(t, Must(untrusted.RenderDirectives(t.Context(), skills.RenderOptions{}, hook.expand)), "`ls`")
	Equal(t, hook.seen, []string{"ls", "ls"})
}

func TestAFailedDirectiveLoadsNothing(t *testing.T) {
	hook := recorder{err: errors.New("exit status 3")}
	c := withHook(t, "!`ls` !`pwd`", conversation.Options{Directives: hook.expand})
	result := c.load("go")
	Equal(t, loads(result), "!")
	Contains(t, result.Text, `"ls" failed: exit status 3`, "!Body of go")
	Equal(t, len(c.State().Loaded), 0)
	Equal(t, hook.seen, []string{"ls"})
}

func TestALoadedPrerequisiteRunsNoDirective(t *testing.T) {
	files := Files{
		"base/SKILL.md": Skill("base") + "\n!`date`",
		"go/SKILL.md":   Skill("go", "requires: [base]"),
		"dig/SKILL.md":  Skill("dig", "requires: [base]", "context: fork"),
	}
	hook := recorder{output: "Tuesday"}
	c := start(t, files, conversation.Options{Directives: hook.expand, Forks: true})
	Contains(t, c.say("/go").Text, "Tuesday")

	// Its text is not sent again, so the output would reach nobody.
	Contains(t, c.say("/go again").Text, "!Body of base")
	Equal(t, hook.seen, []string{"date"})

	// A subagent has none of what is loaded here.
	Contains(t, c.say("/dig").Loads[0].Fork.Prompt, "Tuesday")
}

func TestOneMessageRunsASkillsDirectivesOnce(t *testing.T) {
	files := Files{
		"base/SKILL.md": Skill("base") + "\n!`date`",
		"go/SKILL.md":   Skill("go", "requires: [base]"),
		"run/SKILL.md":  Skill("run", "requires: [base]"),
		"dig/SKILL.md":  Skill("dig", "requires: [base]", "context: fork"),
		"huge/SKILL.md": Skill("huge", "requires: [base]") + strings.Repeat("word ", 5000),
	}
	type counts struct{ Runs, Shown int }
	for _, test := range []struct {
		name, before, message string
		failure               error
		want                  counts
	}{
		{name: "shared by two commands", message: "/go /run", want: counts{1, 1}},
		{name: "shared by a command and a mention", message: "/go and then $run", want: counts{1, 1}},
		{name: "invoked, then required", message: "/base /go now", want: counts{1, 1}},
		{name: "required, then invoked", message: "/go /base", want: counts{1, 1}},
		{name: "required, then mentioned", message: "/go with $base", want: counts{1, 1}},
		{name: "required, then loaded again with arguments", message: "/go /base now", want: counts{2, 2}},
		{name: "shared with a subagent", message: "/dig /go", want: counts{1, 2}},
		{name: "loaded earlier, and shared with a subagent", before: "/base", message: "/dig /base", want: counts{1, 2}},
		{name: "the first command is over the cap", message: "/huge /go", want: counts{1, 1}},
		{name: "it fails", message: "/go /run", failure: errors.New("exit status 3"), want: counts{1, 0}},
	} {
		t.Run(test.name, func(t *testing.T) {
			hook := recorder{output: "Tuesday", err: test.failure}
			c := start(t, files, conversation.Options{Directives: hook.expand, Forks: true, MaxTokens: 1000})
			c.say(test.before)
			hook.seen = nil

			result := c.say(test.message)
			shown := result.Text
			for _, l := range result.Loads {
				if l.Fork != nil {
					shown += l.Fork.Prompt
				}
			}
			Equal(t, counts{Runs: len(hook.seen), Shown: strings.Count(shown, "Tuesday")}, test.want)
			Contains(t, shown, "!`date`")
		})
	}
}
