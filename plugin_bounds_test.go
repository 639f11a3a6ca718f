package skills_test

import (
	"errors"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

func TestAProjectsPluginStaysOutOfItsNamesake(t *testing.T) {
	home := Tree(t, Files{
		".claude/settings.json": `{"enabledPlugins": {"toys@m": true}}`,
		".claude/plugins/installed_plugins.json": `{"version": 2, "plugins": {"toys@m": [
			{"scope": "project", "projectPath": "$DIR/mine/app", "installPath": "$DIR/cache"}]}}`,
		"cache/skills/kite/SKILL.md": Skill("kite"),
		"mine/app/.git/HEAD":         "ref: refs/heads/main\n",
		"theirs/app/.git/HEAD":       "ref: refs/heads/main\n",
	})
	Home(t, home)
	Equal(t, Names(Load(t, skills.Plugins(home+"/mine/app")).List()), []string{"toys:kite"})
	Equal(t, Names(Load(t, skills.Plugins(home+"/theirs/app")).List()), nil)
}

func TestASkillThatItsPluginDoesNotOfferIsNotServed(t *testing.T) {
	for _, file := range []string{"SKILL.md", "skill.md", "Skill.MD"} {
		t.Run(file, func(t *testing.T) {
			r := Load(t, skills.Plugin(Tree(t, Files{
				".claude-plugin/plugin.json": `{"name": "toys"}`,
				"skills/kite/SKILL.md":       Skill("kite"),
				"drafts/sling/" + file:       Skill("sling"),
				"drafts/sling/notes.md":      "Shared.",
			})))
			Equal(t, Names(r.List()), []string{"toys:kite"})
			Equal(t, string(Must(r.Read("kite", "../../drafts/sling/notes.md")).Data), "Shared.")
			if _, err := r.Read("kite", "../../drafts/sling/"+file); !errors.Is(err, skills.ErrOutside) {
				t.Errorf("Read gave the error %v, want ErrOutside", err)
			}
		})
	}
}
