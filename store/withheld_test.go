package store_test

import (
	"maps"
	"testing"

	. "github.com/skills/skills/internal/testkit"
)

func TestAWithheldFileIsNoSkill(t *testing.T) {
	secret := Skill("zqsecret")
	for name, files := range map[string]Files{
		"in a skill's hidden folder":     {"src/kite/.private/SKILL.md": secret},
		"in a skill's credential folder": {"src/kite/scripts/.ssh/SKILL.md": secret},
		"in the source's credentials":    {"src/.aws/deep/SKILL.md": secret},
		"in a plugin's hidden folder":    {"src/.claude-plugin/plugin.json": `{"name": "p"}`, "src/.notes/SKILL.md": secret},
		"behind a linked folder":         {"src/kite/.private/SKILL.md": secret, "src/door": "-> kite/.private"},
		"behind a stray link":            {"src/kite/.private/notes.md": secret, "src/kite/more/SKILL.md": "-> ../.private/notes.md"},
		"behind a link to the outside":   {"out/SKILL.md": secret, "src/kite/more/SKILL.md": "-> ../../../out/SKILL.md"},
		"twice outside":                  {"a/SKILL.md": secret, "b/SKILL.md": secret, "src/a": "-> ../a", "src/b": "-> ../b"},
	} {
		t.Run(name, func(t *testing.T) {
			all := Files{"src/kite/SKILL.md": Skill("kite"), "src/tea/SKILL.md": Skill("tea")}
			maps.Copy(all, files)
			source := Tree(t, all) + "/src"
			s, _ := project(t, nil)
			listing, err := s.List(t.Context(), source)
			Contains(t, everything(listing, err), "tea", "!zqsecret")
			for _, pick := range []string{"", "@absent"} {
				report, err := s.Install(t.Context(), source+pick, none)
				Contains(t, everything(report, err), "tea", "!zqsecret")
			}
			if _, err := s.Install(t.Context(), source+"@zqsecret", none); err == nil {
				t.Error("it is installed by name")
			}
		})
	}
}
