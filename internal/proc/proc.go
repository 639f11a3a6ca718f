// Package proc ends a command together with all that it started.
package proc

import (
	"os/exec"
	"time"
)

// Run runs cmd, which must come from exec.CommandContext. When the context ends,
// or the command does, every process in its group is killed.
func Run(cmd *exec.Cmd) error {
	group(cmd)
	cmd.Cancel = func() error { return kill(cmd.Process) }
	cmd.WaitDelay = 500 * time.Millisecond // a child may still hold the output open
	err := cmd.Run()
	if cmd.Process != nil {
		sweep(cmd.Process)
	}
	if err == exec.ErrWaitDelay { //nolint:errorlint // returned as it is, and only on success
		return nil
	}
	return err
}
