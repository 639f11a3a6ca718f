package store_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

// Each write of an install fails in turn, alone or with all that follow it, as in a crash.
func TestFirstInstallsCutShort(t *testing.T) {
	names := []string{"cake", "jam", "tea"}
	files := Files{}
	for _, name := range names {
		files["source/"+name+"/SKILL.md"] = Skill(name)
		files["source/"+name+"/refs/a.md"] = name
	}
	for n, reached := 2, true; reached; n++ {
		t.Run(fmt.Sprintf("write %d, lasting %t", n/2, n%2 == 1), func(t *testing.T) {
			s, dir := project(t, files)
			stop := store.FailAt(n/2, n%2 == 1)
			_, err := s.Install(t.Context(), dir+"/source", none)
			for _, name := range names { // while the disk still fails
				log, _ := s.Log(t.Context(), name)
				Equal(t, log != nil, snapshot(s.Dir()+"/"+name) != nil)
			}
			reached = stop()
			Equal(t, err != nil, reached)

			for _, name := range names {
				log, err := s.Log(t.Context(), name)
				got := snapshot(s.Dir() + "/" + name)
				if got == nil {
					Equal(t, len(log), 0)
					Equal(t, locked(dir, name)["source"], "")
					continue
				}
				OK(t, err)
				Equal(t, got, snapshot(dir+"/source/"+name))
				Equal(t, len(log), 1)
				Equal(t, locked(dir, name)["source"], "./source")
			}
			_, err = os.Stat(s.Dir() + "/.store/arriving")
			is(t, err, os.ErrNotExist)

			Must(s.Install(t.Context(), dir+"/source", none))
			for _, name := range names {
				Equal(t, len(Must(s.Log(t.Context(), name))), 1)
			}
		})
	}
}

// A killed install leaves the records of a skill that never arrived, some of them half written.
func TestAfterAKilledFirstInstall(t *testing.T) {
	s, dir := project(t, Files{"source/tea/SKILL.md": Skill("tea")})
	Must(s.Install(t.Context(), dir+"/source", none))
	records := s.Dir() + "/.store"
	OK(t, os.Mkdir(records+"/arriving", 0o700))
	OK(t, os.Rename(s.Dir()+"/tea", records+"/arriving/tea"))
	_, err := s.Log(t.Context(), "tea")
	is(t, err, skills.ErrNotFound)

	halves := []string{s.Dir() + "/.audit/.tmp-A", records + "/versions/.tmp-B"}
	for _, path := range halves {
		OK(t, os.WriteFile(path, []byte("half"), 0o600))
	}
	OK(t, os.MkdirAll(records+"/arriving/jam", 0o700))
	Must(s.Install(t.Context(), dir+"/source", none))
	for _, path := range halves {
		_, err := os.Stat(path)
		is(t, err, os.ErrNotExist)
	}
}
