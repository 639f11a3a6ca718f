package store_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

func TestToolPassesFaultsOn(t *testing.T) {
	fsys := NewFlaky(Files{"kite/SKILL.md": Skill("kite")})
	tool := Must(store.Open(Tree(t, nil), store.Options{})).Tool(store.ToolOptions{})
	c := conversation.New(Load(t, skills.FS(fsys)), conversation.Options{Tools: []conversation.Tool{tool}})
	fsys.Refuse("")
	args := `{"action": "create", "name": "kite", "reason": "It worked.", "description": "Flies.", "content": "Run."}`
	result, err := c.Call(t.Context(), "skill_manage", json.RawMessage(args))
	if !errors.Is(err, skills.ErrUnavailable) {
		t.Errorf("got %q and the error %v", result.Text, err)
	}
}

func TestRefusalsTellNothingThatIsKeptBack(t *testing.T) {
	dir := Tree(t, Files{"kite/SKILL.md": Skill("kite"), "kite/conf/id_rsa": "Key.", "hidden/SKILL.md": Skill("hidden")})
	s := Must(store.Open(dir, store.Options{}))
	view := Load(t, skills.Dir(dir)).Filter(func(info skills.Info) bool { return info.Name == "kite" })
	c := conversation.New(view, conversation.Options{Tools: []conversation.Tool{s.Tool(store.ToolOptions{})}})
	write := func(name, more string) string {
		args := `{"action": "write_file", "path": "conf", "content": "", "reason": "R.", "name": "` + name + `"` + more + `}`
		return strings.ReplaceAll(Must(c.Call(t.Context(), "skill_manage", []byte(args))).Text, name, "NAME")
	}
	Contains(t, write("kite", ""), "clashes", "!id_rsa")
	for _, more := range []string{"", `, "proposal": "abcdefgh"`} {
		Equal(t, write("hidden", more), write("absent", more))
	}
}

func TestCreatingTellsNothingOfAHiddenSkill(t *testing.T) {
	for name, hidden := range map[string]Files{
		"a skill":            {".agents/skills/tea/SKILL.md": Skill("tea")},
		"another spelling":   {".agents/skills/Tea/SKILL.md": Skill("tea")},
		"a category":         {".agents/skills/tea/green/SKILL.md": Skill("green")},
		"a link":             {".agents/skills/tea": "-> ../../mine", "mine/SKILL.md": Skill("tea")},
		"an entry, unfilled": {"skills-lock.json": `{"version": 1, "skills": {"tea": {"source": "a/b", "sourceType": "github"}}}`},
	} {
		t.Run(name, func(t *testing.T) {
			// talk creates the skill and adds to it, and returns the answers without their IDs.
			talk := func(s *store.Store) (answers []string, last store.Proposal) {
				view := Load(t, skills.Dir(s.Dir())).Filter(func(skills.Info) bool { return false })
				manage := agent(t, s, view, store.ToolOptions{})
				say := func(args string) {
					answer := manage(args)
					Contains(t, answer, "Proposed")
					for _, last = range Must(s.Proposals(t.Context())) {
						answer = strings.ReplaceAll(answer, last.ID, "ID")
					}
					answers = append(answers, answer)
				}
				say(createTea)
				say(`"action": "write_file", "name": "tea", "path": "a.md", "content": "A", "proposal": "` + last.ID + `"`)
				return answers, last
			}
			empty, _ := project(t, nil)
			want, _ := talk(empty)
			s, _ := project(t, hidden)
			got, p := talk(s)
			Equal(t, got, want)

			Equal(t, p.Stale, true)
			Contains(t, p.Caution, "its author cannot see")
			Equal(t, second(s.Approve(t.Context(), p.ID, true)) != nil, true)
			OK(t, s.Reject(t.Context(), p.ID))
		})
	}
}

func TestACreationNeverReplacesAHiddenSkill(t *testing.T) {
	s, _ := project(t, nil)
	approve(t, s, creation("tea"))
	before := snapshot(s.Dir() + "/tea")
	view := Load(t, skills.Dir(s.Dir())).Filter(func(skills.Info) bool { return false })
	Contains(t, agent(t, s, view, store.ToolOptions{AutoApply: true})(createTea), "Proposed")
	id := Must(s.Proposals(t.Context()))[0].ID
	is(t, second(s.Approve(t.Context(), id, true)), store.ErrStale)
	Equal(t, snapshot(s.Dir()+"/tea"), before)

	OK(t, s.Remove(t.Context(), "tea", true))
	Must(s.Approve(t.Context(), id, false))
}
