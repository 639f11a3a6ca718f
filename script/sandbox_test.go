package script_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/script"
)

// project writes files and a skill in root that runs its argument, and moves there.
// It returns the folder, and a function that runs shell code with it as the work folder.
func project(t *testing.T, root string, files Files) (string, func(code string, opts script.Options) script.Result) {
	need(t, nil)
	Home(t, Tree(t, nil))
	dir := Tree(t, files)
	Write(t, dir, Files{root + "/kite/SKILL.md": Skill("kite"), root + "/kite/s.sh": `eval "$1"`})
	t.Chdir(dir)
	skill := Must(Load(t, skills.Dir(root)).Open("kite"))
	return dir, func(code string, opts script.Options) script.Result {
		opts.Work = filepath.Join(dir, opts.Work)
		return Must(script.Run(t.Context(), skill, "s.sh", []string{code}, opts))
	}
}

// snapshot returns all that is in dir.
func snapshot(t *testing.T, dir string) Files {
	files := Files{}
	OK(t, filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			files[name] = "a folder"
		case entry.Type() == fs.ModeSymlink:
			files[name] = "-> " + Must(os.Readlink(name))
		default:
			files[name] = string(Must(os.ReadFile(name)))
		}
		return nil
	}))
	return files
}

func TestSandboxHidesCredentials(t *testing.T) {
	const config = "[core]\n\tbare = false\n[remote \"origin\"]\n\turl = https://me:SECRET@example.com/r.git?t=SECRET\n" +
		"[http]\n\textraheader = SECRET\n[url \"https://SECRET@example.com\"]\n\tinsteadOf = x\n"
	for name, files := range map[string]Files{
		"at the top":         {".env": "SECRET"},
		"at depth":           {"a/b/.npmrc": "SECRET", "a/.aws/credentials": "SECRET", "a/prod.env": "SECRET", "a/.docker/config.json": "SECRET"},
		"through links":      {".env": "SECRET", "one": "-> .env", "two": "-> one", "far": "-> $DIR/.env", ".ssh/k": "SECRET", "keys": "-> .ssh"},
		"named by a link":    {".env": "-> conf/live", "conf/live": "SECRET", ".aws": "-> cloud", "cloud/login": "SECRET"},
		"in Git's settings":  {".git/config": config, "sub/.git/config": config, ".git/modules/m/HEAD": "", ".git/modules/m/objects/o": "", ".git/modules/m/config": config},
		"in a skill":         {".agents/skills/kite/.settings": "SECRET", ".claude/skills/b/SKILL.md": Skill("b"), ".claude/skills/b/.notes/n": "SECRET"},
		"in a store's files": {".agents/skills/.store/kite/1.zip": "SECRET"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, run := project(t, ".agents/skills", files)
			Write(t, dir, Files{"plain": "ordinary", ".env.example": "a form", "node_modules/.store/p": "a package"})
			before := snapshot(t, dir)
			const readAll = `find -L %s -exec cat {} +`
			Contains(t, run(fmt.Sprintf(readAll, "."), script.Options{}).Stdout, "ordinary", "a form", "a package", "!SECRET")
			Contains(t, run(fmt.Sprintf(readAll, dir), script.Options{}).Stdout, "ordinary", "!SECRET")
			for _, sandbox := range []script.Sandbox{{ReadOnly: []string{dir}}, {Writable: []string{dir}}} {
				Contains(t, run(fmt.Sprintf(readAll, dir), script.Options{Runner: sandbox, Work: "node_modules"}).Stdout, "ordinary", "!SECRET")
			}
			Contains(t, run(fmt.Sprintf(readAll, "."), script.Options{Runner: script.Unsandboxed{}}).Stdout, "SECRET")
			Equal(t, snapshot(t, dir), before)
		})
	}
	t.Run("by a hard link", func(t *testing.T) {
		_, run := project(t, "skills", Files{".env": "SECRET", "plain": "ordinary"})
		OK(t, os.Link(".env", "other"))
		Equal(t, run("cat other plain", script.Options{}).Stdout, "ordinary")
	})
	t.Run("in what cannot be listed", func(t *testing.T) {
		if os.Getuid() == 0 {
			t.Skip("root can list every folder")
		}
		_, run := project(t, "skills", Files{"shut/.env": "SECRET", "plain": "ordinary"})
		OK(t, os.Chmod("shut", 0o100))
		defer func() { OK(t, os.Chmod("shut", 0o700)) }()
		Equal(t, run("cat shut/.env plain", script.Options{}).Stdout, "ordinary")
	})
}

func TestSandboxKeepsReadOnly(t *testing.T) {
	for name, c := range map[string]struct {
		root  string
		files Files
		code  string
	}{
		"a hook":              {"skills", Files{".git/hooks/x": ""}, "echo x > .git/hooks/pre-commit"},
		"its own SKILL.md":    {".agents/skills", nil, "echo x >> .agents/skills/kite/SKILL.md"},
		"its own root":        {"tools/mine", nil, "mkdir tools/mine/new"},
		"a root at the top":   {".", Files{"b/SKILL.md": Skill("b")}, "echo x > b/SKILL.md || echo x > kite/s.sh"},
		"another harness":     {"skills", Files{"web/.opencode/skill/b/SKILL.md": ""}, "mkdir web/.opencode/skill/c"},
		"a linked skill":      {"skills", Files{".claude/skills/b": "-> ../../lib/b", "lib/b/SKILL.md": ""}, "echo x > lib/b/SKILL.md"},
		"a linked hook":       {"skills", Files{".git/hooks/pre-push": "-> ../../check", "check": ""}, "echo x > check"},
		"the lock file":       {"skills", Files{"skills-lock.json": "{}"}, "echo x > skills-lock.json || rm skills-lock.json"},
		"a nested repository": {"skills", Files{"a/b/.git/HEAD": ""}, "mkdir a/b/.git/hooks"},
		"a .git file":         {"skills", Files{".git": "gitdir: meta", "meta/HEAD": "", "meta/objects/o": ""}, "echo x > .git || mkdir meta/hooks"},
		"a renamed parent":    {".agents/skills", Files{"a/b/.git/HEAD": "", ".docker/config.json": ""}, "mv .agents x || mv a x || mv a/b a/x || mv .docker x"},
		"a credential":        {"skills", Files{".env": "A=1", ".ssh/k": ""}, "echo x > .env || rm .env || mv .env x || touch .ssh/new"},
		"a removed link":      {"skills", Files{".env": "-> live", "live": "A=1"}, "rm .env"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, run := project(t, c.root, c.files)
			before := snapshot(t, dir)
			for _, at := range []string{"/work", dir} {
				if result := run("cd "+at+" || exit 0; "+c.code, script.Options{}); result.ExitCode == 0 {
					t.Errorf("it succeeded in %s: %+v", at, result)
				}
			}
			Equal(t, snapshot(t, dir), before)
			Equal(t, run("echo x > out", script.Options{}), script.Result{})
		})
	}
	t.Run("a named root", func(t *testing.T) {
		_, run := project(t, "skills", Files{"more/office/b/SKILL.md": ""})
		Contains(t, run("mkdir more/c", script.Options{Roots: []string{"more"}}).Stderr, "Read-only")
	})
	t.Run("a named root that holds the work folder", func(t *testing.T) {
		dir, run := project(t, "skills", Files{"office/b/SKILL.md": "", "office/plain": ""})
		result := run("echo x > office/plain && echo wrote; echo x > office/b/SKILL.md", script.Options{Roots: []string{dir}})
		Equal(t, result.Stdout, "wrote\n")
		Contains(t, result.Stderr, "Read-only")
	})
	t.Run("the skill as the work folder", func(t *testing.T) {
		_, run := project(t, "skills", nil)
		Contains(t, run("echo x > SKILL.md", script.Options{Work: "skills/kite"}).Stderr, "Read-only")
	})
}

func TestSandboxSetsNewSkillsAside(t *testing.T) {
	const plant = "plant() { mkdir -p $1 && echo x > $1/SKILL.md; }; "
	for name, c := range map[string]struct {
		root       string
		files      Files
		code, gone string
	}{
		"a new folder":      {"skills", nil, "plant .claude/skills/e", ".claude/skills"},
		"at depth":          {"skills", Files{"web/.codex/x": ""}, "plant web/.codex/skills/e; chmod 100 web/.codex", "web/.codex/skills"},
		"in a shut folder":  {"skills", nil, "plant .claude/skills/e; chmod 500 .claude", ".claude/skills"},
		"below a shut one":  {"skills", nil, "plant web/.claude/skills/e; chmod 000 web", "web/.claude/skills"},
		"behind a link":     {"skills", nil, "plant d/skills/e; ln -s d .gemini", ".gemini/skills"},
		"in a link's place": {".agents/skills", Files{".claude/skills": "-> ../.agents/skills"}, "rm .claude/skills; plant .claude/skills/e", ".claude/skills/e"},
		"in an open root":   {".", nil, "plant e", "e/SKILL.md"},
		"a lock file":       {"skills", nil, "echo {} > skills-lock.json", "skills-lock.json"},
	} {
		t.Run(name, func(t *testing.T) {
			_, run := project(t, c.root, c.files)
			result := run(plant+c.code, script.Options{})
			Equal(t, result.ExitCode, 1)
			Contains(t, result.Stderr, "may not make", ".refused-")
			if _, err := os.Stat(c.gone); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%s: got %v, want it gone", c.gone, err)
			}
			Equal(t, run("true", script.Options{}), script.Result{})
		})
	}
}

func TestSandboxGrants(t *testing.T) {
	dir, run := project(t, ".agents/skills", Files{
		".env": "one ", "b.env": "SECRET", ".aws/config": "two ", ".aws/credentials": "SECRET", ".ssh/id_rsa": "three ", ".git/hooks/x": "",
	})
	want := snapshot(t, dir)
	sandbox := script.Sandbox{ReadOnly: []string{".env", ".aws/config", ".ssh"}, Writable: []string{".git", ".agents/skills"}}
	result := run("cat .env b.env .aws/* .ssh/* "+dir+"/.env; echo x > .env; echo x > .git/hooks/x; echo x > .agents/skills/kite/SKILL.md", script.Options{Runner: sandbox})
	Equal(t, result.Stdout, "one two three one ")
	maps.Copy(want, Files{dir + "/.git/hooks/x": "x\n", dir + "/.agents/skills/kite/SKILL.md": "x\n"})
	Equal(t, snapshot(t, dir), want)
}

// Container images often keep a project in /usr/src, and some systems keep homes in /usr/home.
func TestSandboxGuardsFoldersAmongTheSystems(t *testing.T) {
	need(t, nil)
	top, err := os.MkdirTemp("/usr/local/src", "skills-test")
	if err != nil {
		t.Skip("it needs a folder within /usr:", err)
	}
	t.Cleanup(func() { OK(t, os.RemoveAll(top)) })
	Write(t, top, Files{
		"home/diary": "SECRET", "app/plain": "ordinary", "app/.env": "SECRET",
		"skills/kite/SKILL.md": Skill("kite"), "skills/kite/s.sh": `eval "$1"`, "skills/kite/.env": "SECRET",
	})
	Home(t, top+"/home")
	skill := Must(Load(t, skills.Dir(top+"/skills")).Open("kite"))
	for name, c := range map[string]struct{ files, want string }{
		"the work folder": {"app/plain app/.env", "ordinary"},
		"the skill":       {"skills/kite/s.sh skills/kite/.env", `eval "$1"`},
		"the home folder": {"app/plain home/diary", "ordinary"},
	} {
		t.Run(name, func(t *testing.T) {
			result := Must(script.Run(t.Context(), skill, "s.sh", []string{"cd " + top + "; cat " + c.files}, script.Options{Work: top + "/app"}))
			Equal(t, result.Stdout, c.want)
		})
	}
}

func TestSandboxRefusesAWorkFolderThatItCannotSearch(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root can list every folder")
	}
	need(t, nil)
	work := Tree(t, Files{".env": "SECRET"})
	OK(t, os.Chmod(work, 0o300))
	defer func() { OK(t, os.Chmod(work, 0o700)) }()
	_, err := script.Run(t.Context(), with("cat .env"), "scripts/s.sh", nil, script.Options{Work: work})
	Contains(t, fmt.Sprint(err), "cannot be checked for credentials")
}

func TestSandboxGrantsAVariableWithItsOwnValue(t *testing.T) {
	_, run := project(t, "skills", nil)
	t.Setenv("TEA", "the host's")
	Equal(t, run(`echo "$TEA"`, script.Options{Runner: script.Sandbox{Env: []string{"TEA=oolong"}}}).Stdout, "oolong\n")
}

// An open folder of the host's would lead past every mount.
func TestSandboxPassesNoOpenFolder(t *testing.T) {
	dir, run := project(t, "skills", Files{"a/.git/HEAD": ""})
	result := run("for fd in /proc/[0-9]*/fd/*; do test -d $fd && readlink $fd; done; echo done", script.Options{Runner: script.Sandbox{ReadOnly: []string{dir}}})
	Equal(t, result.Stdout, "done\n")
}

func TestSandboxLetsGitRead(t *testing.T) {
	if _, err := os.Stat("/usr/bin/git"); err != nil {
		t.Skip("git is not installed in /usr/bin")
	}
	_, run := project(t, "skills", nil)
	OK(t, exec.Command("sh", "-c", "git init -q && git remote add origin https://me:SECRET@example.com/r.git").Run())
	Equal(t, run("git remote get-url origin; git status --short", script.Options{}), script.Result{Stdout: "https://example.com/r.git\n?? skills/\n"})
}

func TestSandboxRefusesTooManyGuards(t *testing.T) {
	need(t, nil)
	files := Files{}
	for i := range 1001 {
		files[fmt.Sprint(i, ".env")] = ""
	}
	_, err := script.Run(t.Context(), with("true"), "scripts/s.sh", nil, script.Options{Work: Tree(t, files)})
	if !errors.Is(err, skills.ErrTooLarge) {
		t.Errorf("got %v, want ErrTooLarge", err)
	}
}

func TestScratchIsBounded(t *testing.T) {
	need(t, nil)
	t.Setenv("TMPDIR", t.TempDir())
	run := func(code string, limit int64) script.Result {
		return Must(script.Run(t.Context(), with(code), "scripts/s.sh", nil, script.Options{Runner: script.Sandbox{MaxScratch: limit}, Keep: true}))
	}
	for _, dir := range []string{"/tmp", "/dev/shm", "/work"} {
		t.Run(dir, func(t *testing.T) {
			fill := "head -c 2000000 /dev/zero > " + dir + "/big"
			Contains(t, run(fill, 1<<20).Stderr, "No space left")
			Equal(t, run(fill, 4<<20).ExitCode, 0)
			Equal(t, run(fill, -1).ExitCode, 0)
			Equal(t, strings.Fields(run("df -B1 --output=size "+dir, 0).Stdout)[1], fmt.Sprint(script.DefaultMaxScratch))
		})
	}
	t.Run("/dev", func(t *testing.T) {
		Contains(t, run("echo x > /dev/null && echo x > /dev/big", 0).Stderr, "/dev/big: Read-only")
	})
	t.Run("a file with a hole", func(t *testing.T) {
		Contains(t, run("truncate -s 1T big", 0).Stderr, "not all of the work folder was kept")
	})
	t.Run("files are kept", func(t *testing.T) {
		Equal(t, run("true", 0).Kept, "")
		result := run("mkdir d; echo x > d/f; ln -s /etc/passwd link; mkfifo pipe; exit 3", 0)
		Equal(t, result.ExitCode, 3)
		dir := result.Kept
		Equal(t, snapshot(t, dir), Files{dir: "a folder", dir + "/d": "a folder", dir + "/d/f": "x\n", dir + "/link": "-> /etc/passwd"})
	})
	t.Run("an old bubblewrap", func(t *testing.T) {
		bin := t.TempDir()
		OK(t, os.WriteFile(bin+"/bwrap", []byte("#!/bin/sh\necho 'bwrap: Unknown option --size' >&2; exit 1"), 0o755))
		t.Setenv("PATH", bin)
		_, err := script.Run(t.Context(), with("true"), "scripts/s.sh", nil, script.Options{})
		Equal(t, errors.Is(err, script.ErrNoSandbox), true)
		Contains(t, fmt.Sprint(err), "0.7 or later")
	})
}
