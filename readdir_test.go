package skills_test

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

func TestSkillReadDir(t *testing.T) {
	r, _ := Registry(t, Files{
		"kite/SKILL.md": Skill("kite"), "kite/parts/wind.md": "North.", "kite/parts/.env": "KEY=1", "kite/parts/dead": "-> gone",
		"kite/out": "-> ../private", "private/plans.md": "Mine.",
	})
	s := Must(r.Open("kite"))
	entries, omitted, err := s.ReadDir("parts")
	OK(t, err)
	Equal(t, len(entries), 1)
	Equal(t, entries[0].Name(), "wind.md")
	Equal(t, omitted, []skills.Omission{
		{Path: "parts/.env", Reason: "it is withheld, or leads outside the skill"},
		{Path: "parts/dead", Reason: "it is a link that leads nowhere", Broken: true},
	})

	_, _, err = s.ReadDir("out")
	Equal(t, errors.Is(err, fs.ErrNotExist), true)
}
