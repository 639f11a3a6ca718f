package store_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

func TestAdopt(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	installed := Files{"SKILL.md": Skill("kite"), "wind/north.md": "Cold.", "wind.md": "Any."}
	repo := Tree(t, installed)
	git := func(args ...string) string {
		return strings.TrimSpace(string(Must(exec.Command("git", append([]string{"-C", repo}, args...)...).Output())))
	}
	git("init")
	git("add", ".")
	tree := fmt.Sprintf(`"skillFolderHash": %q, "updatedAt": "2001-01-01T00:00:00.000Z"`, git("write-tree"))

	for _, c := range []struct {
		name, fields string
		edit         Files
		problem      string
		updated      bool
	}{
		{name: "by its git tree", fields: tree, updated: true},
		{name: "by its age", fields: `"skillFolderHash": "", "updatedAt": "2999-01-01T00:00:00.000Z"`, updated: true},
		{name: "edited", fields: tree, edit: Files{"wind.md": "Mine."}},
		{name: "an unknown source", fields: `"sourceType": "pigeon"`, problem: "pigeon"},
		{name: "a malformed entry", fields: `"ref": 7`, problem: "malformed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			home := t.TempDir()
			Home(t, home)
			t.Setenv("XDG_STATE_HOME", "")
			source := Tree(t, Files{"kite/SKILL.md": Skill("kite") + "Newer."})
			from := fmt.Sprintf(`"source": %q, "sourceType": "local"`, source)
			Write(t, home, Files{".agents/.skill-lock.json": `{"version": 3, "skills": {"Kite": {` + from + `, ` + c.fields + `}, "tea": {` + from + `}}}`})
			Write(t, home+"/.agents/skills/kite", installed)
			Write(t, home+"/.agents/skills/kite", c.edit)
			s := Must(store.Open(Must(store.UserDir()), store.Options{}))

			adoptions := Must(s.Adopt(t.Context(), nil))
			Equal(t, len(adoptions), 2)
			Equal(t, adoptions[0].Problem == "", c.problem == "")
			Contains(t, adoptions[0].Problem, c.problem)
			Contains(t, adoptions[1].Problem, "it is not in")

			_, err := s.Update(t.Context(), nil, store.InstallOptions{})
			Equal(t, err == nil, c.updated)
			Equal(t, strings.HasSuffix(string(Must(os.ReadFile(s.Dir()+"/kite/SKILL.md"))), "Newer."), c.updated)
		})
	}
}
