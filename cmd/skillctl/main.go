// Command skillctl shows, checks and manages Agent Skills. Results go to
// standard output and messages to standard error; it exits with 1 on failure.
package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/skills/skills/cmd/skillctl/internal/screen"
)

func main() {
	cmd := newCommand()
	stdout, stderr := screen.Open(os.Stdout, os.Stderr)
	cmd.SetOut(stdout)
	cmd.SetErr(stderr)
	slog.SetDefault(slog.New(sentences{out: stderr})) // for what logs without being given a logger, as net/http does

	// The signal's own context has a cause, which net/http would return in place of context.Canceled.
	ctx, cancel := context.WithCancel(context.Background())
	signalled, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(signalled, func() {
		cancel()
		endProgress(cmd)
		stop() // a second interrupt ends the process at once
	})
	os.Exit(execute(ctx, cmd))
}

// execute runs the command line, says why if it fails, and returns the exit code.
func execute(ctx context.Context, root *cobra.Command) int {
	cmd, err := root.ExecuteContextC(ctx)
	endProgress(root)
	if err == nil {
		return 0
	}
	var code exitCode
	if errors.As(err, &code) {
		return int(code)
	}
	if isUnknownCommand := !cmd.Flags().Parsed(); isUnknownCommand {
		err = withUsage(root, errors.New(plainWords(err)))
	}
	sayFailure(root, err)
	return 1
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
	checkShells(cmd)
	return cmd
}

// prepare acts on the shared flags, before any command runs.
func (a *app) prepare(cmd *cobra.Command, _ []string) error {
	if err := checkExclusive(cmd); err != nil {
		return err
	}
	if err := refuseBlank(cmd, flagsThatNeedValues(cmd)...); err != nil {
		return err
	}
	a.logger = a.newLogger(cmd)
	return a.remotes.open(cmd)
}
