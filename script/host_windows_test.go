package script_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/script"
)

// Under another name the test binary is an interpreter, which says how it was called.
func TestMain(m *testing.M) {
	name := strings.TrimSuffix(filepath.Base(Must(os.Executable())), ".exe")
	switch {
	case name == "python3": // the Microsoft Store's stub
		os.Exit(9009)
	case name != "python" && name != "tool":
		m.Run()
	case os.Args[1] == "--version":
		fmt.Println("Python 3.13.0")
	default:
		fmt.Printf("%s %q home=%t", name, os.Args[1:], os.Getenv("USERPROFILE") == os.Getenv("HOME"))
	}
}

func TestInterpretersOnWindows(t *testing.T) {
	bin := Tree(t, Files{"batch.cmd": "@echo %*"})
	for _, name := range []string{"python3", "python", "tool"} {
		OK(t, os.WriteFile(filepath.Join(bin, name+".exe"), Must(os.ReadFile(Must(os.Executable()))), 0o755))
	}
	t.Setenv("PATH", bin)
	run := func(line string) (script.Result, error) {
		return script.Run(t.Context(), with(line+"\r\n"), "scripts/s.sh", []string{`a "b" & c`}, script.Options{Runner: script.Unsandboxed{}})
	}
	for line, want := range map[string]string{
		"#!/usr/bin/tool":           `tool ["`,
		"#!/usr/bin/env tool":       `tool ["`,
		"#!/usr/bin/env -S tool -x": `tool ["-x" "`,
		"#!/usr/bin/env python3":    `python ["`,
	} {
		t.Run(line, func(t *testing.T) {
			Contains(t, Must(run(line)).Stdout, want, `s.sh" "a \"b\" & c"] home=true`)
		})
	}
	_, err := run("#!/usr/bin/env batch")
	Contains(t, fmt.Sprint(err), "is a batch file")
}
