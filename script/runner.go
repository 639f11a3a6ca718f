package script

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/skills/skills/internal/support/proc"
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
	argv := slices.Concat(job.Interpreter, []string{filepath.Join(job.Skill, job.Script)}, job.Args)
	if runtime.GOOS == "windows" {
		if len(job.Interpreter) == 0 { // a batch file would hand its arguments to a shell
			return 0, ErrNotScript
		}
		if argv[0] = filepath.Base(argv[0]); argv[0] == "env" {
			argv = argv[1:]
		}
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = job.Work, environment([]string{"HOME=" + job.Work, "SKILL_DIR=" + job.Skill}, append([]string{"PATH"}, u.Env...))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = job.Stdin, job.Stdout, job.Stderr
	return exitCode(proc.Run(cmd))
}

func environment(env, grants []string) []string {
	env = append(env, "LANG=C.UTF-8")
	for _, grant := range grants {
		if strings.Contains(grant, "=") {
			env = append(env, grant)
		} else if value, ok := os.LookupEnv(grant); ok {
			env = append(env, grant+"="+value)
		}
	}
	return env
}

func exitCode(err error) (int, error) {
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		return exit.ExitCode(), nil
	}
	return 0, err
}
