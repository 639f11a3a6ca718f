// Package script is the only code in this module that runs a skill. By default
// it does so in a bubblewrap sandbox, and refuses where there is none.
package script

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/support/proc"
	"github.com/skills/skills/internal/support/tidy"
)

// ErrNotScript is a file that there is no known way to run.
var ErrNotScript = errors.New("not a script: it has no #! line, known ending or execute bit")

// ErrUntrusted is a skill from another host, whose root is not [skills.Root.Trusted].
var ErrUntrusted = errors.New("the skill is from another host, which has not been trusted to run scripts")

// A Runner runs a job somewhere. When ctx ends it must end every process of the
// job. It returns the script's exit code, or an error if the script did not run.
type Runner interface {
	Run(ctx context.Context, job Job) (exitCode int, err error)
}

// A Job is one run of a script. Its parts are passed as they are, never through a shell.
type Job struct {
	Skill string // a scratch copy of the skill's files
	Work  string // the working folder, and the only one to write to
	// Scratch says that Work is an empty folder made for this run, so its size may be bounded.
	Scratch bool
	// Original is the folder that Skill was copied from, or "" if that is not on disk.
	// A script should change neither it nor Roots, which is [Options.Roots].
	Original string
	Roots    []string
	// Plugin is a scratch copy of [skills.PluginFolder.FS], or "". Skill lies within it, as on the host.
	Plugin string
	// Aliases are the paths by which Args may name these folders.
	Aliases []Alias
	// Interpreter is the program that runs Script, with its own arguments. It is empty for a binary.
	// It is node for TypeScript, and uv for Python with a PEP 723 header.
	Interpreter []string
	Script      string // relative to Skill, with slashes; it starts with ".." for a file of Plugin
	Args        []string

	Stdin          io.Reader // may be nil
	Stdout, Stderr io.Writer
}

// Options says how to run a script.
type Options struct {
	// Runner is where it runs. Nil is the zero [Sandbox].
	Runner Runner
	// Work is its working folder, which must exist. "" is a scratch folder that is removed afterwards.
	Work string
	// Keep leaves a scratch folder in place if it is not empty. [Result.Kept] names it.
	Keep bool
	// Roots are the folders that skills are loaded from, as [skills.Registry.Folders] gives
	// them. A [Sandbox] keeps them read-only, as it does the standard ones and the one that holds the skill.
	// [Tool] adds those of its conversation's registry.
	Roots []string
	// Timeout ends it and all that it started. 0 means one minute.
	Timeout time.Duration
	// MaxOutput is how many bytes of each output are kept, from its head and tail. 0 means 16 KiB.
	MaxOutput int
	// Stdin is its input. Nil is none.
	Stdin io.Reader
	// Stdout and Stderr, if set, get all of that output as it comes, and the [Result] has none of it.
	Stdout, Stderr io.Writer

	mapPath func(string) string // the conversation's, under [Tool]
}

// A Result is how a script ended.
type Result struct {
	ExitCode int    `json:"exitCode"` // -1 if it timed out, or a signal ended it outside a sandbox
	TimedOut bool   `json:"timedOut,omitempty"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	Kept     string `json:"kept,omitempty"` // the scratch folder, under [Options.Keep]
}

// Run runs a file of a skill, on disk or not, with the interpreter that its #!
// line or its ending names. The script sees a copy of [skills.Skill.FS], and so
// no withheld file. Its failure or time-out is a result, and no error. If the
// skill's files cannot be reached, the error is [skills.ErrUnavailable].
func Run(ctx context.Context, skill *skills.Skill, script string, args []string, opts Options) (Result, error) {
	r, err := run(ctx, skill, script, args, opts)
	if err != nil {
		return Result{}, &skills.Error{Op: "run", Skill: skill.ID, Path: script, Err: err}
	}
	return r, nil
}

func run(ctx context.Context, skill *skills.Skill, script string, args []string, opts Options) (Result, error) {
	if skill.Untrusted {
		return Result{}, ErrUntrusted
	}
	if opts.Timeout < 0 || opts.MaxOutput < 0 {
		return Result{}, errors.New("a limit is negative")
	}
	job := Job{Original: skill.Dir, Roots: opts.Roots, Args: args, Stdin: opts.Stdin}
	temp, err := os.MkdirTemp("", "skill")
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = tidy.RemoveAll(temp) }()
	job, err = stage(ctx, job, skill, script, temp)
	if err != nil {
		return Result{}, err
	}
	if opts.Work == "" {
		return runInScratch(ctx, job, opts)
	}
	return runInWork(ctx, job, opts)
}

// runInWork runs a job in the folder that the caller gave.
func runInWork(ctx context.Context, job Job, opts Options) (_ Result, err error) {
	job.Work, err = filepath.Abs(opts.Work)
	if err != nil {
		return Result{}, err
	}
	work, err := filepath.EvalSymlinks(job.Work)
	if err != nil {
		return Result{}, err
	}

	// The work folder's aliases come first, so that it wins a path that it shares with a copy.
	copies := job.Aliases
	job.Aliases = nil
	job.addAliases(job.Work, work, job.Work)
	if opts.mapPath != nil {
		job.addAliases(job.Work, work, opts.mapPath(job.Work), opts.mapPath(work))
	}
	job.Aliases = append(job.Aliases, copies...)
	return runJob(ctx, job, opts)
}

// runInScratch runs a job in a new, empty folder.
func runInScratch(ctx context.Context, job Job, opts Options) (Result, error) {
	work, err := os.MkdirTemp("", "skill-work")
	if err != nil {
		return Result{}, err
	}
	job.Work = work
	job.Scratch = true
	result, err := runJob(ctx, job, opts)
	if err != nil || !opts.Keep {
		_ = tidy.RemoveAll(work)
		return result, err
	}
	if isEmpty := os.Remove(work) == nil; !isEmpty {
		result.Kept = work
	}
	return result, nil
}

// runJob runs a job within the limits on time and output.
func runJob(ctx context.Context, job Job, opts Options) (Result, error) {
	maxOutput := cmp.Or(opts.MaxOutput, 16<<10)
	stdout := proc.NewOutput(maxOutput)
	stderr := proc.NewOutput(maxOutput)
	job.Stdout = cmp.Or(opts.Stdout, io.Writer(stdout))
	job.Stderr = cmp.Or(opts.Stderr, io.Writer(stderr))
	if opts.Runner == nil {
		opts.Runner = Sandbox{}
	}
	limited, cancel := context.WithTimeout(ctx, cmp.Or(opts.Timeout, time.Minute))
	defer cancel()
	code, err := opts.Runner.Run(limited, job)
	result := Result{ExitCode: code, Stdout: stdout.String(), Stderr: stderr.String()}
	failed := err != nil || code != 0
	if failed && limited.Err() != nil {
		result.ExitCode = -1
		result.TimedOut = true
		return result, ctx.Err()
	}
	return result, err
}
