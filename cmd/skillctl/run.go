package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/skills/skills"
	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/script"
)

// isTerminal is true in doubt, since a script gets less of a terminal than of a pipe.
func isTerminal(f *os.File) bool {
	info, err := f.Stat()
	return err != nil || info.Mode()&os.ModeCharDevice != 0
}

// running holds the flags of run.
type running struct {
	*app
	opts        script.Options
	sandbox     script.Sandbox
	unsandboxed bool
}

func (a *app) run() *cobra.Command {
	s := &running{app: a, opts: script.Options{Keep: true}}
	cmd := &cobra.Command{
		Use: "run NAME SCRIPT [-- ARGS...]", Short: "Run a skill's script in a sandbox", Args: takes(2, many), ValidArgsFunction: a.completeName,
		RunE: a.using(s.run),
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		var unknown *pflag.NotExistError
		if errors.As(err, &unknown) {
			return withUsage(cmd, fmt.Errorf("%w; flags for the script go after --", err))
		}
		return explainFlag(cmd, err)
	})
	flags := cmd.Flags()
	flags.StringVar(&s.opts.Work, "work", "", "the `DIR` that the script works in and may write to (default: a new one)")
	flags.DurationVar(&s.opts.Timeout, "timeout", time.Minute, "end the script after this long")
	flags.IntVar(&s.opts.MaxOutput, "max-output", 1<<20, "with --json, keep this many `BYTES` of each output, from its head and tail")
	flags.Int64Var(&s.sandbox.MaxScratch, "max-scratch", script.DefaultMaxScratch, "let /tmp, /dev/shm and a new work folder hold this many `BYTES` each; -1 for no limit")
	flags.BoolVar(&s.sandbox.Network, "network", false, "grant the network")
	flags.StringArrayVar(&s.sandbox.Env, "env", nil, "grant a variable, as `NAME` or NAME=value; repeatable")
	flags.StringArrayVar(&s.sandbox.ReadOnly, "read", nil, "grant reading `PATH`; repeatable")
	flags.StringArrayVar(&s.sandbox.Writable, "write", nil, "grant writing `PATH`; repeatable")
	flags.BoolVar(&s.unsandboxed, "unsandboxed", false, "run with all your rights, and no sandbox")
	return cmd
}

func (s *running) run(cmd *cobra.Command, r *skills.Registry, args []string) error {
	showProgress(cmd, "opening %s", args[0])
	skill, err := r.OpenAsUserContext(cmd.Context(), args[0])
	endProgress(cmd)
	if err != nil {
		return err
	}
	opts := s.options(r)
	stdout := screen.NewStream(cmd.OutOrStdout())
	stderr := screen.NewStream(cmd.ErrOrStderr())
	if !s.json {
		opts.Stdout = stdout
		opts.Stderr = stderr
		if !isTerminal(os.Stdout) { // a file or a pipe gets the bytes
			opts.Stdout = cmd.OutOrStdout()
		}
	}
	result, err := script.Run(cmd.Context(), skill, args[1], args[2:], opts)
	err = errors.Join(err, stdout.Flush(), stderr.Flush())
	if errors.Is(err, script.ErrNoSandbox) {
		return fmt.Errorf("%w\n--unsandboxed runs it with all your rights", err)
	}
	if err != nil {
		return err
	}

	if s.json {
		err = printJSON(cmd, result)
	}
	if result.Kept != "" {
		tell(cmd, screen.Plain("the script's files are in "), screen.Whole(result.Kept))
	}
	switch {
	case result.TimedOut:
		return fmt.Errorf("the script was ended after %v", opts.Timeout)
	case result.ExitCode != 0:
		return exitCode(result.ExitCode)
	}
	return err
}

// options returns how to run a script of r, but for its output.
func (s *running) options(r *skills.Registry) script.Options {
	opts := s.opts
	opts.Runner = s.sandbox
	if s.unsandboxed {
		opts.Runner = script.Unsandboxed{Env: s.sandbox.Env}
	}
	if !isTerminal(os.Stdin) {
		opts.Stdin = os.Stdin
	}
	for _, folder := range r.Folders() {
		if filepath.IsAbs(folder.Path) { // others are not on disk
			opts.Roots = append(opts.Roots, folder.Path)
		}
	}
	return opts
}
