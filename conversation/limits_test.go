package conversation_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
)

// numbered returns n skills with the same header lines, and their names in order.
func numbered(n int, header ...string) (files Files, names []string) {
	files = Files{}
	for i := range n {
		name := fmt.Sprintf("step-%02d", i)
		files[name+"/SKILL.md"] = Skill(name, header...)
		names = append(names, name)
	}
	return files, names
}

func TestALoadBringsInAtMost32Prerequisites(t *testing.T) {
	files, names := numbered(33)
	files["trip/SKILL.md"] = Skill("trip", "requires: {skills: ["+strings.Join(names, ", ")+"]}")
	result := start(t, files, conversation.Options{}).load("trip")
	Equal(t, loads(result), strings.Join(names[:32], "()")+"()trip()")
	Contains(t, result.Text, "step-32 is among those left out")
}

func TestAMessageMentionsAtMost16Skills(t *testing.T) {
	files, names := numbered(17)
	result := start(t, files, conversation.Options{}).say("use $" + strings.Join(names, " and $"))
	Equal(t, loads(result), strings.Join(names[:16], "()")+"()")
}

func TestAnAnnouncementCountsWhatItLeavesOut(t *testing.T) {
	c := start(t, nil, conversation.Options{})
	files, _ := numbered(23)
	c.change(files)
	Contains(t, c.say("Hello.").Text, "step-19", "!step-20", "and 3 more")
	Equal(t, c.say("Hello.").Text, "")
}

func TestFilesSuggestAtMost16SkillsAtOnce(t *testing.T) {
	files, _ := numbered(17, "paths: [docs/]")
	c := start(t, files, conversation.Options{})
	Contains(t, c.FilesUsed("docs/a/b.md").Text, "step-15", "!step-16")
	Contains(t, c.FilesUsed("docs/a/b.md").Text, "!step-15", "step-16")
}

func TestAGlobMayHaveSixAlternations(t *testing.T) {
	glob := func(n int) string { return `paths: ["` + strings.Repeat("{a,b}", n) + `*"]` }
	c := start(t, Files{"six/SKILL.md": Skill("six", glob(6)), "seven/SKILL.md": Skill("seven", glob(7))}, conversation.Options{})
	Contains(t, c.FilesUsed("aaaaaaa.go").Text, "six", "!seven")
}
