// Package proc ends a command together with all that it started.
package proc

import (
	"io"
	"os"
	"os/exec"
	"time"
)

// Run runs cmd, which must come from exec.CommandContext. When the context ends,
// or the command does, every process in its group is killed.
func Run(cmd *exec.Cmd) error {
	if _, isFile := cmd.Stdin.(*os.File); cmd.Stdin != nil && !isFile {
		// Wait would wait for a reader that blocks, whatever the context says.
		r, w, err := os.Pipe()
		if err != nil {
			return err
		}
		defer r.Close()
		go func(input io.Reader) {
			defer w.Close()
			_, _ = io.Copy(w, input) // the command need not read it all
		}(cmd.Stdin)
		cmd.Stdin = r
	}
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
