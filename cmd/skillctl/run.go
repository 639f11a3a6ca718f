package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/script"
)

func isTerminal(f *os.File) bool {
	info, err := f.Stat()
	return err != nil || info.Mode()&os.ModeCharDevice != 0
}

// A terminalWriter spells out control characters as they stream by.
type terminalWriter struct {
	w    io.Writer
	held []byte // the start of a character, or of a CRLF, whose rest is yet to come
}

func (t *terminalWriter) Write(p []byte) (int, error) {
	t.held = append(t.held, p...)
	whole := len(t.held)
	for i := max(0, whole-utf8.UTFMax); i < len(t.held); i++ {
		if rest := t.held[i:]; !utf8.FullRune(rest) || string(rest) == "\r" {
			whole = i
			break
		}
	}
	return len(p), t.pass(whole)
}

func (t *terminalWriter) flush() error { return t.pass(len(t.held)) }

// pass writes the first n bytes that are held.
func (t *terminalWriter) pass(n int) error {
	if n == 0 {
		return nil
	}
	_, err := io.WriteString(t.w, text.Terminal(string(t.held[:n])))
	t.held = append(t.held[:0], t.held[n:]...)
	return err
}

func (a *app) run() *cobra.Command {
	opts := script.Options{Keep: true}
	var sandbox script.Sandbox
	var unsandboxed bool
	cmd := &cobra.Command{
		Use: "run NAME SCRIPT [-- ARGS...]", Short: "Run a skill's script in a sandbox", Args: takes(2, many), ValidArgsFunction: a.completeName,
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
			stdout := &terminalWriter{w: cmd.OutOrStdout()}
			stderr := &terminalWriter{w: cmd.ErrOrStderr()}
			if !a.json {
				opts.Stdout = stdout
				opts.Stderr = stderr
				if !isTerminal(os.Stdout) { // a file or a pipe gets the bytes
					opts.Stdout = cmd.OutOrStdout()
				}
			}
			result, err := script.Run(cmd.Context(), skill, args[1], args[2:], opts)
			err = errors.Join(err, stdout.flush(), stderr.flush())
			if errors.Is(err, script.ErrNoSandbox) {
				return fmt.Errorf("%w\n--unsandboxed runs it with all your rights", err)
			} else if err != nil {
				return err
			}
			if a.json {
				err = a.print(cmd, result, nil)
			}
			if result.Kept != "" {
				tell(cmd, screen.Plain("the script's files are in "), screen.Whole(result.Kept))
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
	flags.IntVar(&opts.MaxOutput, "max-output", 1<<20, "with --json, keep this many `BYTES` of each output, from its head and tail")
	flags.Int64Var(&sandbox.MaxScratch, "max-scratch", script.DefaultMaxScratch, "let /tmp, /dev/shm and a new work folder hold this many `BYTES` each; -1 for no limit")
	flags.BoolVar(&sandbox.Network, "network", false, "grant the network")
	flags.StringArrayVar(&sandbox.Env, "env", nil, "grant a variable, as `NAME` or NAME=value; repeatable")
	flags.StringArrayVar(&sandbox.ReadOnly, "read", nil, "grant reading `PATH`; repeatable")
	flags.StringArrayVar(&sandbox.Writable, "write", nil, "grant writing `PATH`; repeatable")
	flags.BoolVar(&unsandboxed, "unsandboxed", false, "run with all your rights, and no sandbox")
	return cmd
}
