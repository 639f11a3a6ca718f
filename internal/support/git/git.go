// Package git runs the user's own git, and so with their credentials and proxies.
package git

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/proc"
)

// The most bytes that are kept of each output.
const (
	maxOutput = 64 << 20 // room for the refs of a repository with half a million of them
	maxSaid   = 1 << 20
)

// A Command says where and how to run git.
type Command struct {
	Dir      string
	Env      []string  // all of it, as from [Environ]
	Settings []string  // as KEY=VALUE; they override the user's
	Stdin    io.Reader // may be nil
}

// Run returns what git prints. It runs neither a hook nor the program that a
// repository's fsmonitor setting names.
//
// After a failure, said is git's standard error on one line. It may be long, and may
// quote the secrets of a URL, so it is kept out of err.
func (c Command) Run(ctx context.Context, args ...string) (output, said string, err error) {
	options := []string{"-C", c.Dir, "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor="}
	for _, setting := range c.Settings {
		options = append(options, "-c", setting)
	}
	stdout := proc.NewOutput(maxOutput)
	stderr := proc.NewOutput(maxSaid)
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Env = c.Env
	cmd.Stdin = c.Stdin
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	if err := proc.Run(cmd); err != nil {
		return "", text.Line(stderr.String()), cmp.Or(context.Cause(ctx), err)
	}
	return stdout.String(), "", nil
}

// HookVariables point at parts of the user's own repository, when this process runs within a hook.
var HookVariables = []string{"GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}

// Environ returns this process's environment without the named variables, nor
// those that would stop git from finding a repository by its folder, as within a hook.
func Environ(without ...string) []string {
	without = slices.Concat(without, []string{"GIT_DIR", "GIT_WORK_TREE"})
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(without, name)
	})
}
