package store_test

import (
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
