//go:build !unix && !windows

package proc

import "os/exec"

// This system has no groups, so only the command itself is ended.
func runAsGroup(cmd *exec.Cmd) error { return cmd.Run() }

// Shell returns the arguments that run a command line as the user would type it.
func Shell(line string) []string { return []string{"sh", "-c", line} }
