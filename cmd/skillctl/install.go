package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skills/skills/internal/support/download"
	"github.com/skills/skills/lint"
	"github.com/skills/skills/store"
)

// managing gives cmd the flags that choose a store, and run for its function.
func (a *app) managing(cmd *cobra.Command, run func(s *store.Store, args []string) error) *cobra.Command {
	var dir string
	var global bool
	var opts store.Options
	cmd.Flags().StringVar(&dir, "to", "", "the skills `DIR` (default: the project's .agents/skills)")
	cmd.Flags().BoolVarP(&global, "global", "g", false, "use the user's ~/.agents/skills")
	cmd.Flags().StringVar(&opts.LockFile, "lock", "", "the lock `FILE`, if not the folder's own")
	token := tokenFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("to", "global")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		switch {
		case global:
			dir, err = store.UserDir()
		case dir != "":
		case len(a.roots) == 1:
			dir = a.roots[0]
		case len(a.roots)+len(a.plugins) > 0:
			err = errors.New("name one skills folder, with --to")
		default:
			dir, err = store.ProjectDir(".")
		}
		if err != nil {
			return err
		}
		if opts.Client, err = token.client(cmd); err != nil {
			return err
		}
		progress, endProgress := showProgress(cmd)
		defer endProgress()
		opts.Progress = progress
		s, err := store.Open(dir, opts)
		if err == nil {
			err = run(s, args)
		}
		var denied *download.Unauthorized
		switch {
		case errors.As(err, &denied):
			return fmt.Errorf("%w\nPut it in $%s, and pass --token-host %s", denied, tokenVariable, denied.Host)
		case errors.Is(err, store.ErrRisky):
			return fmt.Errorf("%w\nRead the skill; --allow-risks then overrides this", err)
		case errors.Is(err, store.ErrConflict):
			return fmt.Errorf("%w\n--force goes ahead, and keeps the old files for skillctl rollback", err)
		}
		return err
	}
	return cmd
}

func installFlags(cmd *cobra.Command) *store.InstallOptions {
	var opts store.InstallOptions
	cmd.Flags().BoolVar(&opts.Force, "force", false, "replace a folder that was not installed, or was edited since")
	cmd.Flags().BoolVar(&opts.AllowRisks, "allow-risks", false, "go ahead in spite of security findings")
	return &opts
}

// installed prints what an install or update came to.
func (a *app) installed(cmd *cobra.Command, verb string, report store.Report, err error) error {
	for _, note := range report.Skipped {
		say(cmd, "skipped %s", note)
	}
	for _, c := range report.Changes {
		for _, d := range c.Findings {
			if lint.IsSecurity(d) || d.Code == "name-mismatch" { // it will load under another name
				say(cmd, "%s/%s", c.Name, d)
			}
		}
	}
	if err != nil {
		for _, c := range report.Changes {
			if c.Applied {
				say(cmd, "%s %s", verb, c.Name)
			}
		}
		return err
	}
	return a.print(cmd, report, func(w io.Writer) {
		for _, c := range report.Changes {
			if c.Diff == "" {
				fmt.Fprintln(w, "unchanged", c.Name)
			} else {
				fmt.Fprintln(w, verb, c.Name)
			}
		}
	})
}

func (a *app) install() *cobra.Command {
	cmd := &cobra.Command{
		Use: "install SOURCE", Short: "Install skills from a folder, an archive, a URL or a git repository", Args: cobra.MaximumNArgs(1),
		Example: `  skillctl install ./brew-tea
  skillctl install https://example.com/brew-tea.zip -g
  skillctl install owner/repo/subfolder#v1@brew-tea
  skillctl install --frozen`,
	}
	opts := installFlags(cmd)
	frozen := cmd.Flags().Bool("frozen", false, "with no SOURCE: install exactly what the lock file says, or fail")
	agents := agentFlag(cmd)
	return a.managing(cmd, func(s *store.Store, args []string) (err error) {
		if err := agents.check(cmd, s); err != nil {
			return err
		}
		var report store.Report
		switch {
		case *frozen == (len(args) == 1):
			return errors.New("give either a SOURCE or --frozen")
		case *frozen:
			report, err = s.InstallFrozen(cmd.Context(), *opts)
		default:
			report, err = s.Install(cmd.Context(), args[0], *opts)
		}
		return errors.Join(a.installed(cmd, "installed", report, err), agents.link(cmd, s, report))
	})
}

func (a *app) update() *cobra.Command {
	cmd := &cobra.Command{Use: "update [NAME...]", Short: "Show how installed skills have changed at their sources, and update them"}
	opts := installFlags(cmd)
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	return a.managing(cmd, func(s *store.Store, names []string) error {
		opts.Confirm = func(changes []store.Change) error {
			if a.json && *yes {
				return nil // the report has the differences
			}
			err := a.print(cmd, changes, func(w io.Writer) {
				for _, c := range changes {
					fmt.Fprint(w, c.Diff)
				}
			})
			if err != nil || *yes {
				return err
			}
			cmd.PrintErr("Update? [y/N] ")
			answer := make(chan string, 1)
			go func() {
				line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // no input is no
				answer <- strings.ToLower(strings.TrimSpace(line))
			}()
			select {
			case line := <-answer:
				if line == "y" || line == "yes" {
					return nil
				}
			case <-cmd.Context().Done():
			}
			return errors.New("nothing was updated; --yes updates without asking")
		}
		adopt(cmd, s, names)
		report, err := s.Update(cmd.Context(), names, *opts)
		return a.installed(cmd, "updated", report, err)
	})
}

func (a *app) remove() *cobra.Command {
	cmd := &cobra.Command{Use: "remove NAME...", Short: "Remove skills, keeping them for rollback", Args: cobra.MinimumNArgs(1), ValidArgsFunction: a.completeName}
	force := cmd.Flags().Bool("force", false, "remove a folder that was not installed, or was edited since")
	return a.managing(cmd, func(s *store.Store, names []string) error {
		for _, name := range names {
			if err := s.Remove(cmd.Context(), name, *force); err != nil {
				return err
			}
			if err := a.print(cmd, map[string]string{"removed": name}, func(w io.Writer) { fmt.Fprintln(w, "removed", name) }); err != nil {
				return err
			}
		}
		return nil
	})
}
