package script

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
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

// need records the first program of that name in dirs. With options, it must be a Node that knows them.
func (l *launch) need(ctx context.Context, dirs []string, name string, options ...string) (found bool) {
	for _, dir := range dirs {
		program, err := exec.LookPath(filepath.Join(dir, name))
		if err != nil || !filepath.IsAbs(program) || isBatchFile(program) {
			continue
		}
		if len(options) > 0 && exec.CommandContext(ctx, program, append(slices.Clone(options), "--version")...).Run() != nil {
			continue
		}
		l.programs[name] = program
		return name != "tsx" || l.need(ctx, dirs, "node")
	}
	return false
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

// cacheVariables keep the runtimes' caches in dir. They would go to HOME, which is the work folder.
func cacheVariables(dir string) []string {
	var env []string
	for _, name := range []string{"UV_CACHE_DIR", "UV_PYTHON_INSTALL_DIR", "DENO_DIR", "BUN_INSTALL_CACHE_DIR", "BUN_RUNTIME_TRANSPILER_CACHE_PATH"} {
		env = append(env, name+"="+filepath.Join(dir, strings.ToLower(name)))
	}
	return env
}

// trustedDirs returns the folders of a PATH, without those where a script could have put a program.
func trustedDirs(list string, shares []mount) []string {
	isWritable := func(name string) bool {
		return slices.ContainsFunc(shares, func(share mount) bool { return share.access == writable && within(share.host, name) })
	}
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
		if isGranted || slices.ContainsFunc(system, func(dir string) bool { return within(dir, program) }) {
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
		if prefix := path.Dir(path.Dir(program)); isFile(prefix + "/conda-meta/history") { // conda links programs to ../lib
			line.add("--ro-bind-try", prefix+"/lib", top+"/lib")
		}
	}
	slices.Sort(dirs)
	return dirs
}

var (
	missingModule  = regexp.MustCompile(`(?:No module named|Cannot find (?:module|package)) '([^'./][^']{0,100})'`)
	missingProgram = regexp.MustCompile(`env: ['‘]?([\w.+-]+)['’]?: No such file|: ([\w.+-]+): (?:command )?not found`)
	missingLibrary = regexp.MustCompile(`([\w.+-]+): error while loading shared libraries`)
	missingNetwork = regexp.MustCompile(`(?i)network (?:was|connectivity is) disabled|failure in name resolution|EAI_AGAIN|could not resolve host`)
)

// advise tells w what to install or grant, if the standard error of a failed script shows it.
// sandbox is nil if the script ran without one.
func (l *launch) advise(w io.Writer, said string, sandbox *Sandbox) {
	module := missingModule.FindStringSubmatch(said)
	program := missingProgram.FindStringSubmatch(said)
	library := missingLibrary.FindStringSubmatch(said)
	isOffline := sandbox != nil && !sandbox.Network
	var advice string
	switch {
	case isOffline && missingNetwork.MatchString(said):
		advice = "the script or its dependencies need the network. Grant it (Sandbox.Network, or --network)"
	case module != nil && l.lacksUV:
		advice = "the script lists its dependencies in a PEP 723 header. Install uv, which provides them"
	case module != nil && sandbox != nil:
		advice = "install the module " + module[1] + " for the system or in the skill's folder. The sandbox does not see one in the home folder"
	case module != nil:
		advice = "install the module " + module[1]
	case program != nil && sandbox != nil:
		advice = howToProvide(program[1] + program[2])
	case library != nil && sandbox != nil:
		advice = "the sandbox cannot see the libraries of " + library[1] + ". " + howToGrant
	default:
		return
	}
	fmt.Fprintf(w, "hint: %s.\n", advice)
}

const howToGrant = "Grant the folder that it is installed in, and PATH (Sandbox.ReadOnly and Env, or --read and --env)"

// howToProvide says what to do about a program that a sandbox does not have.
func howToProvide(program string) string {
	if _, err := exec.LookPath(program); err != nil {
		return "install " + program
	}
	return program + " is installed where the sandbox cannot see it. " + howToGrant
}

// variable returns the value that env gives name.
func variable(env []string, name string) (value string) {
	for _, entry := range env {
		if rest, ok := strings.CutPrefix(entry, name+"="); ok {
			value = rest
		}
	}
	return value
}

// prepend returns env with dirs at the start of the list that name holds.
func prepend(env []string, name string, dirs ...string) []string {
	dirs = slices.Concat(dirs, filepath.SplitList(variable(env, name)))
	return append(env, name+"="+strings.Join(dirs, string(os.PathListSeparator)))
}
