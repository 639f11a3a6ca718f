package skills_test

import (
	"slices"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

func TestAHalfWrittenManifestIsHeldForAWhile(t *testing.T) {
	const manifest = ".claude-plugin/plugin.json"
	dir := Tree(t, Files{manifest: `{"name": "toys", "skills": ["./extra"]}`, "extra/kite/SKILL.md": Skill("kite")})
	r := Load(t, skills.Plugin(dir))
	reports := func(code string) bool {
		return slices.ContainsFunc(r.Diagnostics(), func(d skills.Diagnostic) bool { return d.Code == code })
	}

	Write(t, dir, Files{manifest: `{"name": "to`})
	Equal(t, Must(r.Reload(t.Context())), skills.Change{})
	Equal(t, Names(r.List()), []string{"toys:kite"})
	Equal(t, reports(skills.CodeHeld), true)

	Eventually(t, func() string {
		Must(r.Reload(t.Context()))
		if len(r.List()) > 0 {
			return "the skill is still held"
		}
		return ""
	})
	Equal(t, reports(skills.CodeBadManifest), true)
}
