//go:build unix

package conversation_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
)

// A stub logs its name and first argument to descriptor 3. A program that is not found runs the stub named other.
const (
	stub    = "#!/bin/sh\nprintf '%s:%s\\0' \"${0##*/}\" \"$1\" >&3\n"
	startup = "command_not_found_handle() { other \"$1\"; }\n"
)

// FuzzPermission runs whatever is allowed in a restricted bash, which has only
// stubs on its PATH. It refuses paths to programs and redirections to files, so a
// wrong answer fails the test and harms nothing.
func FuzzPermission(f *testing.F) {
	bash, err := exec.LookPath("bash")
	if err != nil {
		f.Skip("bash is not installed")
	}
	for _, seed := range []string{
		"git add a 'b c' \"d\\\"\" *", "git add a && tool b | tool c; git add & tool", "tool a # b\ntool \\\n c", "tool # \\\nother",
		"tool $(other) `other` <(other) >x", "A=1 tool {a,b} ~ $'a'", "git a?d", "tool \"$\\\n(other)\"", "tool a#b ''#;tool", "tool\r\nother",
		"printf '%s' a; printf -v 'a[$(other)]' b", "test -n a || test -v 'a[$(other)]'", "echo \\; other \\| '\\'", "tool bad", "tool b*",
		"tool >x", "git add a 2>>x", "tool $(echo bad)",
	} {
		f.Add(seed)
	}
	rules := ruled("kite", "Bash(git add *) Bash(tool:*) Bash(echo *) Bash(printf *) Bash(test *)", "Bash(tool bad *)")
	registry, _ := Registry(f, Files{"kite/SKILL.md": rules})
	c := conversation.New(registry, conversation.Options{})
	Must(c.UserTurn(f.Context(), "/kite"))
	bin := Tree(f, Files{"git": stub, "tool": stub, "other": stub, "startup": startup})
	for _, name := range []string{"git", "tool", "other"} {
		OK(f, os.Chmod(filepath.Join(bin, name), 0o755))
	}

	f.Fuzz(func(t *testing.T, script string) {
		if c.Permission("Bash", script) != allow {
			return
		}
		if strings.Contains(script, "/") || strings.Contains(script, "printf") && strings.ContainsAny(script, "*0123456789") {
			return // a glob could walk the disk, and a field's width could fill it
		}
		dir := Tree(t, Files{"bad": ""})
		log := Must(os.Create(filepath.Join(t.TempDir(), "log")))
		defer log.Close()
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		cmd := exec.CommandContext(ctx, bash, "--norc", "--restricted", "-c", script)
		cmd.Dir = dir
		cmd.Env = []string{"PATH=" + bin, "HOME=" + dir, "BASH_ENV=" + filepath.Join(bin, "startup")}
		cmd.ExtraFiles = []*os.File{log}
		output, _ := cmd.CombinedOutput() // an allowed command may well fail
		if cmd.ProcessState == nil {
			t.Fatal("bash did not start")
		}

		if strings.Contains(string(output), ": restricted") {
			t.Errorf("%q tried what the shell refuses: %s", script, output)
		}
		runs := string(Must(os.ReadFile(log.Name())))
		for line := range strings.FieldsFuncSeq(runs, func(r rune) bool { return r == 0 }) {
			isAllowed := line == "git:add" || strings.HasPrefix(line, "tool:") && line != "tool:bad"
			if !isAllowed {
				t.Errorf("%q ran %q", script, line)
			}
		}
		if files := Must(os.ReadDir(dir)); len(files) != 1 {
			t.Errorf("%q left %v", script, files)
		}
	})
}
