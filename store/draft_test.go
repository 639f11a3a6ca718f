package store_test

import (
	"maps"
	"os"
	"strings"
	"testing"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

// withDrafts opens a store with a few skills, beside the files given.
func withDrafts(t *testing.T, drafts Files) (s *store.Store, dir string) {
	files := Files{
		".agents/skills/garden/water/SKILL.md": Skill("water"),
		".agents/skills/tea/SKILL.md":          Skill("tea"),
		".agents/skills/tea/old.txt":           "Old.",
		".agents/skills/a/twin/SKILL.md":       Skill("twin"),
		".agents/skills/b/twin/SKILL.md":       Skill("twin"),
		"source/SKILL.md":                      Skill("bought"),
	}
	maps.Copy(files, drafts)
	s, dir = project(t, files)
	Must(s.Install(t.Context(), dir+"/source", none))
	return s, dir
}

func TestProposeDraft(t *testing.T) {
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	kite := Skill("kite")
	tea := Skill("tea") + "More.\n"
	for name, test := range map[string]struct {
		files      Files
		dir, skill string
		action     store.Action
		want       Files
		leftOut    []string
	}{
		"a new skill": {
			files: Files{"kite/SKILL.md": kite, "kite/refs/a.txt": "A"}, dir: "kite",
			skill: "kite", action: store.Create, want: Files{"SKILL.md": kite, "refs/a.txt": "A"},
		},
		"another name for the folder": {
			files: Files{"Draft 1/SKILL.md": kite}, dir: "Draft 1",
			skill: "kite", action: store.Create, want: Files{"SKILL.md": kite},
		},
		"the path of its skill.md": {
			files: Files{"kite/skill.md": kite}, dir: "kite/skill.md",
			skill: "kite", action: store.Create, want: Files{"SKILL.md": kite},
		},
		"a new skill with a BOM and CRLF": {
			files: Files{"d/SKILL.md": "\uFEFF" + crlf(kite)}, dir: "d",
			skill: "kite", action: store.Create, want: Files{"SKILL.md": crlf(kite)},
		},
		"a new version with a BOM and CRLF": {
			files: Files{"d/SKILL.md": "\uFEFF" + crlf(tea)}, dir: "d",
			skill: "tea", action: store.Patch, want: Files{"SKILL.md": tea},
		},
		"in a category": {
			files: Files{"d/SKILL.md": Skill("water") + "More."}, dir: "d",
			skill: "garden/water", action: store.Patch, want: Files{"SKILL.md": Skill("water") + "More."},
		},
		"beside a stray SKILL.md": {
			files: Files{".agents/skills/SKILL.md": Skill("stray"), "d/SKILL.md": Skill("water") + "More."}, dir: "d",
			skill: "garden/water", action: store.Patch, want: Files{"SKILL.md": Skill("water") + "More."},
		},
		"one of two, by its path": {
			files: Files{"b/twin/SKILL.md": Skill("twin") + "More."}, dir: "b/twin",
			skill: "b/twin", action: store.Patch, want: Files{"SKILL.md": Skill("twin") + "More."},
		},
		"a hidden folder among the skills": {
			files: Files{".agents/skills/.drafts/kite/SKILL.md": kite}, dir: ".agents/skills/.drafts/kite",
			skill: "kite", action: store.Create, want: Files{"SKILL.md": kite},
		},
		"hidden and withheld files": {
			files: Files{
				".agents/skills/tea/.env": "live", ".agents/skills/tea/refs/.keep": "live", ".agents/skills/tea/id_rsa": "live",
				"d/SKILL.md": tea, "d/.env": "draft", "d/.git/HEAD": "draft", "d/x/.notes": "draft", "d/credentials.json": "draft", "d/__pycache__/a.pyc": "draft",
			},
			dir: "d", skill: "tea", action: store.Patch,
			want:    Files{"SKILL.md": tea, ".env": "live", "refs/.keep": "live", "id_rsa": "live"},
			leftOut: []string{".env", ".git", "__pycache__", "credentials.json", "x/.notes"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, dir := withDrafts(t, test.files)
			live := s.Dir() + "/" + test.skill
			before := snapshot(live)
			p, leftOut, err := s.ProposeDraft(t.Context(), store.Draft{Dir: dir + "/" + test.dir, Reason: "It worked.", Author: "coder"})
			OK(t, err)
			Equal(t, p.Name, test.skill)
			Equal(t, p.Action, test.action)
			Equal(t, leftOut, test.leftOut)
			Equal(t, snapshot(live), before)

			v := Must(s.Approve(t.Context(), p.ID, false))
			Equal(t, v.Origin, store.OriginAgent)
			_, hasPrivate := test.want[".env"] // which a version's digest leaves out
			Equal(t, v.Digest == p.Digest, !hasPrivate)
			Equal(t, snapshot(live), test.want)
		})
	}
}

func TestDraftsThatAreRefused(t *testing.T) {
	kite := Skill("kite")
	for name, test := range map[string]struct {
		files     Files
		dir, want string
	}{
		"installed":           {Files{"d/SKILL.md": Skill("bought") + "More."}, "d", "installed"},
		"already visible":     {nil, ".agents/skills/tea", "agents see it already"},
		"no change":           {Files{"d/SKILL.md": "\uFEFF" + Skill("water")}, "d", "changes nothing"},
		"no skill":            {Files{"d/a/SKILL.md": kite}, "d", "no SKILL.md"},
		"another file":        {Files{"d/SKILL.md": kite, "d/a.md": ""}, "d/a.md", "or its SKILL.md"},
		"a bad name":          {Files{"d/SKILL.md": Skill("Big Kite")}, "d", "refused"},
		"a path for a name":   {Files{"d/SKILL.md": Skill("garden/kite")}, "d", "refused"},
		"a way out as a name": {Files{"d/SKILL.md": Skill("../kite")}, "d", "refused"},
		"a category's name":   {Files{"d/SKILL.md": Skill("garden")}, "d", "category"},
		"one of two":          {Files{"d/SKILL.md": Skill("twin") + "More."}, "d", "a/twin"},
		"a skill within":      {Files{"d/SKILL.md": kite, "d/x/SKILL.md": Skill("tea")}, "d", "second skill"},
		"too large":           {Files{"d/SKILL.md": kite, "d/a.txt": strings.Repeat("x", 1<<20)}, "d", "1 MiB"},
		"over a kept file":    {Files{".agents/skills/tea/refs/.keep": "", "d/SKILL.md": Skill("tea"), "d/refs": ""}, "d", "clashes"},
	} {
		t.Run(name, func(t *testing.T) {
			s, dir := withDrafts(t, test.files)
			_, _, err := s.ProposeDraft(t.Context(), store.Draft{Dir: dir + "/" + test.dir, Reason: "It worked."})
			if err == nil {
				t.Fatal("it was taken")
			}
			Contains(t, err.Error(), test.want)
			Equal(t, len(Must(s.Proposals(t.Context()))), 0)
		})
	}
}

func TestLinksInADraft(t *testing.T) {
	s, dir := withDrafts(t, Files{"d/SKILL.md": Skill("kite"), "d/a.txt": "Plain.", "d/.env": "hunter2", "d/x/.notes": "hunter2", "secret.txt": "hunter2"})
	link := func(name, target string) {
		if err := os.Symlink(target, dir+"/d/"+name); err != nil {
			t.Skip("no links here:", err)
		}
	}
	draft := store.Draft{Dir: dir + "/d", Reason: "It worked."}
	link("b.txt", "a.txt")
	link("env.txt", ".env")
	link("notes.txt", "x/.notes")
	link("y", "x")
	p, leftOut, err := s.ProposeDraft(t.Context(), draft)
	OK(t, err)
	Equal(t, leftOut, []string{".env", "env.txt", "notes.txt", "x/.notes"})
	Contains(t, Must(s.Review(t.Context(), p.ID)).Change.Diff, "+++ b/kite/b.txt\n@@ -0,0 +1 @@\n+Plain.", "!hunter2")

	link("out.txt", "../secret.txt")
	_, _, err = s.ProposeDraft(t.Context(), draft)
	is(t, err, store.ErrRefused)
}
