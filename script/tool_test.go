package script_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/script"
)

// jobLog is a runner that only notes its jobs.
type jobLog struct{ jobs []script.Job }

func (l *jobLog) Run(_ context.Context, job script.Job) (int, error) {
	l.jobs = append(l.jobs, job)
	return 0, nil
}

func runKite(ctx context.Context, r *skills.Registry, opts script.Options) (conversation.Result, error) {
	c := conversation.New(r, conversation.Options{Tools: []conversation.Tool{script.Tool(opts)}})
	return c.Call(ctx, "skill_run", json.RawMessage(`{"name": "kite", "script": "s.sh"}`))
}

var kiteFiles = Files{"kite/SKILL.md": Skill("kite"), "kite/s.sh": "true", "kite/wind.txt": "north"}

func TestToolPassesFaultsOn(t *testing.T) {
	for _, file := range []string{"kite/SKILL.md", "kite/s.sh", "kite/wind.txt"} {
		t.Run(file, func(t *testing.T) {
			fsys := NewFlaky(kiteFiles)
			r := Load(t, skills.FS(fsys))
			fsys.Refuse(file)
			var runner jobLog
			result, err := runKite(t.Context(), r, script.Options{Runner: &runner})
			if !errors.Is(err, skills.ErrUnavailable) {
				t.Errorf("got %q and the error %v", result.Text, err)
			}
			Equal(t, len(runner.jobs), 0)
		})
	}
}

func TestToolGivesUpOnAStalledFile(t *testing.T) {
	fsys := NewFlaky(kiteFiles)
	r := Load(t, skills.FS(fsys))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	fsys.Before(func(name string) error {
		if name == "kite/s.sh" {
			cancel()
			<-t.Context().Done()
		}
		return nil
	})
	if _, err := runKite(ctx, r, script.Options{Runner: &jobLog{}}); !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v", err)
	}
}

func TestToolGuardsTheRegistrysFolders(t *testing.T) {
	other := Tree(t, Files{"tea/SKILL.md": Skill("tea")})
	r := Load(t, skills.FS(NewFlaky(kiteFiles)), skills.Dir(other))
	var runner jobLog
	Must(runKite(t.Context(), r, script.Options{Runner: &runner, Roots: []string{"named"}}))
	Equal(t, runner.jobs[0].Roots, []string{"named", filepath.FromSlash(other)})
}

// runnerFunc is a runner that does the script's work itself.
type runnerFunc func(job script.Job) error

func (f runnerFunc) Run(_ context.Context, job script.Job) (int, error) { return 0, f(job) }

func TestToolRefusesArgumentsThatNoProcessCouldTake(t *testing.T) {
	for name, c := range map[string]struct {
		args []string
		want string
	}{
		"one long one":  {[]string{strings.Repeat("a", 100_001)}, "100000 characters"},
		"long together": {slices.Repeat([]string{strings.Repeat("a", 60_000)}, 2), "over 100 kB"},
		"too many":      {make([]string, 10_001), "10000 items"},
		"a NUL":         {[]string{"a\x00b"}, "a NUL"},
	} {
		t.Run(name, func(t *testing.T) {
			var runner jobLog
			tools := []conversation.Tool{script.Tool(script.Options{Runner: &runner})}
			talk := conversation.New(Load(t, skills.FS(NewFlaky(kiteFiles))), conversation.Options{Tools: tools})
			args := Must(json.Marshal(map[string]any{"name": "kite", "script": "s.sh", "args": c.args}))
			Contains(t, Must(talk.Call(t.Context(), "skill_run", args)).Text, c.want)
			Equal(t, len(runner.jobs), 0)
		})
	}
}

func TestToolRefusesASkillThatIsTooLargeToCopy(t *testing.T) {
	r, dir := Registry(t, kiteFiles)
	OK(t, os.Truncate(dir+"/kite/wind.txt", 1<<30+1))
	var runner jobLog
	Contains(t, Must(runKite(t.Context(), r, script.Options{Runner: &runner})).Text, "1 GiB")
	Equal(t, len(runner.jobs), 0)
}

// hanging is a runner whose script never ends by itself.
type hanging struct{}

func (hanging) Run(ctx context.Context, _ script.Job) (int, error) {
	<-ctx.Done()
	return -1, nil
}

func TestToolSaysThatAScriptRanOutOfTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		result := Must(runKite(t.Context(), Load(t, skills.FS(NewFlaky(kiteFiles))), script.Options{Runner: hanging{}}))
		Equal(t, result.Text, "The script was ended at its time limit.")
		Equal(t, result.IsError, true)
	})
}

func TestToolSaysWhereFilesAreKept(t *testing.T) {
	var work string
	runner := runnerFunc(func(job script.Job) error {
		work = job.Work
		t.Cleanup(func() { OK(t, os.RemoveAll(work)) })
		return os.WriteFile(filepath.Join(work, "chart.svg"), nil, 0o644)
	})
	r := Load(t, skills.FS(NewFlaky(kiteFiles)))
	result := Must(runKite(t.Context(), r, script.Options{Runner: runner, Keep: true}))
	Equal(t, result.Text, "Exit code 0.\nThe files that it made are in "+work+".")
}

// Go's module cache, for one, is read-only, and goes below HOME, which is the work folder.
func TestReadOnlyFoldersAreNotLeftBehind(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("no folder is read-only for root")
	}
	var used []string
	runner := runnerFunc(func(job script.Job) error {
		used = []string{job.Work, job.Skill}
		for _, dir := range used {
			Write(t, dir, Files{"cache/module": ""})
			OK(t, os.Chmod(filepath.Join(dir, "cache"), 0o500))
		}
		return nil
	})
	Must(runKite(t.Context(), Load(t, skills.FS(NewFlaky(kiteFiles))), script.Options{Runner: runner}))
	for _, dir := range used {
		if _, err := os.Lstat(dir); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s is still there", dir)
		}
	}
}
