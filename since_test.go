package skills_test

import (
	"os"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

func TestSince(t *testing.T) {
	r, dir := Registry(t, Files{"boat/SKILL.md": Skill("boat"), "kite/SKILL.md": Skill("kite"), "tea/SKILL.md": Skill("tea")})
	before := r.Snapshot()
	Equal(t, r.Since(before).Empty(), true)

	Write(t, dir, Files{"kite/SKILL.md": Skill("kite") + "More."})
	Must(r.Reload(t.Context()))
	Write(t, dir, Files{"new/SKILL.md": Skill("new")})
	OK(t, os.RemoveAll(dir+"/tea"))
	Must(r.Reload(t.Context()))
	change := r.Since(before)
	Equal(t, Names(change.Added), []string{"new"})
	Equal(t, Names(change.Updated), []string{"kite"})
	Equal(t, Names(change.Removed), []string{"tea"})

	change = Load(t, skills.Dir(dir)).Since(before)
	Equal(t, Names(change.Added), []string{"boat", "kite", "new"})
	Equal(t, Names(change.Removed), []string{"boat", "kite", "tea"})
}
