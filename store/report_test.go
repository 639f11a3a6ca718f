package store_test

import (
	"fmt"
	"testing"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

func TestTwoReasonsToHoldASkillBack(t *testing.T) {
	s, dir := project(t, Files{"src/tea/SKILL.md": Skill("tea") + riskyText, ".agents/skills/tea/SKILL.md": Skill("tea")})
	report, err := s.Install(t.Context(), dir+"/src", none)
	is(t, err, store.ErrRisky)
	Contains(t, report.Changes[0].Reason, store.ErrRisky.Error(), "; "+store.ErrConflict.Error())
}

func TestProgressCountsSkills(t *testing.T) {
	s, dir := project(t, Files{"src/old/SKILL.md": Skill("old"), "src/same/SKILL.md": Skill("same")})
	Must(s.Install(t.Context(), dir+"/src", none))
	Write(t, dir, Files{"src/old/more.md": "More.", "src/new/SKILL.md": Skill("new")})
	var told []string
	Must(s.Install(t.Context(), dir+"/src", store.InstallOptions{Progress: func(stage store.Stage, done, total int) {
		told = append(told, fmt.Sprintf("%s %d/%d", stage, done, total))
	}}))
	Equal(t, told, []string{"checking 1/3", "checking 2/3", "checking 3/3", "writing 1/2", "writing 2/2"})
}
