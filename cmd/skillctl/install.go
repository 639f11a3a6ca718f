package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skills/skills/store"
)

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
	opts := store.InstallOptions{Progress: func(stage store.Stage, done, total int) {
		showProgress(cmd, "%s: %d of %s", stage, done, counted(total, "skill"))
	}}
	cmd.Flags().BoolVar(&opts.Force, "force", false, "replace a folder that was not installed, or was edited since")
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "say what would happen, and write nothing")
	risks := cmd.Flags().VarPF(allowRisks{&opts}, "allow-risks", "", "go ahead in spite of security findings, for all skills or with =a,b for those")
	risks.NoOptDefVal = allSkills
	return &opts
}

func (a *app) install() *cobra.Command {
	cmd := &cobra.Command{
		Use: "install SOURCE", Short: "Install skills from a folder, an archive, a URL or a git repository", Args: takes(0, 1),
		SuggestFor: []string{"add", "get"},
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
	exclusive(cmd, "list", "frozen")
	exclusive(cmd, "list", "skill")
	return a.fetching(cmd, func(s *store.Store, args []string) (err error) {
		if err := agents.check(cmd, s); err != nil {
			return err
		}
		var report store.Report
		hasSource := len(args) == 1
		switch {
		case hasSource && *frozen, !hasSource && !*frozen:
			return withUsage(cmd, errors.New("give either a SOURCE or --frozen"))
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
