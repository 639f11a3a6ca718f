package skills_test

import (
	"testing"

	. "github.com/skills/skills/internal/testkit"
)

func TestSkillStamp(t *testing.T) {
	r, dir := Registry(t, Files{"kite/SKILL.md": Skill("kite"), "kite/parts/wind.md": "North."})
	settled := func() (stamp uint64) {
		Eventually(t, func() string {
			var ok bool
			if stamp, ok = r.SkillStamp(t.Context(), "kite"); !ok {
				return "the files are too fresh"
			}
			return ""
		})
		return stamp
	}
	seen := map[uint64]bool{settled(): true}
	for _, edit := range []Files{{"kite/parts/wind.md": "South."}, {"kite/SKILL.md": Skill("kite") + "More."}} {
		Write(t, dir, edit)
		stamp := settled()
		Equal(t, seen[stamp], false)
		seen[stamp] = true
		opened, _ := Must(r.Open("kite")).Stamp()
		Equal(t, stamp, opened)
	}
	_, ok := r.SkillStamp(t.Context(), "boat")
	Equal(t, ok, false)
}
