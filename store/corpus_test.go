package store_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/lint"
	"github.com/skills/skills/store"
)

// eachRepository runs test on each public repository, with a function that runs the real skills CLI in a folder.
func eachRepository(t *testing.T, test func(t *testing.T, source string, cli func(dir string, args ...string))) {
	trees := Data(t, "corpus/trees")
	clients := os.Getenv("SKILLS_CLIENTS")
	if clients == "" {
		t.Skip("SKILLS_CLIENTS is not set: it names the folder of the npm programs that .ci/run installs")
	}
	for _, e := range Must(os.ReadDir(trees)) {
		t.Run(e.Name(), func(t *testing.T) {
			test(t, filepath.Join(trees, e.Name()), func(dir string, args ...string) {
				cmd := exec.CommandContext(t.Context(), filepath.Join(clients, "skills"), args...)
				cmd.Dir = dir
				cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "DO_NOT_TRACK=1", "DISABLE_TELEMETRY=1", "NO_COLOR=1"}
				if out, err := cmd.CombinedOutput(); err != nil {
					t.Fatalf("skills %v: %v\n%s", args, err, out[max(0, len(out)-2000):])
				}
			})
		})
	}
}

func TestCorpusFromTheCLI(t *testing.T) {
	eachRepository(t, func(t *testing.T, source string, cli func(string, ...string)) {
		theirs, theirDir := project(t, nil)
		cli(theirDir, "add", source, "-y", "-a", "codex", "--skill", "*")
		want := skillFolders(theirs.Dir())
		if len(want) == 0 {
			t.Fatal("the CLI installed nothing")
		}
		lock := Must(os.ReadFile(theirDir + "/skills-lock.json"))
		untouchedBy(t, theirs, func() (store.Report, error) { return theirs.Update(t.Context(), nil, none) })
		untouchedBy(t, theirs, func() (store.Report, error) { return theirs.InstallFrozen(t.Context(), none) })
		Equal(t, string(Must(os.ReadFile(theirDir+"/skills-lock.json"))), string(lock))

		ours, _ := project(t, nil)
		report, err := ours.Install(t.Context(), source, none)
		if !errors.Is(err, store.ErrRisky) {
			OK(t, err)
		}
		got := skillFolders(ours.Dir())
		var held []string
		for _, change := range report.Changes {
			if i := slices.IndexFunc(change.Findings, lint.IsSecurity); i >= 0 {
				held = append(held, change.Name)
				t.Logf("%s is held back: %s", change.Name, change.Findings[i])
			}
		}
		for _, name := range want {
			if !slices.Contains(got, name) && !slices.Contains(held, name) {
				t.Errorf("%s is not installed, and has no finding", name)
			}
		}
		t.Logf("the CLI installs %d; we install %d, hold back %d and name %d things", len(want), len(got), len(held), len(report.Skipped))
	})
}

func TestCorpusToTheCLI(t *testing.T) {
	eachRepository(t, func(t *testing.T, source string, cli func(string, ...string)) {
		s, dir := project(t, nil)
		Must(s.Install(t.Context(), source, store.InstallOptions{AllowRisks: true}))
		installed := skillFolders(s.Dir())
		OK(t, os.RemoveAll(dir+"/.agents"))
		cli(dir, "experimental_install")
		restored := skillFolders(s.Dir())
		Equal(t, restored, installed)
		t.Logf("we install %d; the CLI restores %d", len(installed), len(restored))
	})
}
