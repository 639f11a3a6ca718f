package lint_test

import (
	"testing"

	. "github.com/skills/skills/internal/testkit"
)

func TestPluginFilesAreScannedOnce(t *testing.T) {
	const manifest, plugin = ".claude-plugin/plugin.json", `{"name": "kit"}`
	a, b := good("a", ""), good("b", "")
	for name, c := range map[string]struct {
		files Files
		want  string
	}{
		"shared by two skills": {
			Files{manifest: plugin, "skills/a/SKILL.md": a, "skills/b/SKILL.md": b, "lib/run": download, "skills/notes.md": token, "again": "-> lib/run"},
			"lib/run:1 download-and-run; skills/notes.md:1 secret",
		},
		"withheld": {
			Files{manifest: plugin, "skills/a/SKILL.md": a, ".github/ci.yml": download, "lib/.env": token + "\n" + download, "link": "-> lib/.env"}, "",
		},
		"a marketplace with a plugin inside another": {
			Files{
				".claude-plugin/marketplace.json": `{"plugins": [{"name": "all", "source": "./"}, {"name": "kit", "source": "./kit"}]}`,
				"skills/a/SKILL.md":               a, "kit/skills/b/SKILL.md": b, "kit/run": download, "top": token,
			},
			"kit/run:1 download-and-run; top:1 secret",
		},
		"outside a marketplace's plugins": {
			Files{
				".claude-plugin/marketplace.json": `{"plugins": [{"name": "kit", "source": "./kit"}]}`,
				"kit/skills/b/SKILL.md":           b, "kit/run": download, "top": token,
			},
			"kit/run:1 download-and-run",
		},
		"a skill that does not load": {Files{manifest: plugin, "skills/a/SKILL.md": "", "skills/a/run": download}, "skills/a/run:1 download-and-run"},
		"no plugin":                  {Files{"skills/a/SKILL.md": a, "lib/run": download}, ""},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, risks(t, Tree(t, c.files)), c.want) })
	}
}
