package conversation_test

import (
	"testing"

	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
)

func TestNamesInMidMessage(t *testing.T) {
	files := Files{
		"ship/SKILL.md": Skill("ship", manual), "tea/SKILL.md": Skill("tea", "allowed-tools: Bash"),
		"help/SKILL.md": Skill("help"), "天气/SKILL.md": Skill("天气"),
	}
	for message, want := range map[string]string{
		"do it /skill:ship":               "ship()",
		"now /skill:ship to prod\nthanks": "ship(to prod)",
		"now /skill:ship ./dist":          "ship(./dist)",
		"$tea = 1, so /skill:tea.":        "tea()",
		"请用/skill:ship发布":                 "ship(发布)",
		"/ship发布":                         "ship(发布)",
		"$ship发布":                         "ship(发布)",
		"try /skill:nope":                 "!",
		"use /tea, please":                "tea()",
		"请用$tea泡茶":                        "tea()",
		"请用$天气查一下":                        "天气()",
		"用/tea和/天气吧":                      "tea()天气()",
		"これは/teaで":                        "tea()",
		"see /ship":                       "",
		"see /help":                       "",
		"see $teapot /teapot /teaé":       "",
		"see /tea/notes.md /tea.md ./tea": "",
		"see /usr/文档/tea /tea文档/a.md":     "",
		"see https://x.test/skill:ship":   "",
		"see [it](/tea) </tea> or/tea":    "",
		"see `/tea` and `x /skill:ship`":  "",
	} {
		t.Run(message, func(t *testing.T) {
			c := start(t, files, conversation.Options{Commands: []string{"help"}})
			result := c.say(message)
			Equal(t, loads(result), want)
			for _, l := range result.Loads {
				Equal(t, len(l.Skill.AllowedTools) > 0, l.ByUser && l.Skill.Name == "tea")
			}
		})
	}
}

func TestRestoreSaysThatValuesWereGiven(t *testing.T) {
	c := start(t, Files{"fix/SKILL.md": Skill("fix", "arguments: [issue, branch]") + "Fix $0 of $ARGUMENTS. Push only to $branch."}, conversation.Options{})
	c.say("/fix 42 dev")
	for range 2 {
		Contains(t, Must(c.Restore(t.Context())).Text, "[argument 1, given earlier]", "[the arguments given earlier]", "to [the branch given earlier]", "!$")
	}
	Contains(t, c.say("/fix 42 dev").Text, "Push only to dev")
}
