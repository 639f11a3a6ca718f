//go:build unix

package proc

import (
	"os"
	"os/exec"
	"syscall"
)

// A session of its own also keeps the command off the user's terminal.
func group(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

func kill(p *os.Process) error { return syscall.Kill(-p.Pid, syscall.SIGKILL) }

func sweep(p *os.Process) { _ = kill(p) } // usually none is left

// Shell returns the arguments that run a command line as the user would type it.
func Shell(line string) []string { return []string{"sh", "-c", line} }
