package conversation_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
)

var monorepo = Files{
	"repo/.git/HEAD":                                      "",
	"repo/.agents/skills/top/SKILL.md":                    Skill("top"),
	"repo/web/.claude/skills/web/SKILL.md":                Skill("web"),
	"repo/web/ui/.mine/skills/ui/SKILL.md":                Skill("ui"),
	"repo/api/.agents/skills/api/SKILL.md":                Skill("api"),
	"repo/web/node_modules/x/.agents/skills/npm/SKILL.md": Skill("npm"),
	"repo/vendor/x/.agents/skills/vendored/SKILL.md":      Skill("vendored"),
	"outside/.agents/skills/outside/SKILL.md":             Skill("outside"),
	"repo/linked/.agents/README.md":                       "",
}

// checkout returns a conversation in a new copy of the monorepo.
func checkout(t *testing.T, state conversation.State) talk {
	dir := filepath.Join(Tree(t, monorepo), "repo")
	WriteLinksIfAble(t, dir, Files{"exit": "-> ../outside", "linked/.agents/skills": "-> ../../../outside/.agents/skills"})
	r := Load(t, skills.Project(dir, ".mine/skills").As("work", "repo"))
	return talk{conversation.New(r, conversation.Options{State: state}), t, r, dir}
}

func TestNestedSkillsAppear(t *testing.T) {
	for file, want := range map[string][]string{
		"main.go":                 {"top"},
		"web/new/page.ts":         {"top", "web"},
		"web/ui/button.ts":        {"top", "ui", "web"},
		"web/../api/main.go":      {"api", "top"},
		"web/node_modules/x/a.js": {"top", "web"},
		"vendor/x/a.go":           {"top"},
		"../outside/a.go":         {"top"},
		"exit/a.go":               {"top"},
		"linked/a.go":             {"top"},
	} {
		t.Run(file, func(t *testing.T) {
			relative := checkout(t, conversation.State{})
			relative.FilesUsed(file)
			Equal(t, Names(relative.Registry().List()), want)

			absolute := checkout(t, conversation.State{})
			absolute.FilesUsed(filepath.Join(absolute.dir, file))
			Equal(t, Names(absolute.Registry().List()), want)
			Equal(t, Names(absolute.registry.List()), []string{"top"})
		})
	}
}

func TestNestedSkillsAreAnnouncedAndFollowEdits(t *testing.T) {
	c := checkout(t, conversation.State{})
	Contains(t, c.FilesUsed("web/a.ts").Text, "- web: About web.", "!- top")
	Equal(t, c.FilesUsed("web/b.ts").Text, "")
	Equal(t, c.say("Go on.").Text, "")
	Write(t, c.dir, Files{"web/.claude/skills/css/SKILL.md": Skill("css")})
	Contains(t, c.say("/css").Text, "- css: About css.", "Body of css")
}

func TestNestedSkillsSurviveOnAnotherReplica(t *testing.T) {
	first := checkout(t, conversation.State{})
	first.FilesUsed(filepath.Join(first.dir, "web/a.ts"))
	first.load("web")
	Must(first.Restore(t.Context()))
	var state conversation.State
	OK(t, json.Unmarshal(Must(json.Marshal(first.State())), &state))
	state.Nested = append(state.Nested, "../outside", "exit", "vendor/x", ".", "", filepath.Join(first.dir, "api"))

	second := checkout(t, state)
	Equal(t, Names(second.Registry().List()), []string{"top", "web"})
	Equal(t, second.say("Go on.").Text, "")
	Contains(t, Must(second.Restore(t.Context())).Text, "Body of web", "!"+first.dir)
}

func TestNestedSkillsObeyTheFilter(t *testing.T) {
	c := checkout(t, conversation.State{})
	view := c.registry.Filter(func(info skills.Info) bool { return info.Scope == "work" && info.Name != "web" })
	c.Conversation = conversation.New(view, conversation.Options{})
	Contains(t, c.FilesUsed("web/ui/a.ts").Text, "- ui:", "!- web")
	Equal(t, loads(c.load("web")), "!")
}

func TestNestedFoldersAreBounded(t *testing.T) {
	c := checkout(t, conversation.State{})
	for i := range 34 {
		name := fmt.Sprint("p", i)
		Write(t, c.dir, Files{name + "/.agents/skills/s/SKILL.md": Skill(name)})
		c.FilesUsed(name + "/a.go")
	}
	Equal(t, len(c.State().Nested), 32)
	Equal(t, loads(c.load("p0")), "!")
	Equal(t, loads(c.load("p33")), "p33()")
}

func TestModelSearchSeesNestedSkills(t *testing.T) {
	for name, c := range map[string]struct {
		view func(*skills.Registry) *skills.Registry
		want string
	}{
		"of the conversation's registry": {func(r *skills.Registry) *skills.Registry { return r }, "- web:"},
		"of another view":                {func(r *skills.Registry) *skills.Registry { return r.Snapshot() }, "!- web:"},
	} {
		t.Run(name, func(t *testing.T) {
			r := checkout(t, conversation.State{}).registry
			model := &scriptedModel{answers: []string{"web", "web"}}
			talk := conversation.New(r, conversation.Options{Search: conversation.ModelSearch(c.view(r), model.ask)})
			talk.FilesUsed("web/a.ts")
			Contains(t, Must(talk.Call(t.Context(), conversation.ListTool, json.RawMessage(`{"query": "web"}`))).Text, c.want)
		})
	}
}
