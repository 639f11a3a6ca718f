//go:build !unix

package proc

import (
	"os"
	"os/exec"
	"strconv"
)

func group(*exec.Cmd) {}

func kill(p *os.Process) error {
	return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(p.Pid)).Run()
}

// Once the command has ended, its number may be another's.
func sweep(*os.Process) {}

// Shell returns the arguments that run a command line as the user would type it.
func Shell(line string) []string { return []string{"cmd", "/C", line} }
