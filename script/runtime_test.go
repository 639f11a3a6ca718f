package script_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/script"
)

// outcome runs a file of a skill that has files, and returns both outputs and any error.
func outcome(t *testing.T, files Files, name string, opts script.Options) string {
	files["SKILL.md"] = Skill("kite")
	inSkill := Files{}
	for file, content := range files {
		inSkill["kite/"+file] = content
	}
	r, _ := Registry(t, inSkill)
	result, err := script.Run(t.Context(), Must(r.Open("kite")), name, nil, opts)
	return fmt.Sprint(result.Stdout, result.Stderr, err)
}

func needPython(t *testing.T) {
	need(t, nil)
	if _, err := os.Stat("/usr/bin/python3"); err != nil {
		t.Skip("python3 is not installed in /usr/bin")
	}
}

func TestImports(t *testing.T) {
	needPython(t)
	files := Files{"scripts/a.py": "import scripts.util", "scripts/util.py": "print('imported')", "b.py": "import no_such_kite"}
	for _, runner := range []script.Runner{script.Sandbox{}, script.Unsandboxed{}} {
		Contains(t, outcome(t, files, "scripts/a.py", script.Options{Runner: runner}), "imported\n")
		Contains(t, outcome(t, files, "b.py", script.Options{Runner: runner}), "hint: install the module no_such_kite")
	}
}

func TestTypeScript(t *testing.T) {
	need(t, nil)
	if exec.Command("node", "--experimental-strip-types", "--version").Run() != nil {
		t.Skip("no node that runs TypeScript is installed")
	}
	files := Files{"scripts/a.ts": "import {n} from '../lib/n.ts'\nconst m: number = n\nconsole.log('got', m)", "lib/n.ts": "export const n: number = 7"}
	for _, runner := range []script.Runner{script.Sandbox{}, script.Unsandboxed{}} {
		Contains(t, outcome(t, files, "scripts/a.ts", script.Options{Runner: runner}), "got 7")
	}
}

func TestProgramsInTheHomeFolder(t *testing.T) {
	need(t, nil)
	home := Tree(t, Files{"diary": "SECRET", "bin/notes": "SECRET", "lib/notes": "SECRET"})
	for _, name := range []string{"bun", "kitelang"} {
		OK(t, os.WriteFile(home+"/bin/"+name, []byte("#!/bin/sh\necho ran $1; cat "+home+"/diary /runtime/*/*/notes"), 0o755))
	}
	t.Setenv("PATH", home+"/bin:"+os.Getenv("PATH"))
	files := Files{"a.ts": "", "b": "#!/usr/bin/env kitelang", "c": "#!/usr/bin/env no-such-kite", "d": "#!" + home + "/bin/kitelang"}
	Contains(t, outcome(t, files, "a.ts", script.Options{}), "ran run", "!SECRET")
	Contains(t, outcome(t, files, "b", script.Options{}), "kitelang is installed where the sandbox cannot see it")
	Contains(t, outcome(t, files, "c", script.Options{}), "install no-such-kite")
	Contains(t, outcome(t, files, "d", script.Options{}), "--read")

	t.Setenv("PATH", t.TempDir())
	Contains(t, outcome(t, files, "a.ts", script.Options{Runner: script.Unsandboxed{}}), "install node 22.6 or later, deno, bun or tsx")
}

func TestInlineDependencies(t *testing.T) {
	needPython(t)
	var wheel bytes.Buffer
	archive := zip.NewWriter(&wheel)
	for name, content := range (Files{
		"kitewind.py":                   "speed = 12",
		"kitewind-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: kitewind\nVersion: 1\n",
		"kitewind-1.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		"kitewind-1.dist-info/RECORD":   "",
	}) {
		Must(io.WriteString(Must(archive.Create(name)), content))
	}
	OK(t, archive.Close())
	const source = "#!/usr/bin/env python3\r\n# /// script\r\n# dependencies = ['kitewind']\r\n# ///\r\nimport kitewind\r\nprint('speed', kitewind.speed)"
	files := Files{"a.py": source, "wheels/kitewind-1-py3-none-any.whl": wheel.String()}

	t.Run("with uv", func(t *testing.T) {
		if _, err := exec.LookPath("uv"); err != nil {
			t.Skip("uv is not installed")
		}
		work := t.TempDir()
		Contains(t, outcome(t, files, "a.py", script.Options{Work: work, Runner: script.Sandbox{Env: []string{"UV_FIND_LINKS=/skill/wheels"}}}), "speed 12")
		Equal(t, len(Must(os.ReadDir(work))), 0)
		Contains(t, outcome(t, files, "a.py", script.Options{}), "--network")
	})
	t.Run("without", func(t *testing.T) {
		t.Setenv("PATH", Tree(t, Files{"python3": "-> /usr/bin/python3"}))
		Contains(t, outcome(t, files, "a.py", script.Options{Runner: script.Unsandboxed{}}), "Install uv")
	})
}

func TestBlockedBubblewrapIsExplained(t *testing.T) {
	need(t, nil)
	for said, want := range map[string]string{
		"setting up uid map: Permission denied":                    "AppArmor profile",
		"loopback: Failed RTM_NEWADDR: Operation not permitted":    "AppArmor profile",
		"No permissions to create a new namespace, likely because": "unprivileged_userns_clone",
		"Creating new namespace failed: Operation not permitted":   "seccomp",
		"Failed to make / slave: Permission denied":                "Mounts are blocked",
		"The --size option is not permitted in setuid mode":        "not setuid",
	} {
		bin := t.TempDir()
		OK(t, os.WriteFile(bin+"/bwrap", []byte("#!/bin/sh\necho 'bwrap: "+said+"' >&2; exit 1"), 0o755))
		t.Setenv("PATH", bin)
		_, err := script.Run(t.Context(), with("true"), "scripts/s.sh", nil, script.Options{})
		Equal(t, errors.Is(err, script.ErrNoSandbox), true)
		Contains(t, fmt.Sprint(err), said, want)
	}
}

// A pager takes its time over the first of what it is given.
type pager struct{ strings.Builder }

func (p *pager) Write(data []byte) (int, error) {
	if p.Len() == 0 {
		time.Sleep(time.Second)
	}
	return p.Builder.Write(data)
}

func TestSlowReaderLosesNothing(t *testing.T) {
	need(t, nil)
	var out pager
	Must(script.Run(t.Context(), with("head -c 60000 /dev/zero"), "scripts/s.sh", nil, script.Options{Stdout: &out}))
	Equal(t, out.Len(), 60000)
}
