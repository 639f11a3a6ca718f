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
