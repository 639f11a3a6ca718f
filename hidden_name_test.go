package skills_test

import (
	"errors"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

func TestAHiddenSkillsNameLeadsToNoOther(t *testing.T) {
	for title, other := range map[string]Files{
		"another letter case": {"other/SKILL.md": Skill("Brew-Tea")},
		"another separator":   {"other/SKILL.md": Skill("brew_tea")},
		"a folder's name":     {"brew-tea/SKILL.md": Skill("steep")},
	} {
		t.Run(title, func(t *testing.T) {
			others := skills.Dir(Tree(t, other))
			Must(Load(t, others).Lookup("brew-tea")) // by itself, the other skill answers to the name

			hidden := skills.Dir(Tree(t, Files{"brew-tea/SKILL.md": Skill("brew-tea")}))
			view := Load(t, hidden, others).Filter(func(info skills.Info) bool { return info.Name != "brew-tea" })
			if info, err := view.Lookup("brew-tea"); !errors.Is(err, skills.ErrNotFound) {
				t.Errorf("Lookup gave %q and the error %v, want ErrNotFound", info.Name, err)
			}
			if _, err := view.Open("brew-tea"); !errors.Is(err, skills.ErrNotFound) {
				t.Errorf("Open gave the error %v, want ErrNotFound", err)
			}
		})
	}
}
