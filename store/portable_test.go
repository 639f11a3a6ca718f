package store_test

import (
	"os"
	"runtime"
	"testing"
	"time"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

// These tests run everywhere, though it is Windows that they are written for.

func TestNamesThatWindowsMisreads(t *testing.T) {
	s, _ := project(t, Files{".agents/skills/tea/SKILL.md": Skill("tea"), ".agents/skills/tea/.secrets/a.md": ""})
	var want error
	if runtime.GOOS == "windows" {
		want = store.ErrRefused
	}
	for _, path := range []string{"notes.md.", "notes.md ", "refs./a.md", "SECRET~1/b.md", "a<b.md", "what?.md", "NUL", "refs/con"} {
		t.Run(path, func(t *testing.T) { is(t, second(s.Propose(t.Context(), addition("tea", path))), want) })
	}
	if want != nil {
		for _, name := range []string{"tea.", "tea "} {
			is(t, s.Remove(t.Context(), name, false), want)
		}
	}
	Equal(t, skillFolders(s.Dir()), []string{"tea"})
}

func TestAReaderStopsNoInstall(t *testing.T) {
	s, dir := kitchen(t)
	for _, name := range []string{"/skills-lock.json", "/.agents/skills/tea/SKILL.md", "/.agents/skills/.audit/tea.jsonl"} {
		reader := Must(os.Open(dir + name))
		defer reader.Close()
		time.AfterFunc(time.Second, func() { reader.Close() })
	}
	Must(s.Install(t.Context(), dir+"/1", store.InstallOptions{Force: true}))
	Equal(t, whole(t, s), "./1")
	agree(t, s, dir)
}

func TestLinkWithoutThePrivilege(t *testing.T) {
	if WriteLinksIfAble(t, t.TempDir(), nil) {
		t.Skip("this user can make links")
	}
	_, s := projectWithKite(t, nil)
	links := Must(s.Link(t.Context(), []string{"kite"}, []string{"claude-code"}))
	Equal(t, len(links), 1)
	Contains(t, links[0].Problem, "Developer Mode")
}
