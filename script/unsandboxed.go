package script

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/skills/skills/internal/support/proc"
	"github.com/skills/skills/internal/support/tidy"
)

// Unsandboxed runs scripts with all the rights of this process, apart from its
// variables. It is for a harness that is itself in a container. A time limit ends
// the script's process group, which a script can leave.
type Unsandboxed struct {
	// Env grants variables as [Sandbox.Env] does. PATH is always the host's.
	Env []string
}

// Run implements [Runner].
func (u Unsandboxed) Run(ctx context.Context, job Job) (int, error) {
	launch, err := newLaunch(ctx, job, filepath.SplitList(os.Getenv("PATH")))
	if err != nil {
		return 0, err
	}
	interpreter, err := launch.onHost(ctx)
	if err != nil {
		return 0, err
	}
	argv := slices.Concat(interpreter, []string{filepath.Join(job.Skill, job.Script)}, hostRedirection(job).apply(job.Args))
	cache, err := os.MkdirTemp("", "skill-cache")
	if err != nil {
		return 0, err
	}
	defer func() { _ = tidy.RemoveAll(cache) }()
	env := append(cacheVariables(cache), "HOME="+job.Work, "SKILL_DIR="+job.Skill)
	if job.Plugin != "" {
		env = append(env, "CLAUDE_PLUGIN_ROOT="+job.Plugin)
	}
	env = environment(env, slices.Concat([]string{"PATH"}, hostVariables(job.Work, cache), u.Env))

	stderr := cmp.Or(job.Stderr, io.Discard)
	said := proc.NewOutput(maxSaid)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = job.Work
	cmd.Env = prepend(env, "PYTHONPATH", job.Skill)
	cmd.Stdin = job.Stdin
	cmd.Stdout = job.Stdout
	cmd.Stderr = io.MultiWriter(said, stderr)
	code, err := exitCode(proc.Run(cmd))
	if code != 0 {
		launch.advise(stderr, said.String(), nil)
	}
	return code, err
}

func exitCode(err error) (int, error) {
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		return exit.ExitCode(), nil
	}
	return 0, err
}
