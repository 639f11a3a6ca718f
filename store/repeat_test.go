package store_test

import (
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

func TestProposingTheSameChangeAgain(t *testing.T) {
	ctx := t.Context()
	t.Run("returns the pending proposal", func(t *testing.T) {
		s, _ := project(t, nil)
		first := Must(s.Propose(ctx, creation("tea")))
		again := creation("tea")
		again.Reason = "In other words."
		Equal(t, Must(s.Propose(ctx, again)), first)
		Equal(t, Must(s.Proposals(ctx)), []store.Proposal{first})
	})
	t.Run("adds its evidence", func(t *testing.T) {
		s, _ := project(t, nil)
		e := creation("tea")
		for _, id := range []string{"a", "b", "a"} {
			e.Evidence = []store.Evidence{{ID: id}}
			Must(s.Propose(ctx, e))
		}
		Equal(t, Must(s.Proposals(ctx))[0].Evidence, []store.Evidence{{ID: "a"}, {ID: "b"}})
	})
	t.Run("as an amendment that adds nothing", func(t *testing.T) {
		s, _ := project(t, Files{".agents/skills/tea/SKILL.md": Skill("tea")})
		e := addition("tea", "a.md")
		first := Must(s.Propose(ctx, e))
		e.Amends = first.ID
		Equal(t, Must(s.Propose(ctx, e)), first)
		Equal(t, Must(s.Proposals(ctx)), []store.Proposal{first})
	})
	t.Run("does not apply what waits", func(t *testing.T) {
		s, _ := project(t, nil)
		r := Load(t, skills.Dir(s.Dir()))
		answer := agent(t, s, r, store.ToolOptions{})(createTea)
		Equal(t, agent(t, s, r, store.ToolOptions{AutoApply: true})(createTea), answer)
	})
	t.Run("is a new proposal once the skill has changed", func(t *testing.T) {
		s, _ := project(t, Files{".agents/skills/tea/SKILL.md": Skill("tea")})
		Must(s.Propose(ctx, archiving("tea")))
		Write(t, s.Dir(), Files{"tea/a.md": "A"})
		Must(s.Propose(ctx, archiving("tea")))
		Equal(t, len(Must(s.Proposals(ctx))), 2)
	})
}
