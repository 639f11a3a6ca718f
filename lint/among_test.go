package lint_test

import (
	"os"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/lint"
)

func TestAmong(t *testing.T) {
	described := func(name, description string) string {
		return "---\nname: " + name + "\ndescription: " + description + "\n---\nBody.\n"
	}
	neighbours, _ := Registry(t, Files{
		"discord/SKILL.md": described("discord", "Sends messages, pictures and polls to Discord channels."),
		"brew/SKILL.md":    described("brew", "Brews."),
		"manual/SKILL.md":  described("manual", "Drains.\ndisable-model-invocation: true"),
	})
	for name, test := range map[string]struct {
		source string
		want   []string
	}{
		"unlike any":            {described("kite", "Flies kites over windy beaches."), nil},
		"nearly the same":       {described("chat", "Sends messages, pictures and files to Discord channels."), []string{"competing-descriptions"}},
		"a subject of its own":  {described("telegram", "Sends messages, pictures and polls to Telegram channels."), nil},
		"short and the same":    {described("tea", "brews."), []string{"competing-descriptions"}},
		"twin of a manual one":  {described("sink", "Drains."), nil},
		"a name that is taken":  {described("brew", "Ferments."), []string{"duplicate-name"}},
		"needs a neighbour":     {Skill("tea", "requires: [brew]"), nil},
		"needs what nobody has": {Skill("tea", "requires: [boil]"), []string{"missing-prerequisite"}},
	} {
		t.Run(name, func(t *testing.T) {
			newcomer, _, err := skills.Parse(os.DirFS(Tree(t, Files{"new/SKILL.md": test.source})), "new")
			OK(t, err)
			var codes []string
			for _, d := range lint.Among(newcomer, neighbours) {
				codes = append(codes, d.Code)
			}
			Equal(t, codes, test.want)
		})
	}
}
