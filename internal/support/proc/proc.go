// Package proc ends a command together with all that it started.
package proc

import (
	"cmp"
	"io"
	"os"
	"os/exec"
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
	output := &relay{ended: make(chan struct{})}
	err := run(cmd, output)
	return cmp.Or(err, output.finish())
}

func run(cmd *exec.Cmd, output *relay) (err error) {
	if cmd.Stdout, err = output.carry(cmd.Stdout); err != nil {
		return err
	}
	if cmd.Stderr, err = output.carry(cmd.Stderr); err != nil {
		return err
	}
	cmd.WaitDelay = lingerTime // if its group cannot be killed, the command still is
	return runAsGroup(cmd)
}
