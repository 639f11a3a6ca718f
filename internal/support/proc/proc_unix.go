//go:build unix

package proc

import (
	"os/exec"
	"syscall"
)

// runAsGroup runs cmd in a session of its own, which also keeps it off the user's terminal.
func runAsGroup(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	killGroup := func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.Cancel = killGroup
	if err := cmd.Start(); err != nil {
		return err
	}
	err := cmd.Wait()
	_ = killGroup() // usually none is left
	return err
}

// Shell returns the arguments that run a command line as the user would type it.
func Shell(line string) []string { return []string{"sh", "-c", line} }
