package skills_test

import (
	"os"
	"strings"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

// A search compares a skill with what it last indexed, which may be many reloads ago.
func TestSearchSeesASkillThatCameBackChanged(t *testing.T) {
	const removed = ""
	short := Skill("a")
	long := short + strings.Repeat("Filler text.\n", 1000)
	cases := map[string]struct{ before, after []string }{
		"beyond what discovery reads": {
			before: []string{long + "mango"},
			after:  []string{removed, long + "lemon"},
		},
		"by as many edits as before": {
			before: []string{short + "apple", short + "mango"},
			after:  []string{removed, short + "apple", short + "lemon"},
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			r, dir := Registry(t, at(nil, "other"))
			goThrough := func(states []string) {
				for _, content := range states {
					OK(t, os.RemoveAll(dir+"/a"))
					if content != removed {
						Write(t, dir, Files{"a/SKILL.md": content})
					}
					Must(r.Reload(t.Context()))
				}
			}
			goThrough(c.before)
			Equal(t, found(r.Search("mango", 5)), []string{"a"})
			goThrough(c.after)
			Equal(t, found(r.Search("lemon", 5)), []string{"a"})
			Equal(t, found(r.Search("mango", 5)), nil)
		})
	}
}

func TestSearchKeepsASkillThatWasManualOnlyBetweenReloads(t *testing.T) {
	dir := Tree(t, Files{"a/SKILL.md": Skill("a") + "mango"})
	r := Load(t, skills.FS(os.DirFS(dir)))
	Write(t, dir, Files{"a/agents/openai.yaml": "policy: {allow_implicit_invocation: false}"})
	r.Search("mango", 5)
	OK(t, os.RemoveAll(dir+"/a/agents"))
	Must(r.Reload(t.Context()))
	Equal(t, found(r.Search("mango", 5)), []string{"a"})
}
