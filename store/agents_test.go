package store_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

// projectWithKite returns a project that has files, and its store with kite installed.
func projectWithKite(t *testing.T, files Files) (string, *store.Store) {
	project := Tree(t, files)
	s := Must(store.Open(filepath.Join(project, ".agents", "skills"), store.Options{}))
	Must(s.Install(t.Context(), Tree(t, Files{"kite/SKILL.md": Skill("kite")}), store.InstallOptions{}))
	return project, s
}

func symlink(t *testing.T, target, link string) {
	OK(t, os.MkdirAll(filepath.Dir(link), 0o755))
	if err := os.Symlink(target, link); err != nil {
		t.Skip("links cannot be made here:", err)
	}
}

// linkTarget returns "" for what is no link.
func linkTarget(link string) string {
	target, _ := os.Readlink(link)
	return filepath.ToSlash(target)
}

const kiteLink = "../../.agents/skills/kite"

func TestLink(t *testing.T) {
	for _, c := range []struct {
		name          string
		files, links  Files
		agents        []string
		want, problem string
	}{
		{name: "not set up"},
		{name: "set up", files: Files{".claude/settings.json": "{}", ".codex/config.toml": ""}, want: kiteLink},
		{name: "asked for", agents: []string{"claude-code"}, want: kiteLink},
		{name: "the user's folder", files: Files{".claude/skills/kite/SKILL.md": "Mine."}, problem: "left alone"},
		{name: "a file for a folder", files: Files{".claude/skills": "../.agents/skills"}, problem: "cannot be made"},
		{name: "a linked folder", links: Files{".claude/skills": "../.agents/skills"}},
		{name: "a folder kept deeper", files: Files{"etc/claude/x": ""}, links: Files{".claude": "etc/claude"}, want: "../" + kiteLink},
		{name: "a folder outside", links: Files{".claude": t.TempDir()}, problem: "out of the project"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.want != "" {
				NeedLinks(t)
			}
			project, s := projectWithKite(t, c.files)
			for link, target := range c.links {
				symlink(t, target, filepath.Join(project, link))
			}
			links := Must(s.Link(t.Context(), []string{"kite"}, c.agents))
			Equal(t, linkTarget(project+"/.claude/skills/kite"), c.want)
			if c.want == "" && c.problem == "" {
				Equal(t, links, nil)
				return
			}
			Equal(t, len(links), 1)
			Equal(t, links[0].Problem == "", c.problem == "")
			Contains(t, links[0].Problem, c.problem)
		})
	}
}

func TestLinksFollowTheSkill(t *testing.T) {
	ctx := t.Context()
	project, s := projectWithKite(t, nil)
	want := Files{".claude/skills/kite": kiteLink, ".windsurf/skills/kite": kiteLink, ".roo/skills/kite": "../../mine"}
	for link, target := range want {
		symlink(t, target, filepath.Join(project, link))
	}
	links := func() Files {
		got := Files{}
		for link := range want {
			if target := linkTarget(filepath.Join(project, link)); target != "" {
				got[link] = target
			}
		}
		return got
	}
	usersOwn := Files{".roo/skills/kite": "../../mine"}

	OK(t, s.Remove(ctx, "kite", false))
	Equal(t, links(), usersOwn)
	Must(s.Rollback(ctx, "kite", 0))
	Equal(t, links(), want)
	Must(s.Rollback(ctx, "kite", 2)) // to nothing
	Equal(t, links(), usersOwn)
	Must(s.Rollback(ctx, "kite", 1))
	Equal(t, links(), want)
}

func TestArchiveTakesLinks(t *testing.T) {
	ctx := t.Context()
	project := t.TempDir()
	s := Must(store.Open(filepath.Join(project, ".agents", "skills"), store.Options{}))
	edit := store.Edit{Action: store.Create, Name: "kite", Author: "agent", Reason: "It flew.", Description: "Flies.", Content: "Run."}
	Must(s.Approve(ctx, Must(s.Propose(ctx, edit)).ID, false))
	link := project + "/.claude/skills/kite"
	symlink(t, kiteLink, link)
	edit = store.Edit{Action: store.Archive, Name: "kite", Author: "agent", Reason: "It fell."}
	Must(s.Approve(ctx, Must(s.Propose(ctx, edit)).ID, false))
	Equal(t, linkTarget(link), "")
}
