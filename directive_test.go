package skills_test

import (
	"context"
	"strings"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

// commandsOf returns the commands that a body's directives are given as.
func commandsOf(t *testing.T, body string, opts skills.RenderOptions) (commands []string, err error) {
	r, _ := Registry(t, Files{"kite/SKILL.md": Skill("kite") + body})
	_, err = Must(r.Open("kite")).RenderDirectives(t.Context(), opts, func(_ context.Context, d skills.Directive) (string, error) {
		commands = append(commands, d.Command)
		return "", nil
	})
	return commands, err
}

func fenced(command string) string { return "\n```!\n" + command + "\n```\n" }

func TestDirectiveValuesAreQuoted(t *testing.T) {
	for title, c := range map[string]struct{ command, want string }{
		"one left to the shell":  {`echo \${WHO} ${WHO}`, `echo ${WHO} 'a b'`},
		"a comment after a join": {"echo \\\n# it's\necho ${WHO}", "echo \\\n# it's\necho 'a b'"},
		"a here-string":          {"cat <<< ${WHO}", "cat <<< 'a b'"},
	} {
		t.Run(title, func(t *testing.T) {
			got, err := commandsOf(t, fenced(c.command), skills.RenderOptions{Vars: map[string]string{"WHO": "a b"}})
			OK(t, err)
			Equal(t, got, []string{c.want})
		})
	}
}

func TestNoDirectiveRunsIfOneIsRefused(t *testing.T) {
	for title, c := range map[string]struct{ body, value, want string }{
		"backticks":  {fenced("echo `echo ${WHO}`"), "a b", "cannot be quoted safely"},
		"arithmetic": {fenced("echo $((${WHO}))"), "a[$(date)]", "cannot be quoted safely"},
		"a NUL":      {fenced("echo ${WHO}"), "a\x00b", "NUL"},
		"too long":   {fenced(strings.Repeat("echo ${WHO};", 5)), strings.Repeat("a", 1<<20), "longer than 4 MiB"},
		"too many":   {strings.Repeat("!`date`\n", 100), "", "101 directives, and the limit is 100"},
	} {
		t.Run(title, func(t *testing.T) {
			ran, err := commandsOf(t, "!`date`\n"+c.body, skills.RenderOptions{Vars: map[string]string{"WHO": c.value}})
			if err == nil {
				t.Fatalf("nothing was refused, and %d commands ran", len(ran))
			}
			Contains(t, err.Error(), c.want)
			Equal(t, ran, nil)
		})
	}
}
