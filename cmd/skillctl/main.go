// Command skillctl shows, checks and manages Agent Skills. Results go to
// standard output and messages to standard error; it exits with 1 on failure.
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/support/local"
)

func main() {
	cmd := newCommand()
	stdout, stderr := screen.Open(os.Stdout, os.Stderr)
	cmd.SetOut(stdout)
	cmd.SetErr(stderr)
	slog.SetDefault(slog.New(sentences{out: stderr})) // for what logs without being given a logger, as net/http does

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		endProgress(cmd)
		stop() // a second interrupt ends the process at once
	})
	err := cmd.ExecuteContext(ctx)
	endProgress(cmd)
	var code exitCode
	if errors.As(err, &code) {
		os.Exit(int(code))
	}
	if err != nil {
		sayFailure(cmd, err)
		os.Exit(1)
	}
}

// app holds the flags that all commands share.
type app struct {
	roots, plugins []string
	remotes        remotes
	json           bool
	logger         *slog.Logger // for standard error
}

func newCommand() *cobra.Command {
	a := &app{}
	cmd := &cobra.Command{
		Use:               "skillctl",
		Short:             "Show, check and manage Agent Skills",
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: a.prepare,
		PersistentPostRun: func(*cobra.Command, []string) { a.remotes.close() },
	}
	cmd.SetHelpFunc(showHelp)
	cmd.SetUsageFunc((*cobra.Command).Help)
	cmd.SetFlagErrorFunc(explainFlag)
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
	group("Write", rootless(a.newSkill()), rootless(a.validate()), rootless(a.lint()), rootless(a.pack()), a.eval())
	group("Manage", a.install(), a.update(), a.status(), a.remove(), rootless(a.forgetTokenHost()), a.log(), a.rollback(), a.prune(), a.run())
	group("Learn", a.note(), a.learn(), a.propose(), a.review())
	group("Share", a.serve(), a.export())
	checkHelpTopics(cmd)
	return cmd
}

// prepare acts on the shared flags, before any command runs.
func (a *app) prepare(cmd *cobra.Command, _ []string) error {
	if err := checkExclusive(cmd); err != nil {
		return err
	}
	a.logger = a.newLogger(cmd)
	return a.remotes.open(cmd)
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
func (a *app) registry(cmd *cobra.Command, opts skills.Options) (*skills.Registry, error) {
	opts.Roots = append(opts.Roots, a.named()...)
	if opts.Roots == nil {
		opts.Roots = skills.StandardRoots(".")
	}
	return load(cmd, opts)
}

func load(cmd *cobra.Command, opts skills.Options) (*skills.Registry, error) {
	showProgress(cmd, "loading skills")
	defer endProgress(cmd)
	return skills.New(cmd.Context(), opts)
}

// using makes a command's function out of one that needs the registry.
func (a *app) using(run func(cmd *cobra.Command, r *skills.Registry, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := a.checkNamed(); err != nil {
			return err
		}
		r, err := a.registry(cmd, skills.Options{})
		if err != nil {
			return err
		}
		return run(cmd, r, args)
	}
}

// openFolder opens the one skill in dir. Other commands take a skill's name, so
// for a name it says which folder is meant.
func (a *app) openFolder(cmd *cobra.Command, dir string) (*skills.Skill, error) {
	skill, err := local.Open(cmd.Context(), dir)
	if !errors.Is(err, fs.ErrNotExist) {
		return skill, err
	}
	r, loadErr := a.registry(cmd, skills.Options{})
	if loadErr != nil {
		return nil, err
	}
	for _, info := range r.List() {
		if info.Name == dir && info.Dir != "" {
			return nil, fmt.Errorf("%s takes a folder, and the skill %s is in %s", cmd.Name(), dir, info.Dir)
		}
	}
	return nil, err
}

// completeName completes a command's first argument with the names of skills.
func (a *app) completeName(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	if err := a.remotes.open(cmd); err != nil { // cobra runs no hook of the command that it completes
		return nil, cobra.ShellCompDirectiveError
	}
	r, err := a.registry(cmd, skills.Options{})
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
