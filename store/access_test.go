package store_test

import (
	"os"
	"strings"
	"testing"

	. "github.com/skills/skills/internal/testkit"
)

// A .store may come with a repository, links and all.
func TestNoRecordIsWrittenThroughALink(t *testing.T) {
	source := Files{"src/tea/SKILL.md": Skill("tea"), "src/kite/SKILL.md": Skill("kite"), "mine.txt": "Mine."}
	first, dir := project(t, source)
	Must(first.Install(t.Context(), dir+"/src", none))
	digest := strings.TrimPrefix(Must(first.Log(t.Context(), "tea"))[0].Digest, "sha256:")

	for name, record := range map[string]string{
		"what a source had": "seen.json",
		"a kept version":    "versions/" + digest + ".zip",
		"a local record":    "local/tea.json",
		"the lock":          "lock",
	} {
		t.Run(name, func(t *testing.T) {
			s, dir := project(t, source)
			Write(t, s.Dir(), Files{".store/" + record: "-> " + dir + "/mine.txt"})
			_, err := s.Install(t.Context(), dir+"/src", none)
			Equal(t, string(Must(os.ReadFile(dir+"/mine.txt"))), "Mine.")
			Equal(t, err != nil, true)
		})
	}
}

func TestAKeptVersionThatMayNotBeRead(t *testing.T) {
	s, _ := project(t, nil)
	p := Must(s.Propose(t.Context(), creation("kite")))
	kept := s.Dir() + "/.store/versions/" + strings.TrimPrefix(p.Digest, "sha256:") + ".zip"
	OK(t, os.Chmod(kept, 0))
	if _, err := os.ReadFile(kept); err == nil {
		t.Skip("this user can read a file of any mode")
	}
	_, err := s.Review(t.Context(), p.ID)
	is(t, err, os.ErrPermission)
	Contains(t, err.Error(), "may not read", "!damaged")
}
