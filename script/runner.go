package script

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/skills/skills/internal/proc"
	"github.com/skills/skills/internal/text"
)

// ErrNoSandbox means that bubblewrap is missing or cannot work here. The script has not run.
var ErrNoSandbox = errors.New("no sandbox")

// A Sandbox runs scripts in bubblewrap, on Linux. The system's programs and the
// skill, at /skill, are read-only, and the work folder is /work. The zero value
// gives no home folder, no network and no variable of the host's.
type Sandbox struct {
	// Network shares the host's network, its loopback included.
	Network bool
	// Env grants variables: "NAME=value", or "NAME" for the host's value.
	Env []string
	// ReadOnly and Writable grant files and folders, such as the home folder, at their own paths.
	ReadOnly, Writable []string
}

// system is what programs need. The rest of /etc may hold secrets.
var system = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store",
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime", "/etc/fonts", "/etc/mime.types",
	"/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/pki/ca-trust", "/etc/pki/tls/certs",
}

// Run implements [Runner].
func (s Sandbox) Run(ctx context.Context, job Job) (int, error) {
	bwrap, err := exec.LookPath("bwrap")
	if err != nil || runtime.GOOS != "linux" {
		return 0, fmt.Errorf("%w: it needs Linux with bubblewrap (bwrap) installed", ErrNoSandbox)
	}
	args := []string{"--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--json-status-fd", "3"}
	shared := system
	if s.Network {
		args, shared = append(args, "--share-net"), append(slices.Clone(system), "/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf")
	}
	for _, path := range shared {
		args = append(args, "--ro-bind-try", path, path)
	}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(home, "/usr/") {
		args = append(args, "--tmpfs", home)
	}
	args = append(args, "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--ro-bind", job.Skill, "/skill", "--bind", job.Work, "/work")
	grants := map[string]string{}
	for i, path := range slices.Concat(s.Writable, s.ReadOnly) {
		if path, err = filepath.Abs(path); err == nil {
			_, err = os.Stat(path)
		}
		if err != nil {
			return 0, err
		}
		grants[path] = "--ro-bind"
		if i < len(s.Writable) {
			grants[path] = "--bind"
		}
	}
	// Programs look up their user and localhost. These stand in for the host's lists.
	stubs := map[string]string{"/etc/passwd": fmt.Sprintf("skill:x:%d:%d::/work:/bin/sh\n", os.Getuid(), os.Getgid())}
	if !s.Network {
		stubs["/etc/hosts"] = "127.0.0.1 localhost\n"
	}
	files := []*os.File{nil} // descriptors from 3, which is for the status
	for path, content := range stubs {
		r, w, err := os.Pipe()
		if err != nil {
			return 0, err
		}
		defer r.Close()
		_, err = w.WriteString(content)
		if err = errors.Join(err, w.Close()); err != nil {
			return 0, err
		}
		args, files = append(args, "--ro-bind-data", fmt.Sprint(3+len(files)), path), append(files, r)
	}
	for _, path := range slices.Sorted(maps.Keys(grants)) { // a narrower grant comes later, and wins
		args = append(args, grants[path], path, path)
	}
	args = slices.Concat(args, []string{"--remount-ro", "/", "--chdir", "/work", "--"}, job.Interpreter, []string{"/skill/" + job.Script}, job.Args)

	status, report, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer status.Close()
	cmd := exec.CommandContext(ctx, bwrap, args...)
	// Set on bwrap itself: the script can read its environment in /proc, and anyone its arguments.
	cmd.Env = environment([]string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=/work", "SKILL_DIR=/skill"}, s.Env)
	said := proc.NewOutput(1 << 10)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = job.Stdin, job.Stdout, io.MultiWriter(job.Stderr, said), files
	files[0] = report
	code, err := exitCode(proc.Run(cmd))
	report.Close()
	if err != nil || code == 0 || ctx.Err() != nil {
		return code, err
	}
	// bwrap reports an exit code only if the script started.
	if reported, _ := io.ReadAll(status); bytes.Contains(reported, []byte("exit-code")) {
		return code, nil
	} else if strings.Contains(said.String(), "execvp") {
		return 0, fmt.Errorf("%w: %s", exec.ErrNotFound, text.Line(said.String()))
	}
	return 0, fmt.Errorf("%w: %s", ErrNoSandbox, text.Line(said.String()))
}

// Unsandboxed runs scripts with all the rights of this process, apart from its
// variables. It is for a harness that is itself in a container. A time limit ends
// the script's process group, which a script can leave.
type Unsandboxed struct {
	// Env grants variables as [Sandbox.Env] does. PATH is always the host's.
	Env []string
}

// Run implements [Runner].
func (u Unsandboxed) Run(ctx context.Context, job Job) (int, error) {
	argv := slices.Concat(job.Interpreter, []string{filepath.Join(job.Skill, job.Script)}, job.Args)
	if runtime.GOOS == "windows" {
		if len(job.Interpreter) == 0 { // a batch file would hand its arguments to a shell
			return 0, ErrNotScript
		}
		if argv[0] = filepath.Base(argv[0]); argv[0] == "env" {
			argv = argv[1:]
		}
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = job.Work, environment([]string{"HOME=" + job.Work, "SKILL_DIR=" + job.Skill}, append([]string{"PATH"}, u.Env...))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = job.Stdin, job.Stdout, job.Stderr
	return exitCode(proc.Run(cmd))
}

func environment(env, grants []string) []string {
	env = append(env, "LANG=C.UTF-8")
	for _, grant := range grants {
		if strings.Contains(grant, "=") {
			env = append(env, grant)
		} else if value, ok := os.LookupEnv(grant); ok {
			env = append(env, grant+"="+value)
		}
	}
	return env
}

func exitCode(err error) (int, error) {
	if exit := new(exec.ExitError); errors.As(err, &exit) {
		return exit.ExitCode(), nil
	}
	return 0, err
}
