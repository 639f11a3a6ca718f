package script_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/script"
)

// with returns a skill, not on disk, whose scripts/s.sh is source.
func with(source string) *skills.Skill {
	s, _, err := skills.Parse(fstest.MapFS{
		"SKILL.md": {Data: []byte(Skill("kite"))}, "scripts/s.sh": {Data: []byte(source)}, "wind.txt": {Data: []byte("north")}, ".env": {Data: []byte("withheld")},
	}, ".")
	return Must(s, err)
}

func need(t *testing.T, runner script.Runner) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("bash is not installed")
	}
	if _, err := script.Run(t.Context(), with(""), "scripts/s.sh", nil, script.Options{Runner: runner}); errors.Is(err, script.ErrNoSandbox) && os.Getenv("CI") == "" {
		t.Skip(err)
	}
}

func TestSandbox(t *testing.T) {
	need(t, nil)
	home := Tree(t, Files{"diary": "dear diary"})
	t.Setenv("HOME", home)
	t.Setenv("TOKEN", "hunter2")
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { OK(t, listener.Close()) }()
	skill := with(`cat "$1/diary"; echo "$TOKEN"; cat /proc/*/environ; exec 2>/dev/null
		(echo >/dev/tcp/127.0.0.1/$2) && echo connected
		cat $SKILL_DIR/wind.txt $SKILL_DIR/.env
		for dir in $SKILL_DIR "$1" /usr /; do touch "$dir/written" && echo "wrote $dir"; done
		id -un; echo made > out.txt`)
	work := t.TempDir()
	try := func(sandbox script.Sandbox) string {
		args := []string{home, fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)}
		return Must(script.Run(t.Context(), skill, "scripts/s.sh", args, script.Options{Runner: sandbox, Work: work})).Stdout
	}
	Contains(t, try(script.Sandbox{}), "north", "skill\n", "!diary", "!hunter2", "!connected", "!withheld", "!wrote")
	Equal(t, string(Must(os.ReadFile(work+"/out.txt"))), "made\n")
	Contains(t, try(script.Sandbox{Network: true, Env: []string{"TOKEN"}, ReadOnly: []string{home}}), "dear diary", "hunter2", "connected", "!wrote")
	Contains(t, try(script.Sandbox{Writable: []string{filepath.Dir(home)}, ReadOnly: []string{home}}), "!wrote")
	Contains(t, try(script.Sandbox{Writable: []string{home}}), "wrote "+home)
}

func TestRefusedWithoutASandbox(t *testing.T) {
	bin := Tree(t, nil)
	t.Setenv("PATH", bin)
	for _, want := range []string{"bubblewrap", "no namespaces"} {
		_, err := script.Run(t.Context(), with("echo ran"), "scripts/s.sh", nil, script.Options{})
		if !errors.Is(err, script.ErrNoSandbox) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		if runtime.GOOS != "linux" {
			return // only Linux tries bwrap
		}
		OK(t, os.WriteFile(bin+"/bwrap", []byte("#!/bin/sh\necho 'bwrap: no namespaces' >&2; exit 1"), 0o755))
	}
}

func TestRunners(t *testing.T) {
	for name, runner := range map[string]script.Runner{"sandbox": script.Sandbox{}, "unsandboxed": script.Unsandboxed{}} {
		t.Run(name, func(t *testing.T) {
			need(t, runner)
			t.Setenv("TOKEN", "hunter2")
			run := func(source string, opts script.Options, args ...string) script.Result {
				opts.Runner = runner
				return Must(script.Run(t.Context(), with(source), "./scripts/s.sh", args, opts))
			}
			Equal(t, run("#!/bin/sh\nprintf '[%s]' \"$@\" $TOKEN; cat >&2; exit 3", script.Options{Stdin: strings.NewReader("in")}, "a b", "$(id);", "--help", "*"),
				script.Result{ExitCode: 3, Stdout: "[a b][$(id);][--help][*]", Stderr: "in"})
			Equal(t, run("seq 100000", script.Options{MaxOutput: 14}).Stdout, "1\n2\n3\n4\n[588881 bytes left out]\n100000\n")

			silent, _ := io.Pipe()
			defer func() { OK(t, silent.Close()) }()
			Equal(t, run(`printf '\x89\r\n'`, script.Options{Stdin: silent}).Stdout, "\x89\r\n")

			marker := fmt.Sprint("600.", os.Getpid())
			Equal(t, run("sleep "+marker+" & sleep "+marker, script.Options{Timeout: 300 * time.Millisecond}).TimedOut, true)
			Equal(t, run("sleep "+marker+" &", script.Options{}), script.Result{})
			Eventually(t, func() string {
				for _, path := range Must(filepath.Glob("/proc/*/cmdline")) {
					if line, _ := os.ReadFile(path); strings.Contains(string(line), marker) {
						return path + " lives on"
					}
				}
				return ""
			})
		})
	}
}

func TestTool(t *testing.T) {
	need(t, nil)
	r, dir := Registry(t, Files{
		"kite/SKILL.md": Skill("kite"), "kite/scripts/s.sh": `echo "$1" $(cat)`, "kite/a.md": "", "kite/odd": "#!/no/such/program", "evil.sh": "", "kite/link.sh": "-> ../evil.sh",
		"ship/SKILL.md": Skill("ship", "disable-model-invocation: true"), "ship/s.sh": "",
	})
	c := conversation.New(r, conversation.Options{Tools: []conversation.Tool{script.Tool(script.Options{})}})
	for args, want := range map[string]string{
		`"kite", "script": "scripts/s.sh", "args": ["a"], "stdin": "b"`: "Exit code 0.\nStandard output:\na b\n",
		`"kite", "script": "` + dir + `/kite/scripts/s.sh"`:             "Exit code 0.",
		`"kite", "script": "s.sh"`:                                      "Its scripts: scripts/s.sh",
		`"kite", "script": "../evil.sh"`:                                "not among the files",
		`"kite", "script": "link.sh"`:                                   "not among the files",
		`"kite", "script": "a.md"`:                                      "not a script",
		`"kite", "script": "odd"`:                                       "/no/such/program",
		`"ship", "script": "s.sh"`:                                      "only the user",
	} {
		result := Must(c.Call(t.Context(), "skill_run", json.RawMessage(`{"name": `+args+"}")))
		Contains(t, result.Text, want)
		Equal(t, result.IsError, !strings.HasPrefix(want, "Exit"))
	}
}
