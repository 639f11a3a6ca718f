package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/eval"
	"github.com/skills/skills/store"
)

func (a *app) stats() *cobra.Command {
	var withUsage bool
	var journal folderFlags
	cmd := &cobra.Command{Use: "stats", Short: "Show what each skill costs in tokens, and what the index saves", Args: cobra.NoArgs}
	cmd.Flags().BoolVar(&withUsage, "usage", false, "show each skill's loads and last use, from the journal")
	journal.add(cmd, " for --usage")
	cmd.RunE = a.using(func(cmd *cobra.Command, r *skills.Registry, _ []string) error {
		if !withUsage && journal.given() {
			return errors.New("--to and --global say whose journal --usage reads")
		}
		defer warn(cmd, r)
		report, err := eval.Costs(cmd.Context(), r)
		if err != nil {
			return err
		}
		for _, cost := range report.Skills {
			if cost.Err != nil {
				say(cmd, "%s is not fully counted: %v", cost.Name, cost.Err)
			}
		}
		if withUsage {
			return a.printUsage(cmd, r, report, journal)
		}
		return a.print(cmd, report, func(w io.Writer) { printCosts(w, report) })
	})
	return cmd
}

// A usedSkill is a skill's cost beside its use.
type usedSkill struct {
	eval.Cost
	Loads    int       `json:"loads"`
	LastUsed time.Time `json:"lastUsed,omitzero"`
}

type usageReport struct {
	Skills     []usedSkill `json:"skills"`
	Total      eval.Cost   `json:"total"`
	Prompt     int         `json:"prompt"`
	ActiveDays int         `json:"activeDays"`
}

func (a *app) printUsage(cmd *cobra.Command, r *skills.Registry, costs eval.CostReport, where folderFlags) error {
	s, err := a.openStore(where, store.Options{})
	if err != nil {
		return err
	}
	journal := a.journal(cmd, s)
	usage, err := journal.Usage(cmd.Context())
	if err != nil {
		return err
	}
	if len(usage.Days) == 0 {
		say(cmd, "no use has been recorded in %s. skillctl serve --usage counts loads, and so can a harness", journal.Dir())
	}

	report := usageReport{Skills: []usedSkill{}, Total: costs.Total, Prompt: costs.Prompt, ActiveDays: len(usage.Days)}
	for i, info := range r.List() { // the costs are in the same order
		use := usage.Skills[info.ID]
		report.Skills = append(report.Skills, usedSkill{Cost: costs.Skills[i], Loads: use.Loads, LastUsed: use.Last})
	}
	return a.print(cmd, report, report.write)
}

func (r usageReport) write(w io.Writer) {
	t := table(w)
	fmt.Fprintln(t, "SKILL\tINDEX\tLOADS\tLAST USED")
	unusedTokens := 0
	for _, s := range r.Skills {
		last := s.LastUsed.Local().Format(time.DateOnly)
		if s.LastUsed.IsZero() {
			last = "never"
			unusedTokens += s.Index
		}
		fmt.Fprintf(t, "%s\t%d\t%d\t%s\n", s.Name, s.Index, s.Loads, last)
	}
	t.Flush()
	fmt.Fprintf(w, "\nDays of recorded activity: %d. Skills that were never used take %d of the index's %d tokens.\n", r.ActiveDays, unusedTokens, r.Total.Index)
}

func printCosts(w io.Writer, report eval.CostReport) {
	const barWidth = 40
	largest := 1
	for _, c := range report.Skills {
		largest = max(largest, c.Body+c.Files)
	}
	bar := func(mark string, tokens int) string {
		return strings.Repeat(mark, (tokens*barWidth+largest-1)/largest)
	}

	t := table(w)
	fmt.Fprintln(t, "SKILL\tINDEX\tBODY\tFILES\t█ body ░ files")
	for _, c := range report.Skills {
		fmt.Fprintf(t, "%s\t%d\t%d\t%d\t%s%s\n", c.Name, c.Index, c.Body, c.Files, bar("█", c.Body), bar("░", c.Files))
	}
	total := report.Total
	fmt.Fprintf(t, "total\t%d\t%d\t%d\t\n", total.Index, total.Body, total.Files)
	t.Flush()

	fmt.Fprintf(w, "\nThe index takes %d tokens, and loading everything %d", report.Prompt, total.Sum())
	if saved := report.Saved(); saved > 0 {
		fmt.Fprintf(w, ": it saves %.1f%%", 100*saved)
	}
	fmt.Fprintln(w, ". Tokens are estimated.")
}
