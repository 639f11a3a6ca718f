package script

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// runtimesDir is where a sandbox shows the runtimes that are installed outside the system's folders.
const runtimesDir = "/runtime"

// portable are the runtimes that work when their files are shown at another path.
var portable = []string{"node", "deno", "bun", "tsx", "uv"}

// uvRun runs a Python script with the dependencies that its header lists.
var uvRun = []string{"uv", "run", "--quiet", "--script"}

// typeScript are the ways to run TypeScript. Those that take the whole language come first.
var typeScript = [][]string{
	{"bun", "run"},
	{"tsx"},
	{"node", "--experimental-strip-types", "--disable-warning=ExperimentalWarning"},
	{"deno", "run", "--allow-all"},
}

// A launch is a job's interpreter, fitted to what is installed.
type launch struct {
	argv     []string
	programs map[string]string // the runtimes that it needs, by name, as the host's paths
	lacksUV  bool              // the script lists dependencies, and runs without uv
}

// newLaunch chooses among the runtimes in dirs.
func newLaunch(ctx context.Context, job Job, dirs []string) (*launch, error) {
	l := &launch{argv: job.Interpreter, programs: map[string]string{}}
	name := programName(job.Interpreter)
	isTypeScript := slices.Contains([]string{".ts", ".mts", ".cts"}, strings.ToLower(path.Ext(job.Script)))
	if isTypeScript && (name == "node" || name == "npx") {
		return l, l.chooseTypeScript(ctx, dirs)
	}
	if slices.Contains(portable, name) {
		l.need(ctx, dirs, name)
	}
	if slices.Equal(l.argv, uvRun) && l.programs["uv"] == "" { // its dependencies may be installed
		l.argv = []string{"python3"}
		l.lacksUV = true
	}
	return l, nil
}

func (l *launch) chooseTypeScript(ctx context.Context, dirs []string) error {
	for _, argv := range typeScript {
		var options []string
		if argv[0] == "node" {
			options = argv[1:]
		}
		if l.need(ctx, dirs, argv[0], options...) {
			l.argv = argv
			return nil
		}
	}
	return fmt.Errorf("%w: to run TypeScript, install node 22.6 or later, deno, bun or tsx, outside the work folder", exec.ErrNotFound)
}

// need records the first program of that name in dirs that accepts the options.
func (l *launch) need(ctx context.Context, dirs []string, name string, options ...string) (found bool) {
	for _, dir := range dirs {
		program, err := exec.LookPath(filepath.Join(dir, name))
		if err != nil || !filepath.IsAbs(program) {
			continue
		}
		if isBatchFile(program) || !accepts(ctx, program, options) {
			continue
		}
		l.programs[name] = program
		if name == "tsx" { // it is itself a script for Node
			return l.need(ctx, dirs, "node")
		}
		return true
	}
	return false
}

// accepts reports whether program knows the options, as an old Node may not.
func accepts(ctx context.Context, program string, options []string) bool {
	if len(options) == 0 {
		return true
	}
	args := slices.Concat(options, []string{"--version"})
	return exec.CommandContext(ctx, program, args...).Run() == nil
}

// programName returns the name of the program that an interpreter's command line starts, past any env.
func programName(interpreter []string) string {
	for _, word := range strings.Fields(strings.Join(interpreter, " ")) {
		isForEnv := path.Base(word) == "env" || strings.HasPrefix(word, "-") || strings.Contains(word, "=")
		if !isForEnv {
			return path.Base(word)
		}
	}
	return ""
}

// trustedDirs returns the folders of a PATH, without those where a script could have put a program.
func trustedDirs(list string, shares []mount) []string {
	isWritable := func(name string) bool { return writableThrough(shares, name) }
	return slices.DeleteFunc(filepath.SplitList(list), func(dir string) bool {
		leadsIn := func(name string) bool { return isWritable(resolve(filepath.Join(dir, name))) }
		return isWritable(dir) || isWritable(resolve(dir)) || slices.ContainsFunc(portable, leadsIn)
	})
}

// show adds the launch's runtimes to a sandbox, and returns their folders for its PATH.
// Only a runtime's own files are shown, since the folder around it may be the home folder.
func (l *launch) show(line *commandLine, shares []mount) (dirs []string) {
	for name, program := range l.programs {
		program = resolve(program)
		top := path.Join(runtimesDir, name)
		at := path.Join(top, "bin", name)
		dirs = append(dirs, path.Dir(at))

		isGranted := slices.ContainsFunc(shares, func(share mount) bool { return share.at == share.host && within(share.at, program) })
		isAmongSystem := slices.ContainsFunc(system, func(dir string) bool { return within(dir, program) })
		if isGranted || isAmongSystem {
			line.add("--symlink", program, at)
			continue
		}
		if modules, rest, ok := strings.Cut(program, "/node_modules/tsx/"); ok {
			for _, pkg := range []string{"tsx", "esbuild", "@esbuild", "get-tsconfig", "resolve-pkg-maps"} {
				line.add("--ro-bind-try", path.Join(modules, "node_modules", pkg), path.Join(top, "node_modules", pkg))
			}
			line.add("--symlink", path.Join(top, "node_modules/tsx", rest), at)
			continue
		}
		line.add("--ro-bind", program, at)
		prefix := path.Dir(path.Dir(program))
		if isFile(prefix + "/conda-meta/history") { // conda links programs to ../lib
			line.add("--ro-bind-try", prefix+"/lib", top+"/lib")
		}
	}
	slices.Sort(dirs)
	return dirs
}

// isFile reports whether name leads to a regular file.
func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}
