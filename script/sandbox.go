package script

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/proc"
)

// ErrNoSandbox means that bubblewrap is missing or cannot work here. The script has not run.
var ErrNoSandbox = errors.New("no sandbox")

// DefaultMaxScratch is the default of [Sandbox.MaxScratch].
const DefaultMaxScratch = 512 << 20

// A Sandbox runs scripts in bubblewrap, on Linux. The system's programs and the
// skill, at /skill, are read-only, and the work folder is /work. The paths that
// the model knows them by, [Job.Aliases], work too. The zero value
// gives no home folder, no network and no variable of the host's.
//
// In the work folder and in granted folders, credential files cannot be opened,
// and repositories and skills are read-only. A skills folder that a script makes
// is renamed when it ends, and the run fails.
type Sandbox struct {
	// Network shares the host's network, its loopback included.
	Network bool
	// Env grants variables: "NAME=value", or "NAME" for the host's value.
	Env []string
	// ReadOnly and Writable grant files and folders, such as the home folder, at their own paths,
	// and under /work if they are in the work folder. To grant a credential, a .git or a skills
	// folder, name it: a grant of a folder around it leaves it guarded.
	ReadOnly, Writable []string
	// MaxScratch is how many bytes /tmp, /dev/shm and a scratch work folder may each hold.
	// 0 means [DefaultMaxScratch]. Less than 0 is no limit, which bubblewrap before 0.7 needs.
	MaxScratch int64
}

// system is what programs need. The rest of /etc may hold secrets.
var system = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store",
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime", "/etc/fonts", "/etc/mime.types",
	"/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/pki/ca-trust", "/etc/pki/tls/certs",
}

// Run implements [Runner]. It looks through the folders that the script is given,
// plans the mounts that guard them, runs the script, and undoes what no mount can prevent.
func (s Sandbox) Run(ctx context.Context, job Job) (int, error) {
	bwrap, err := exec.LookPath("bwrap")
	if err != nil || runtime.GOOS != "linux" {
		return 0, fmt.Errorf("%w: it needs Linux with bubblewrap (bwrap) installed", ErrNoSandbox)
	}
	s.MaxScratch = cmp.Or(s.MaxScratch, DefaultMaxScratch)
	shares, err := s.shares(job)
	if err != nil {
		return 0, err
	}
	before, err := newSurvey(ctx, job, shares)
	if err != nil {
		return 0, err
	}
	paths := planLayout(job, shares)
	mounts, err := planMounts(paths.shares, before)
	if err != nil {
		return 0, err
	}
	env := s.variables(job)
	launch, err := newLaunch(ctx, job, trustedDirs(variable(env, "PATH")+":"+os.Getenv("PATH"), shares))
	if err != nil {
		return 0, err
	}
	help, _ := exec.CommandContext(ctx, bwrap, "--help").Output() // a bubblewrap that fails says why when it is run
	line := &commandLine{bindsOpenFiles: bytes.Contains(help, []byte("--ro-bind-fd"))}
	defer line.close()
	line.env = prepend(env, "PATH", launch.show(line, paths.shares)...)
	if err := s.describe(line, job, slices.Concat(paths.covers, mounts), paths.links); err != nil {
		return 0, err
	}

	job.Args = paths.moved.apply(job.Args)
	code, runErr := s.execute(ctx, bwrap, line, job, launch)
	undone, err := before.undoChanges(context.WithoutCancel(ctx))
	if err != nil { // a run that timed out has no error to carry it
		fmt.Fprintln(job.Stderr, "sandbox:", err)
	}
	if undone && code == 0 {
		code = 1
	}
	return code, errors.Join(runErr, err)
}

// variables returns the script's environment.
func (s Sandbox) variables(job Job) []string {
	env := append(cacheVariables("/tmp/.cache"), "PATH=/usr/local/bin:/usr/bin:/bin", "HOME=/work", "SKILL_DIR=/skill")
	if job.Plugin != "" {
		env = append(env, "CLAUDE_PLUGIN_ROOT=/plugin")
	}
	if !s.Network { // uv then fails at once, and says why
		env = append(env, "UV_OFFLINE=1")
	}
	return prepend(environment(env, s.Env), "PYTHONPATH", place(job, job.Skill))
}

// worksInMemory reports whether /work is a bounded file system that stands in for job.Work.
func (s Sandbox) worksInMemory(job Job) bool { return job.Scratch && s.MaxScratch > 0 }

// describe adds the options that lay out the sandbox. Their order counts: a later mount covers an earlier one.
func (s Sandbox) describe(line *commandLine, job Job, mounts []mount, links redirection) error {
	line.add("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
	if err := s.addSystem(line); err != nil {
		return err
	}
	line.add("--ro-bind", job.Skill, "/skill")
	if job.Plugin != "" {
		line.add("--ro-bind", job.Plugin, "/plugin")
	}
	s.addScratch(line, job)
	for name, target := range links {
		line.add("--symlink", target, name)
	}
	if err := addMounts(line, mounts); err != nil {
		return err
	}
	line.add("--chdir", "/work")
	return nil
}

// addSystem adds what programs need of the host, and the network if it is granted.
func (s Sandbox) addSystem(line *commandLine) error {
	shared := system
	// Programs look up their user and localhost. These stand in for the host's lists.
	stubs := map[string]string{"/etc/passwd": fmt.Sprintf("skill:x:%d:%d::/work:/bin/sh\n", os.Getuid(), os.Getgid())}
	if s.Network {
		line.add("--share-net")
		shared = slices.Concat(system, []string{"/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf"})
	} else {
		stubs["/etc/hosts"] = "127.0.0.1 localhost\n"
	}
	for _, path := range shared {
		line.add("--ro-bind-try", path, path)
	}
	for path, content := range stubs {
		if err := line.addFile(path, content); err != nil {
			return err
		}
	}
	line.add("--proc", "/proc", "--dev", "/dev")
	return nil
}

// addScratch adds the folders that live in memory.
func (s Sandbox) addScratch(line *commandLine, job Job) {
	scratch := []string{"/tmp", "/dev/shm"}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(home, "/usr/") {
		scratch = append(scratch, home) // or it would show among the system's files
	}
	if s.worksInMemory(job) {
		scratch = append(scratch, "/work")
	}
	for _, path := range scratch {
		if s.MaxScratch > 0 {
			line.add("--size", strconv.FormatInt(s.MaxScratch, 10))
		}
		line.add("--tmpfs", path)
	}
}

// addMounts adds the host's folders with their guards, and then makes the sandbox's own read-only.
func addMounts(line *commandLine, mounts []mount) error {
	// These turn read-only last, since a grant may need a mount point in them.
	sealed := []string{"/dev", "/"}
	for _, m := range mounts {
		var err error
		switch m.access {
		case writable:
			err = line.bind("--bind", m)
		case readOnly:
			err = line.bind("--ro-bind", m)
		case cleaned:
			err = line.addFile(m.at, cleanGitConfig(m.host))
		case hiddenFile: // bubblewrap binds it without device access, so it cannot be opened
			line.add("--ro-bind", os.DevNull, m.at)
		case hiddenFolder:
			line.add("--tmpfs", m.at)
			sealed = append(sealed, m.at)
		}
		if err != nil {
			return err
		}
	}
	for _, path := range sealed {
		line.add("--remount-ro", path)
	}
	return nil
}

// execute runs the script in the sandbox that line describes.
//
// Bubblewrap exits with the script's code, and with 1 if it fails itself. The two
// are told apart by its status reports, which have an exit code only if the script ran.
func (s Sandbox) execute(ctx context.Context, bwrap string, line *commandLine, job Job, launch *launch) (int, error) {
	status, report, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer status.Close()
	line.add("--json-status-fd", line.pass(report))

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var scratch *scratchFolder
	if s.worksInMemory(job) {
		if scratch, err = holdScratch(ctx, line, status, job.Skill); err != nil {
			return 0, err
		}
	}

	script := path.Join(place(job, job.Skill), job.Script)
	args := slices.Concat(line.args, []string{"--"}, launch.argv, []string{script}, job.Args)
	cmd := exec.CommandContext(ctx, bwrap, args...)
	// Set on bwrap itself: the script can read its environment in /proc, and anyone its arguments.
	cmd.Env = line.env
	said := proc.NewOutput(maxSaid)
	cmd.Stdin = job.Stdin
	cmd.Stdout = job.Stdout
	cmd.Stderr = io.MultiWriter(said, job.Stderr)
	cmd.ExtraFiles = line.files
	code, err := exitCode(proc.Run(cmd))
	interrupted := ctx.Err() != nil
	cancel()
	report.Close()

	var reported []byte
	if scratch != nil {
		<-scratch.settled
		reported = scratch.reported.Bytes()
		if err := scratch.copyTo(job.Work, s.MaxScratch); err != nil {
			fmt.Fprintf(job.Stderr, "sandbox: not all of the work folder was kept: %v\n", err)
			return cmp.Or(code, 1), nil
		}
	}
	if err != nil || code == 0 || interrupted {
		return code, err
	}
	rest, _ := io.ReadAll(status) // what is missing counts as a failure to start
	if started := bytes.Contains(append(reported, rest...), []byte("exit-code")); started {
		launch.advise(job.Stderr, said.String(), &s)
		return code, nil
	}
	return 0, startError(text.Line(said.String()))
}
