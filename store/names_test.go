package store_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

// approve proposes an edit as the agent "scribe", and approves it.
func approve(t *testing.T, s *store.Store, e store.Edit) store.Version {
	t.Helper()
	e.Author = "scribe"
	return Must(s.Approve(t.Context(), Must(s.Propose(t.Context(), e)).ID, false))
}

func creation(name string) store.Edit {
	return store.Edit{Action: store.Create, Name: name, Reason: "It recurs.", Description: "About " + name + ". Use when asked.", Content: "Body.\n"}
}

func addition(name, path string) store.Edit {
	return store.Edit{Action: store.WriteFile, Name: name, Reason: "Adds " + path, Path: path, Content: "One.\nTwo.\n"}
}

func archiving(name string) store.Edit {
	return store.Edit{Action: store.Archive, Name: name, Reason: "Unused."}
}

func infoAt(s *store.Store, name string) skills.Info {
	return skills.Info{Dir: filepath.Join(s.Dir(), name)}
}

func provenance(t *testing.T, s *store.Store, name string) store.Provenance {
	t.Helper()
	return Must(s.Provenance(t.Context(), infoAt(s, name)))
}

func garden(t *testing.T) (*store.Store, string) {
	return project(t, Files{
		".agents/skills/garden/water/SKILL.md":           Skill("water"),
		".agents/skills/garden/water/more/mist/SKILL.md": Skill("mist"),
		".agents/skills/garden/weed/SKILL.md":            Skill("weed"),
		".agents/skills/house/water/SKILL.md":            Skill("water"),
		".agents/skills/linked":                          "-> ../../elsewhere",
		".agents/skills/shelf/dust":                      "-> ../../../elsewhere/dust",
		"elsewhere/dust/SKILL.md":                        Skill("dust"),
	})
}

func TestASkillInACategory(t *testing.T) {
	s, _ := garden(t)
	ctx := t.Context()
	before := snapshot(s.Dir() + "/garden")
	approve(t, s, addition("garden/water", "notes.md"))
	for name, want := range map[string]store.Provenance{
		"garden/water":           {Name: "garden/water", Origin: store.OriginAgent},
		"garden/water/more/mist": {Origin: store.OriginAgent},
		"garden/weed":            {Name: "garden/weed", Origin: store.OriginPerson},
		"../../elsewhere/dust":   {Origin: store.OriginPerson},
	} {
		t.Run(name, func(t *testing.T) {
			got := provenance(t, s, name)
			got.Last = store.Version{}
			Equal(t, got, want)
		})
	}
	Equal(t, len(Must(s.Log(ctx, "water"))), 2)
	OK(t, s.Remove(ctx, "garden/water", false))
	Equal(t, snapshot(s.Dir()+"/garden"), Files{"weed/SKILL.md": Skill("weed")})
	Must(s.Rollback(ctx, "water", 1))
	Equal(t, snapshot(s.Dir()+"/garden"), before)

	approve(t, s, addition("house/water", "notes.md"))
	Contains(t, second(s.Log(ctx, "water")).Error(), "garden/water, house/water")
}

func TestWhatIsNoSkillOfTheStore(t *testing.T) {
	for name, want := range map[string]string{
		"garden":                 "category folder",
		"shelf":                  "category folder",
		"garden/water/more/mist": "part of the skill garden/water",
		"linked/dust":            "is a link",
		"shelf/dust":             "is a link",
		"garden/../house/water":  "not the name",
		"garden//water":          "not the name",
		"garden%2Fwater":         "not the name",
	} {
		t.Run(name, func(t *testing.T) {
			s, dir := garden(t)
			before := snapshot(dir)
			for _, err := range []error{s.Remove(t.Context(), name, true), second(s.Propose(t.Context(), archiving(name)))} {
				is(t, err, store.ErrRefused)
				Contains(t, err.Error(), want)
			}
			after := snapshot(dir)
			for path, content := range before {
				Equal(t, after[path], content)
			}
		})
	}
}

func TestAgentOnly(t *testing.T) {
	archiveAndRestore := func(t *testing.T, s *store.Store, name string) {
		approve(t, s, archiving(name))
		Must(s.Rollback(t.Context(), name, 0))
	}
	for name, c := range map[string]struct {
		skill string
		do    func(*testing.T, *store.Store, string)
		want  bool
	}{
		"an agent's":               {"kite", func(*testing.T, *store.Store, string) {}, true},
		"an agent's, brought back": {"kite", archiveAndRestore, true},
		"an agent's, edited": {"kite", func(t *testing.T, s *store.Store, _ string) {
			Write(t, s.Dir(), Files{"kite/notes.md": "Mine."})
		}, false},
		"a person's":               {"tea", func(*testing.T, *store.Store, string) {}, false},
		"a person's, brought back": {"tea", archiveAndRestore, false},
		"made anew under a person's old name": {"tea", func(t *testing.T, s *store.Store, name string) {
			approve(t, s, archiving(name))
			approve(t, s, creation(name))
		}, true},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := project(t, Files{".agents/skills/tea/SKILL.md": Skill("tea")})
			approve(t, s, creation("kite"))
			approve(t, s, addition(c.skill, "notes.md"))
			c.do(t, s, c.skill)
			Equal(t, provenance(t, s, c.skill).AgentOnly, c.want)
		})
	}
}

func TestALargeSkillIsNoCategory(t *testing.T) {
	files := Files{".agents/skills/tea/Skill.md": Skill("tea")}
	for i := range 200 {
		files[fmt.Sprint(".agents/skills/tea/note", i)] = ""
	}
	s, _ := project(t, files)
	is(t, second(s.Propose(t.Context(), creation("tea/inner"))), store.ErrRefused)
}

func TestASkillIsNoCategoryHoweverItsFileIsSpelt(t *testing.T) {
	for _, file := range []string{"SKILL.md", "skill.md", "Skill.md", "SKILL.MD", "sKill.mD"} {
		t.Run(file, func(t *testing.T) {
			s, _ := project(t, Files{".agents/skills/tea/" + file: Skill("tea")})
			Equal(t, len(Load(t, skills.Dir(s.Dir())).List()), 1)
			is(t, second(s.Propose(t.Context(), creation("tea/inner"))), store.ErrRefused)
		})
	}
}
