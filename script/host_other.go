//go:build !windows

package script

import (
	"cmp"
	"context"
	"slices"
)

// onHost returns the interpreter's command line for a run without a sandbox.
func (l *launch) onHost(context.Context) ([]string, error) {
	argv := slices.Clone(l.argv)
	if len(argv) > 0 {
		argv[0] = cmp.Or(l.programs[argv[0]], argv[0])
	}
	return argv, nil
}

func isBatchFile(string) bool { return false }

func hostVariables(_, _ string) []string { return nil }
