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

func TestProposingWhatWasRejected(t *testing.T) {
	ctx := t.Context()
	t.Run("shows in the review", func(t *testing.T) {
		s, _ := project(t, Files{".agents/skills/tea/SKILL.md": Skill("tea")})
		edits := []store.Edit{addition("tea", "a.md"), addition("tea", "b.md"), archiving("tea")}
		for _, e := range append(edits, creation("kite")) {
			OK(t, s.Reject(ctx, Must(s.Propose(ctx, e)).ID))
		}
		rejections := Must(s.Rejections(ctx))
		for again, e := range edits {
			var want []store.EarlierRejection
			for i := range edits {
				want = append(want, store.EarlierRejection{Rejection: rejections[i], SameContent: i == again})
			}
			Equal(t, Must(s.Review(ctx, Must(s.Propose(ctx, e)).ID)).Rejections, want)
		}
	})
	for name, test := range map[string]struct{ rejected, next, want string }{
		"waits under AutoApply":       {patchTea("4"), patchTea("4"), "Proposed as"},
		"waits as an archive too":     {archiveTea, archiveTea, "Proposed as"},
		"holds up no other change":    {patchTea("4"), patchTea("5"), "Done."},
		"holds up no archive by that": {patchTea("4"), archiveTea, "Done."},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := project(t, nil)
			r := Load(t, skills.Dir(s.Dir()))
			unreviewed := agent(t, s, r, store.ToolOptions{AutoApply: true})
			unreviewed(createTea)
			agent(t, s, r, store.ToolOptions{})(test.rejected)
			OK(t, s.Reject(ctx, Must(s.Proposals(ctx))[0].ID))
			Contains(t, unreviewed(test.next), test.want)
		})
	}
}

const archiveTea = `"action": "archive", "name": "tea"`

func patchTea(minutes string) string {
	return `"action": "patch", "name": "tea", "old_string": "3", "new_string": "` + minutes + `"`
}
