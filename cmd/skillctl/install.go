package main

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/support/download"
	"github.com/skills/skills/store"
)

// onFolderOnly is the annotation of a command that cannot work on a remote root.
const onFolderOnly = "on a folder only"

// managing gives cmd the flags that choose a store, and run for its function.
func (a *app) managing(cmd *cobra.Command, run func(s *store.Store, args []string) error) *cobra.Command {
	var folder folderFlags
	folder.add(cmd, "")
	token := tokenFlags(cmd)
	cmd.Annotations = map[string]string{onFolderOnly: "yes"}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, err := token.client(cmd)
		if err != nil {
			return err
		}
		showProgress(cmd, "running %s", cmd.CommandPath())
		progress := func(source string, bytes int64) {
			showProgress(cmd, "fetching %.1f MB: %s", float64(bytes)/1e6, source)
		}
		s, err := a.openStore(folder, store.Options{Client: client, Progress: progress})
		if err != nil {
			return err
		}
		return withAdvice(run(s, args))
	}
	return cmd
}

// withAdvice adds to a store's error the flag that gets past it.
func withAdvice(err error) error {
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

// allSkills is what a bare --allow-risks stands for.
const allSkills = "true"

// allowRisks is a flag that is given bare for all skills, or with the names of some.
type allowRisks struct{ opts *store.InstallOptions }

func (f allowRisks) Type() string { return "names" }

func (f allowRisks) String() string { return strings.Join(f.opts.AllowRisksFor, ",") }

func (f allowRisks) Set(value string) error {
	if value == allSkills || value == "false" {
		f.opts.AllowRisks = value == allSkills
		return nil
	}
	f.opts.AllowRisksFor = append(f.opts.AllowRisksFor, strings.Split(value, ",")...)
	return nil
}

func installFlags(cmd *cobra.Command) *store.InstallOptions {
	var opts store.InstallOptions
	cmd.Flags().BoolVar(&opts.Force, "force", false, "replace a folder that was not installed, or was edited since")
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "say what would happen, and write nothing")
	risks := cmd.Flags().VarPF(allowRisks{&opts}, "allow-risks", "", "go ahead in spite of security findings, for all skills or with =a,b for those")
	risks.NoOptDefVal = allSkills
	return &opts
}

func (a *app) install() *cobra.Command {
	cmd := &cobra.Command{
		Use: "install SOURCE", Short: "Install skills from a folder, an archive, a URL or a git repository", Args: takes(0, 1),
		Example: `  skillctl install ./brew-tea
  skillctl install https://example.com/brew-tea.zip -g
  skillctl install owner/repo/subfolder#v1@brew-tea
  skillctl install owner/repo --list
  skillctl install owner/repo@brew-tea,fly-kite
  skillctl install --frozen`,
	}
	opts := installFlags(cmd)
	frozen := cmd.Flags().Bool("frozen", false, "with no SOURCE: install exactly what the lock file says, or fail")
	agents := agentFlag(cmd)
	list := cmd.Flags().Bool("list", false, "show the skills that SOURCE has, and install none")
	cmd.Flags().StringSliceVar(&opts.Skills, "skill", nil, "take only the skill called `NAME`; repeatable")
	cmd.MarkFlagsMutuallyExclusive("list", "frozen")
	cmd.MarkFlagsMutuallyExclusive("list", "skill")
	return a.managing(cmd, func(s *store.Store, args []string) (err error) {
		if err := agents.check(cmd, s); err != nil {
			return err
		}
		var report store.Report
		switch {
		case *frozen == (len(args) == 1):
			return errors.New("give either a SOURCE or --frozen")
		case *list:
			return a.listSource(cmd, s, args[0])
		case *frozen:
			report, err = s.InstallFrozen(cmd.Context(), *opts)
		default:
			report, err = s.Install(cmd.Context(), args[0], *opts)
		}
		err = a.installed(cmd, report, err)
		if opts.DryRun {
			return err
		}
		return errors.Join(err, agents.link(cmd, s, report))
	})
}

func (a *app) update() *cobra.Command {
	cmd := &cobra.Command{Use: "update [NAME...]", Short: "Show how installed skills have changed at their sources, and update them"}
	opts := installFlags(cmd)
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&opts.Prune, "prune", false, "remove the skills that their sources have withdrawn, keeping them for rollback")
	return a.managing(cmd, func(s *store.Store, names []string) error {
		opts.Confirm = func(changes []store.Change) error {
			if a.json && *yes {
				return nil // the report has the differences
			}
			err := a.print(cmd, changes, func(page *screen.Page) {
				for _, c := range changes {
					page.Diff(c.Diff)
					if c.Outcome == store.Removed {
						page.Text("%s will be removed: %s", c.Name, c.Reason)
					}
				}
			})
			if err != nil {
				return err
			}
			if !*yes && !confirm(cmd, "Update?") {
				return errors.New("nothing was updated; --yes updates without asking")
			}
			showProgress(cmd, "updating %s", counted(len(changes), "skill"))
			return nil
		}
		if !opts.DryRun {
			adopt(cmd, s, names)
		}
		report, err := s.Update(cmd.Context(), names, *opts)
		return a.installed(cmd, report, err)
	})
}

// confirm asks a question, and reports whether the answer is yes. No input is no, and so is an interrupt.
func confirm(cmd *cobra.Command, question string) bool {
	cmd.PrintErr(question, " [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n') // what came before an error is the answer
		answer <- line
	}()
	var line string
	select {
	case line = <-answer:
	case <-cmd.Context().Done():
	}
	if !strings.HasSuffix(line, "\n") { // nobody has ended the question's line
		cmd.PrintErrln()
	}
	line = strings.ToLower(strings.TrimSpace(line))
	return line == "y" || line == "yes"
}

func (a *app) remove() *cobra.Command {
	cmd := &cobra.Command{Use: "remove NAME...", Short: "Remove skills, keeping them for rollback", Args: takes(1, many), ValidArgsFunction: a.completeName}
	force := cmd.Flags().Bool("force", false, "remove a folder that was not installed, or was edited since")
	return a.managing(cmd, func(s *store.Store, names []string) error {
		for _, name := range names {
			if err := s.Remove(cmd.Context(), name, *force); err != nil {
				return err
			}
			if err := a.print(cmd, map[string]string{"removed": name}, func(page *screen.Page) { page.Text("removed %s", name) }); err != nil {
				return err
			}
		}
		return nil
	})
}
