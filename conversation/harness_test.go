package conversation_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
)

func TestResultHasTheFile(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\n\x00"
	c := start(t, Files{"kite/SKILL.md": Skill("kite"), "kite/plan.png": png}, conversation.Options{})
	result := c.view(`{"name": "kite", "path": "plan.png"}`)
	Equal(t, string(result.Resource.Data), png)
	Contains(t, result.Text, `path="plan.png"`, "9 bytes (image/png)", "!cannot")
}

func TestRecordLoad(t *testing.T) {
	files := Files{
		"dig/SKILL.md": Skill("dig", "context: fork", "requires: [base]"), "dig/map.md": "", "base/SKILL.md": Skill("base"),
		"ship/SKILL.md": Skill("ship", manual), "spy/SKILL.md": Skill("spy"),
		"twin/SKILL.md": Skill("ship", manual), // loses the name
	}
	approve := func(_ context.Context, l conversation.Load) error {
		if l.Skill.ID == "spy" {
			return errors.New("no spying")
		}
		return nil
	}
	for path, want := range map[string]struct {
		loads  string
		loaded int
		text   []string
	}{
		"dig/SKILL.md":  {"base()dig()", 2, []string{"Body of base", "!Body of dig", "!subagent"}},
		"dig/map.md":    {},
		"none/SKILL.md": {},
		"ship/SKILL.md": {"!", 0, []string{"only the user"}},
		"twin/SKILL.md": {"!", 0, []string{"only the user"}},
		"spy/SKILL.md":  {"!", 0, []string{"no spying"}},
	} {
		t.Run(path, func(t *testing.T) {
			c := start(t, files, conversation.Options{Forks: true, Approve: approve})
			result := Must(c.RecordLoad(t.Context(), filepath.Join(c.dir, path)))
			Equal(t, loads(result), want.loads)
			Equal(t, len(c.State().Loaded), want.loaded)
			Contains(t, result.Text, want.text...)
		})
	}
}

func TestAForkDoesNotForkItself(t *testing.T) {
	c := start(t, Files{
		"dig/SKILL.md": Skill("dig", "context: fork"), "sift/SKILL.md": Skill("sift", "context: fork"),
		"ship/SKILL.md": Skill("ship", "context: fork", manual), "ship/steps.md": "Tag it.",
	}, conversation.Options{Forks: true})
	subagent := func(result conversation.Result) talk {
		opts := conversation.Options{Forks: true, InFork: result.Loads[0].Fork}
		return talk{conversation.New(c.registry, opts), t, c.registry, c.dir}
	}
	digging := subagent(c.load("dig"))
	Contains(t, digging.load("dig").Text, "Body of dig", "!subagent")
	sifting := subagent(digging.load("sift"))
	Contains(t, sifting.load("dig").Text, "Body of dig", "!subagent")

	const steps = `{"name": "ship", "path": "steps.md"}`
	Contains(t, subagent(c.say("/ship")).view(steps).Text, "Tag it.")
	Contains(t, digging.view(steps).Text, "only the user")
}

func TestTwoToolsOfOneName(t *testing.T) {
	for name, own := range map[string][]conversation.Tool{
		"skill_view": {{Name: "skill_view"}, {Name: "other"}},
		"twin":       {{Name: "twin"}, {Name: "twin"}},
	} {
		t.Run(name, func(t *testing.T) {
			c := start(t, nil, conversation.Options{Tools: own})
			Equal(t, len(c.Tools()), 3)
			_, err := c.Call(t.Context(), "skills_list", nil)
			Contains(t, fmt.Sprint(err), "two tools", name)
			_, err = c.UserTurn(t.Context(), "Hello.")
			Contains(t, fmt.Sprint(err), "two tools", name)
		})
	}
}

func TestRecordLoadExpandsOnlyWhatTheModelGets(t *testing.T) {
	var expanded int
	hook := func(context.Context, skills.Directive) (string, error) {
		expanded++
		return "sunny", nil
	}
	c := start(t, Files{
		"dig/SKILL.md":  Skill("dig", "requires: [base]") + "\n!`dig`",
		"base/SKILL.md": Skill("base") + "\n!`weather`",
	}, conversation.Options{Directives: hook})
	result := Must(c.RecordLoad(t.Context(), filepath.Join(c.dir, "dig/SKILL.md")))
	Contains(t, result.Text, "sunny")
	Equal(t, expanded, 1)
}
