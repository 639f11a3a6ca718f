package eval_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/skills/skills"
	"github.com/skills/skills/eval"
	. "github.com/skills/skills/internal/testkit"
)

func gitIn(t *testing.T, dir string, args ...string) string {
	t.Helper()
	options := []string{"-C", dir, "-c", "user.name=Test", "-c", "user.email=test@example.com"}
	output, err := exec.CommandContext(t.Context(), "git", append(options, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v: %s", args, err, output)
	}
	return string(output)
}

func TestEarlierVersionFromGit(t *testing.T) {
	NeedProgram(t, "git")
	Home(t, t.TempDir())
	repo := Tree(t, Files{"skills/tea/SKILL.md": Skill("tea") + "Old.", "skills/tea/times.md": "Two minutes."})
	gitIn(t, repo, "init", "--quiet")
	gitIn(t, repo, "add", ".")
	gitIn(t, repo, "commit", "--quiet", "-m", "First")
	gitIn(t, repo, "tag", "v1")
	Write(t, repo, Files{"skills/tea/SKILL.md": Skill("tea") + "Newer.", "skills/kite/SKILL.md": Skill("kite")})
	gitIn(t, repo, "add", "skills/tea")
	registry := Load(t, skills.Dir(filepath.Join(repo, "skills")))
	status := gitIn(t, repo, "status", "--porcelain")

	t.Run("a tag opens, even within another repository's hook", func(t *testing.T) {
		t.Setenv("GIT_DIR", t.TempDir())
		t.Setenv("GIT_WORK_TREE", t.TempDir())
		earlier, remove, err := eval.OpenEarlier(t.Context(), Must(registry.Open("tea")), "v1")
		OK(t, err)
		Contains(t, earlier.Body, "Old.", "!Newer.")
		Equal(t, string(Must(fs.ReadFile(earlier.FS(), "times.md"))), "Two minutes.")
		remove()
		if _, err := os.Stat(earlier.Dir); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("the copy is still there: %v", err)
		}
	})
	t.Run("the index and the work tree do not change", func(t *testing.T) {
		Equal(t, gitIn(t, repo, "status", "--porcelain"), status)
	})
	for name, c := range map[string]struct{ skill, ref, want string }{
		"an unknown ref":          {"tea", "v9", "no branch, tag or commit"},
		"a skill that came later": {"kite", "v1", "that commit has no skills/kite"},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := eval.OpenEarlier(t.Context(), Must(registry.Open(c.skill)), c.ref)
			if err == nil {
				t.Fatal("it opened")
			}
			Contains(t, err.Error(), c.want)
		})
	}
}
