package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/script"
)

// An exitCode ends the command with a script's own code, and no message.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

func isTerminal(f *os.File) bool {
	info, err := f.Stat()
	return err != nil || info.Mode()&os.ModeCharDevice != 0
}

func (a *app) run() *cobra.Command {
	opts := script.Options{Keep: true}
	var sandbox script.Sandbox
	var unsandboxed bool
	cmd := &cobra.Command{
		Use: "run NAME SCRIPT [-- ARGS...]", Short: "Run a skill's script in a sandbox", Args: cobra.MinimumNArgs(2), ValidArgsFunction: a.completeName,
		RunE: a.using(func(cmd *cobra.Command, r *skills.Registry, args []string) error {
			skill, err := r.OpenAsUser(args[0])
			if err != nil {
				return err
			}
			opts.Runner = sandbox
			if unsandboxed {
				opts.Runner = script.Unsandboxed{Env: sandbox.Env}
			}
			if !isTerminal(os.Stdin) {
				opts.Stdin = os.Stdin
			}
			for _, folder := range r.Folders() {
				if filepath.IsAbs(folder.Path) { // others are not on disk
					opts.Roots = append(opts.Roots, folder.Path)
				}
			}
			result, err := script.Run(cmd.Context(), skill, args[1], args[2:], opts)
			if errors.Is(err, script.ErrNoSandbox) {
				return fmt.Errorf("%w\n--unsandboxed runs it with all your rights", err)
			} else if err != nil {
				return err
			}
			if a.json || isTerminal(os.Stdout) {
				err = a.print(cmd, result, func(w io.Writer) { fmt.Fprint(w, result.Stdout) })
			} else { // a file or a pipe gets the bytes
				_, err = io.WriteString(cmd.OutOrStdout(), result.Stdout)
			}
			if !a.json {
				cmd.PrintErr(text.Terminal(result.Stderr))
			}
			if result.Kept != "" {
				say(cmd, "the script's files are in %s", result.Kept)
			}
			if result.TimedOut {
				return fmt.Errorf("the script was ended after %v", opts.Timeout)
			} else if result.ExitCode != 0 {
				return exitCode(result.ExitCode)
			}
			return err
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.Work, "work", "", "the `DIR` that the script works in and may write to (default: a new one)")
	flags.DurationVar(&opts.Timeout, "timeout", time.Minute, "end the script after this long")
	flags.IntVar(&opts.MaxOutput, "max-output", 1<<20, "keep this many `BYTES` of each output, from its head and tail")
	flags.Int64Var(&sandbox.MaxScratch, "max-scratch", script.DefaultMaxScratch, "let /tmp, /dev/shm and a new work folder hold this many `BYTES` each; -1 for no limit")
	flags.BoolVar(&sandbox.Network, "network", false, "grant the network")
	flags.StringArrayVar(&sandbox.Env, "env", nil, "grant a variable, as `NAME` or NAME=value; repeatable")
	flags.StringArrayVar(&sandbox.ReadOnly, "read", nil, "grant reading `PATH`; repeatable")
	flags.StringArrayVar(&sandbox.Writable, "write", nil, "grant writing `PATH`; repeatable")
	flags.BoolVar(&unsandboxed, "unsandboxed", false, "run with all your rights, and no sandbox")
	return cmd
}
