package store_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"testing"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

// teaWithCredentials installs a skill from a folder that has some.
func teaWithCredentials(t *testing.T) (s *store.Store, dir string) {
	s, dir = project(t, Files{"src/tea/SKILL.md": Skill("tea"), "src/tea/.env": "A=1", "src/tea/refs/token.json": "{}"})
	Must(s.Install(t.Context(), dir+"/src", none))
	return s, dir
}

func TestTheLockFileTellsNothingOfAFoldersCredentials(t *testing.T) {
	s, dir := teaWithCredentials(t)
	without, withoutDir := project(t, Files{"src/tea/SKILL.md": Skill("tea")})
	Must(without.Install(t.Context(), withoutDir+"/src", none))
	Equal(t, locked(dir, "tea"), locked(withoutDir, "tea"))
	Equal(t, snapshot(s.Dir())["tea/.env"], "A=1")
	untouchedBy(t, s, func() (store.Report, error) { return s.Update(t.Context(), nil, none) })
	untouchedBy(t, s, func() (store.Report, error) { return s.InstallFrozen(t.Context(), none) })
}

func TestUpdatingASkillWithCredentials(t *testing.T) {
	const live = ".agents/skills/tea/"
	for name, c := range map[string]struct {
		write   Files
		outcome store.Outcome
		file    string
		want    string
	}{
		"another file changes": {Files{"src/tea/a.md": "A"}, store.Updated, ".env", "A=1"},
		"the source's changes": {Files{"src/tea/.env": "A=2"}, store.Updated, ".env", "A=2"},
		"the user edited it":   {Files{"src/tea/a.md": "A", live + ".env": "A=3"}, store.HeldBack, ".env", "A=3"},
		"the user added one":   {Files{"src/tea/a.md": "A", live + "my.key": "K"}, store.Updated, "my.key", "K"},
	} {
		for _, records := range []string{"kept", "lost"} {
			t.Run(name+", records "+records, func(t *testing.T) {
				s, dir := teaWithCredentials(t)
				if records == "lost" {
					OK(t, os.RemoveAll(s.Dir()+"/.store"))
					if c.want == "A=2" { // nothing tells it from the user's edit
						c.outcome = store.HeldBack
						c.want = "A=1"
					}
				}
				Write(t, dir, c.write)
				report, _ := s.Update(t.Context(), nil, none) // the outcome has the error
				Equal(t, outcomesOf(report), outcomes{"tea": c.outcome})
				Equal(t, snapshot(dir)[live+c.file], c.want)
			})
		}
	}
}

func TestAFrozenInstallNeedsNoneOfTheAuthorsCredentials(t *testing.T) {
	s, dir := teaWithCredentials(t)
	OK(t, os.RemoveAll(s.Dir()))
	Write(t, dir, Files{"src/tea/.env": "A=2"})
	Must(s.InstallFrozen(t.Context(), none))
	Equal(t, snapshot(s.Dir())["tea/.env"], "A=2")

	Write(t, dir, Files{"src/tea/.notes": "Any other file is pinned."})
	is(t, second(s.InstallFrozen(t.Context(), none)), store.ErrMismatch)
}

func TestALockFileThatCoversCredentials(t *testing.T) {
	files := Files{"src/SKILL.md": Skill("tea"), "src/.env": "A=1"}
	listing := fmt.Sprintf("\".env\" false false %x\n\"SKILL.md\" false false %x\n", sha256.Sum256([]byte("A=1")), sha256.Sum256([]byte(Skill("tea"))))
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(listing)))

	t.Run("by the skills CLI", func(t *testing.T) {
		s, dir := project(t, files)
		Write(t, dir, Files{"skills-lock.json": cliLock("tea", ".envA=1SKILL.md"+Skill("tea"))})
		Must(s.InstallFrozen(t.Context(), none))
		untouchedBy(t, s, func() (store.Report, error) { return s.Update(t.Context(), nil, none) })
	})
	t.Run("by the first release", func(t *testing.T) {
		s, dir := project(t, files)
		Write(t, dir, Files{"skills-lock.json": cliLock("tea", ".envA=1SKILL.md"+Skill("tea"))})
		hash := locked(dir, "tea")["computedHash"]
		editEntries(t, dir, func(entries map[string]any) { entries["tea"].(map[string]any)["contentDigest"] = digest })
		Must(s.InstallFrozen(t.Context(), none))
		Equal(t, outcomesOf(Must(s.Update(t.Context(), nil, none))), outcomes{"tea": store.Unchanged})
		Contains(t, snapshot(dir)["skills-lock.json"], "contentDigest", "!"+digest, "!"+hash)
	})
}
