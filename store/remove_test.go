package store_test

import (
	"fmt"
	"os"
	"testing"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

func TestRemovingACopyByTheSkillsCLI(t *testing.T) {
	for name, c := range map[string]struct {
		change  Files
		gone    bool
		refusal string
	}{
		"untouched":          {},
		"edited":             {change: Files{".agents/skills/kite/SKILL.md": Skill("kite") + "Mine."}, refusal: "changed SKILL.md"},
		"its source changed": {change: Files{"src/kite/metadata.json": "[]", "src/kite/SKILL.md": Skill("kite") + "Two."}, refusal: "its source has changed too"},
		"its source is gone": {gone: true, refusal: "its source cannot be read"},
	} {
		t.Run(name, func(t *testing.T) {
			s, dir := project(t, Files{
				"src/kite/SKILL.md": Skill("kite"), "src/kite/metadata.json": "{}", "src/kite/list.md": "-> ../list.md", "src/list.md": "List",
			})
			Must(s.Install(t.Context(), dir+"/src", none))
			editEntries(t, dir, func(entries map[string]any) { delete(entries["kite"].(map[string]any), "contentDigest") })
			OK(t, os.RemoveAll(s.Dir()))
			Write(t, s.Dir(), Files{"kite/SKILL.md": Skill("kite"), "kite/list.md": "List"})
			Write(t, dir, c.change)
			if c.gone {
				OK(t, os.RemoveAll(dir+"/src"))
			}
			err := s.Remove(t.Context(), "kite", false)
			if c.refusal == "" {
				OK(t, err)
				Equal(t, len(skillFolders(s.Dir())), 0)
				return
			}
			is(t, err, store.ErrConflict)
			Contains(t, fmt.Sprint(err), c.refusal)
		})
	}
}
