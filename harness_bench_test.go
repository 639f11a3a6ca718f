package skills_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

// BenchmarkStandardRoots loads 100 skills from the folders of seven harnesses. Each
// has a settings file with one switch and 30 other settings.
func BenchmarkStandardRoots(b *testing.B) {
	others := func(format string) string {
		var s strings.Builder
		for i := range 30 {
			fmt.Fprintf(&s, format+"\n", i)
		}
		return s.String()
	}
	inJSON := "{" + others(`"setting%d": "some value of it",`)
	files := Files{
		"app/.git/HEAD":                  "",
		".claude/settings.json":          inJSON + `"skillOverrides": {"s0": "off"}}`,
		".codex/config.toml":             others(`setting%d = "some value of it"`) + "[[skills.config]]\npath = '$DIR/.codex/skills/s1/SKILL.md'\nenabled = false\n",
		".pi/agent/settings.json":        inJSON + `"skills": ["-skills/s2"]}`,
		".hermes/config.yaml":            others(`setting%d: some value of it`) + "skills:\n  disabled: [s3]\n",
		".openclaw/openclaw.json":        inJSON + `skills: {entries: {s4: {enabled: false}}}}`,
		".gemini/settings.json":          inJSON + `"skills": {"disabled": ["s5"]}}`,
		".config/opencode/opencode.json": inJSON + `"permission": {"skill": {"s6": "deny"}}}`,
	}
	folders := []string{".claude", ".codex", ".pi/agent", ".hermes", ".openclaw", ".gemini", ".config/opencode"}
	for i := range 100 {
		name := fmt.Sprint("s", i)
		files[folders[i%len(folders)]+"/skills/"+name+"/SKILL.md"] = Skill(name)
	}
	home := Tree(b, files)
	Home(b, home)
	var r *skills.Registry
	for b.Loop() {
		r = Load(b, skills.StandardRoots(home+"/app")...)
	}
	b.ReportMetric(float64(len(r.List())), "skills")
}
