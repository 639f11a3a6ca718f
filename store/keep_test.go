package store_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

func TestADamagedVersionIsWrittenAgain(t *testing.T) {
	for name, damage := range map[string]func(zip []byte) []byte{
		"truncated": func(zip []byte) []byte { return zip[:len(zip)/2] },
		"empty":     func([]byte) []byte { return nil },
		"one byte":  func(zip []byte) []byte { zip[45] ^= 0xff; return zip },
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := kitchen(t)
			kept := Must(filepath.Glob(s.Dir() + "/.store/versions/*.zip"))[0]
			OK(t, os.WriteFile(kept, damage(Must(os.ReadFile(kept))), 0o644))
			OK(t, s.Remove(t.Context(), "tea", false))
			Must(s.Rollback(t.Context(), "tea", 0))
			Equal(t, snapshot(s.Dir()+"/tea"), editions[0])
		})
	}
}

func TestModesAreKept(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no modes here")
	}
	want := map[string]fs.FileMode{".": 0o750, "refs": 0o700, "refs/a.md": 0o600, "SKILL.md": 0o664, "fixed": 0o555}
	files := Files{"SKILL.md": Skill("tea"), "refs/a.md": "A", "fixed/b.md": "B"}
	choose := func(t *testing.T, s *store.Store) {
		for name, mode := range want {
			OK(t, os.Chmod(s.Dir()+"/tea/"+name, mode))
		}
		t.Cleanup(func() { OK(t, os.Chmod(s.Dir()+"/tea/fixed", 0o755)) })
	}
	kept := func(t *testing.T, s *store.Store) {
		t.Helper()
		got := map[string]fs.FileMode{}
		for name := range want {
			got[name] = Must(os.Stat(s.Dir() + "/tea/" + name)).Mode().Perm()
		}
		Equal(t, got, want)
	}
	t.Run("approve and roll back", func(t *testing.T) {
		s, _ := project(t, nil)
		Write(t, s.Dir()+"/tea", files)
		choose(t, s)
		p := Must(s.Propose(t.Context(), store.Edit{Action: store.Patch, Name: "tea", Reason: "Why not.", Old: "Body", New: "Text"}))
		Must(s.Approve(t.Context(), p.ID, false))
		kept(t, s)
		Must(s.Rollback(t.Context(), "tea", 0))
		kept(t, s)
	})
	t.Run("a private file that was replaced by hand", func(t *testing.T) {
		s, dir := project(t, Files{"src/SKILL.md": Skill("tea"), "src/a.md": "Private"})
		OK(t, os.Chmod(dir+"/src/a.md", 0o600))
		Must(s.Install(t.Context(), dir+"/src", none))
		OK(t, os.Remove(s.Dir()+"/tea/a.md"))
		Write(t, s.Dir(), Files{"tea/a.md": "Public"})
		Must(s.Rollback(t.Context(), "tea", 1))
		Equal(t, Must(os.Stat(s.Dir()+"/tea/a.md")).Mode(), 0o600)
	})
	t.Run("update, remove and roll back", func(t *testing.T) {
		s, dir := project(t, nil)
		Write(t, dir+"/src", files)
		Must(s.Install(t.Context(), dir+"/src", none))
		choose(t, s)
		Write(t, dir+"/src", Files{"refs/a.md": "Newer"})
		Must(s.Update(t.Context(), nil, none))
		kept(t, s)
		OK(t, s.Remove(t.Context(), "tea", false))
		Must(s.Rollback(t.Context(), "tea", 2))
		kept(t, s)

		OK(t, os.Chmod(dir+"/src/refs/a.md", 0o755))
		Must(s.Update(t.Context(), nil, none))
		Equal(t, Must(os.Stat(s.Dir()+"/tea/refs/a.md")).Mode(), 0o700)
	})
}

// Whichever write fails, the error and the report say what is live, and the next
// use of the store brings the lock file in line.
func TestAFailedInstallSaysWhatIsLive(t *testing.T) {
	for n, reached := 2, true; reached; n++ {
		s, dir := project(t, Files{"src/a/SKILL.md": Skill("a"), "src/b/SKILL.md": Skill("b")})
		stop := store.FailAt(n/2, n%2 == 1)
		report, err := s.Install(t.Context(), dir+"/src", none)
		reached = stop()
		Must(s.Proposals(t.Context()))
		for _, c := range report.Changes {
			live := snapshot(s.Dir()+"/"+c.Name) != nil
			Equal(t, c.Applied, live)
			if !live {
				Equal(t, c.Outcome, store.Failed)
				Contains(t, fmt.Sprint(err), "changed")
			}
			Equal(t, locked(dir, c.Name) != nil, live)
		}
		Equal(t, err != nil, reached)
	}
}

func TestAFailedRemovalSaysWhatIsLive(t *testing.T) {
	for n, reached := 1, true; reached; n++ {
		s, _ := kitchen(t)
		stop := store.FailAt(n, true)
		err := s.Remove(t.Context(), "tea", false)
		reached = stop()
		Equal(t, whole(t, s) == "", err == nil || errors.Is(err, store.ErrUnrecorded))
	}
}
