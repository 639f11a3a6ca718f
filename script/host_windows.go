package script

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// onHost returns the interpreter's command line for a run without a sandbox. A #! line
// is written for Unix, so only its program's name counts, which is looked up in PATH.
func (l *launch) onHost(ctx context.Context) ([]string, error) {
	if len(l.argv) == 0 { // a batch file would hand its arguments to a shell
		return nil, ErrNotScript
	}
	argv := l.argv
	if path.Base(argv[0]) == "env" {
		argv = strings.Fields(strings.Join(argv[1:], " "))
		if len(argv) > 0 && argv[0] == "-S" {
			argv = argv[1:]
		}
	}
	if len(argv) == 0 {
		return nil, ErrNotScript
	}
	name := filepath.Base(argv[0])
	if name == "python3" {
		name = python(ctx)
	}
	program, err := exec.LookPath(cmp.Or(l.programs[name], name))
	if err != nil {
		return nil, err
	}
	if isBatchFile(program) {
		return nil, fmt.Errorf("%s is a batch file, which would hand the script's arguments to a shell", program)
	}
	return slices.Concat([]string{program}, argv[1:]), nil
}

// python returns the name that Python 3 has here. Its installer provides python and py,
// and python3 is often a stub that only points to the Microsoft Store.
func python(ctx context.Context) string {
	for _, name := range []string{"python3", "python", "py"} {
		program, err := exec.LookPath(name)
		if err != nil || isBatchFile(program) {
			continue
		}
		version, _ := exec.CommandContext(ctx, program, "--version").Output()
		if strings.HasPrefix(string(version), "Python 3") {
			return name
		}
	}
	return "python3"
}

// isBatchFile reports whether cmd would run program, and read its arguments as commands.
func isBatchFile(program string) bool {
	ending := strings.ToLower(filepath.Ext(program))
	return ending == ".bat" || ending == ".cmd"
}

// hostVariables are the grants that programs for Windows count on. Package exec adds SYSTEMROOT.
func hostVariables(home, temp string) []string {
	return []string{"PATHEXT", "COMSPEC", "USERPROFILE=" + home, "TEMP=" + temp, "TMP=" + temp}
}
