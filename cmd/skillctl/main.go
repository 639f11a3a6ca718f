// Command skillctl shows, checks and manages Agent Skills. Results go to
// standard output and messages to standard error; it exits with 1 on failure.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/jsonfile"
	"github.com/skills/skills/internal/core/text"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once
	err := newCommand().ExecuteContext(ctx)
	if code := exitCode(0); errors.As(err, &code) {
		os.Exit(int(code))
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "skillctl:", text.Terminal(err.Error()))
		os.Exit(1)
	}
}

// app holds the flags that all commands share.
type app struct {
	roots, plugins []string
	remotes        remotes
	json           bool
	logger         *slog.Logger // set by a command that logs
}

func newCommand() *cobra.Command {
	a := &app{}
	cmd := &cobra.Command{
		Use:               "skillctl",
		Short:             "Show, check and manage Agent Skills",
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return a.remotes.open(cmd) },
		PersistentPostRun: func(*cobra.Command, []string) { a.remotes.close() },
	}
	flags := cmd.PersistentFlags()
	flags.StringArrayVar(&a.roots, "root", nil, "look in `DIR` instead of the standard folders; repeatable, earliest wins")
	flags.StringArrayVar(&a.plugins, "plugin", nil, "like --root, for the plugin or marketplace in `DIR`")
	a.remotes.addFlags(cmd)
	flags.BoolVar(&a.json, "json", false, "print JSON")
	cobra.CheckErr(errors.Join(cmd.MarkPersistentFlagDirname("root"), cmd.MarkPersistentFlagDirname("plugin")))
	group := func(title string, commands ...*cobra.Command) {
		cmd.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, c := range commands {
			c.GroupID = title
			cmd.AddCommand(c)
		}
	}
	group("Inspect", a.list(), a.prompt(), a.show(), a.read(), a.search(), a.stats(), a.doctor(), a.watch())
	group("Write", a.newSkill(), a.validate(), a.lint(), a.pack(), a.eval())
	group("Manage", a.install(), a.update(), a.status(), a.remove(), a.forgetTokenHost(), a.log(), a.rollback(), a.prune(), a.run())
	group("Learn", a.note(), a.learn(), a.propose(), a.review())
	group("Share", a.serve(), a.export())
	return cmd
}

// named returns the roots that the flags name, or nil.
func (a *app) named() (roots []skills.Root) {
	for _, dir := range a.roots {
		roots = append(roots, skills.Dir(dir))
	}
	for _, dir := range a.plugins {
		roots = append(roots, skills.Plugin(dir))
	}
	return append(roots, a.remotes.roots...)
}

// checkNamed fails for a missing root. The library waits for one to appear; here it is a typing mistake.
func (a *app) checkNamed() error {
	for _, dir := range slices.Concat(a.roots, a.plugins) {
		if _, err := os.Stat(dir); err != nil {
			return err
		}
	}
	return nil
}

// registry loads the skills that the flags name.
func (a *app) registry(ctx context.Context, opts skills.Options) (*skills.Registry, error) {
	opts.Roots = append(opts.Roots, a.named()...)
	if opts.Roots == nil {
		opts.Roots = skills.StandardRoots(".")
	}
	return skills.New(ctx, opts)
}

// using makes a command's function out of one that needs the registry.
func (a *app) using(run func(cmd *cobra.Command, r *skills.Registry, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := a.checkNamed(); err != nil {
			return err
		}
		r, err := a.registry(cmd.Context(), skills.Options{Logger: a.logger})
		if err != nil {
			return err
		}
		return run(cmd, r, args)
	}
}

// print writes v as JSON under --json, and otherwise what write writes, made safe for a terminal.
func (a *app) print(cmd *cobra.Command, v any, write func(w io.Writer)) error {
	var b strings.Builder
	if a.json {
		data, err := jsonfile.Encode(v)
		if err != nil {
			return err
		}
		b.Write(data)
	} else {
		write(&b)
	}
	// Within a JSON string, the escapes that Terminal writes mean the same characters.
	_, err := io.WriteString(cmd.OutOrStdout(), text.Terminal(b.String()))
	return err
}

// say writes a message to standard error.
func say(cmd *cobra.Command, format string, args ...any) {
	cmd.PrintErrln(text.Terminal(fmt.Sprintf(format, args...)))
}

// nonNil makes an empty list [] in JSON, not null.
func nonNil[T any](list []T) []T { return append([]T{}, list...) }

// completeName completes a command's first argument with the names of skills.
func (a *app) completeName(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	if err := a.remotes.open(cmd); err != nil { // cobra runs no hook of the command that it completes
		return nil, cobra.ShellCompDirectiveError
	}
	r, err := a.registry(cmd.Context(), skills.Options{})
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	var names []cobra.Completion
	for _, info := range r.List() {
		// Some of cobra's shell scripts evaluate what they are offered.
		if strings.HasPrefix(info.Name, prefix) && !strings.ContainsAny(info.Name, "$`\\\"';&|<>(){}*?[]!") {
			names = append(names, info.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
