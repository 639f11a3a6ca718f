package conversation_test

import (
	"testing"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
)

// kiteIs returns the settings with which Claude Code puts the skill kite in a state.
func kiteIs(state string) Files {
	return Files{".claude/settings.json": `{"skillOverrides": {"kite": "` + state + `"}}`}
}

func startAtHome(t *testing.T, files Files) talk {
	home := Tree(t, files)
	Home(t, home)
	r := Load(t, skills.User())
	return talk{conversation.New(r, conversation.Options{}), t, r, home}
}

func TestSkillThatIsOffSaysSo(t *testing.T) {
	files := kiteIs("off")
	files[".claude/skills/kite/SKILL.md"] = Skill("kite")
	c := startAtHome(t, files)
	Contains(t, c.load("kite").Text, "turned off", "!Body of kite", "!"+c.dir)
	Contains(t, c.say("/kite now").Text, "turned off", "!Body of kite", "!"+c.dir)
}

func TestNameOnlyIsAnnouncedAsListed(t *testing.T) {
	files := kiteIs("name-only")
	files[".claude/skills/yoyo/SKILL.md"] = Skill("yoyo")
	c := startAtHome(t, files)
	c.IndexPrompt()

	c.change(Files{".claude/skills/kite/SKILL.md": Skill("kite")})
	Contains(t, c.say("hello").Text, "- kite\n", "!About kite")

	c.change(Files{".claude/skills/kite/SKILL.md": Skill("kite", "when_to_use: In wind.")})
	Equal(t, c.say("hello").Text, "")

	c.change(kiteIs("on"))
	Contains(t, c.say("hello").Text, "- kite: About kite. In wind.")
}
