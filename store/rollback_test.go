package store_test

import (
	"os"
	"testing"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

func TestRollbackPassesOverAnUpdateThatChangedNoFile(t *testing.T) {
	u := newUpstream(t)
	s := Must(store.Open(t.TempDir(), store.Options{}))
	u.commit(Files{"kite/SKILL.md": Skill("kite") + "First."})
	Must(s.Install(t.Context(), u.url(), none))
	for _, files := range []Files{{"kite/SKILL.md": Skill("kite") + "Second."}, {"README.md": "Of no skill."}} {
		u.commit(files)
		Must(s.Update(t.Context(), nil, none))
	}
	Equal(t, story(t, s, "kite"), []string{"1 source install", "2 source update", "3 source update of the lock file only: the files are the same"})
	Must(s.Rollback(t.Context(), "kite", 0))
	Contains(t, string(Must(os.ReadFile(s.Dir()+"/kite/SKILL.md"))), "First.")
}
