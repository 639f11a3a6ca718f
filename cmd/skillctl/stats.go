package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/eval"
	"github.com/skills/skills/store"
)

func (a *app) stats() *cobra.Command {
	var byUse bool
	var journal folderFlags
	cmd := &cobra.Command{Use: "stats", Short: "Show what each skill costs in tokens, and what the index saves", Args: takes(0, 0)}
	cmd.Flags().BoolVar(&byUse, "usage", false, "show each skill's loads and last use, from the journal")
	journal.add(cmd, " for --usage")
	cmd.RunE = a.using(func(cmd *cobra.Command, r *skills.Registry, _ []string) error {
		if !byUse && journal.given() {
			return errors.New("--to and --global say whose journal --usage reads")
		}
		defer pointToDoctor(cmd, r)
		showProgress(cmd, "counting tokens")
		report, err := eval.Costs(cmd.Context(), r)
		if err != nil {
			return err
		}
		for _, cost := range report.Skills {
			if cost.Err != nil {
				say(cmd, "%s is not fully counted: %v", cost.Name, cost.Err)
			}
		}
		if byUse {
			return a.printUsage(cmd, r, report, journal)
		}
		return a.print(cmd, report, func(page *screen.Page) { writeCosts(page, report) })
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
	journal := a.journal(s)
	usage, err := journal.Usage(cmd.Context())
	if err != nil {
		return err
	}
	if len(usage.Days) == 0 {
		tell(cmd, screen.Plain("no use has been recorded in "), screen.Whole(journal.Dir()+"."),
			screen.Plain(" "), screen.Whole("skillctl serve --usage"), screen.Plain(" counts loads, and so can a harness"))
	}

	report := usageReport{Skills: []usedSkill{}, Total: costs.Total, Prompt: costs.Prompt, ActiveDays: len(usage.Days)}
	for i, info := range r.List() { // the costs are in the same order
		use := usage.Skills[info.ID]
		report.Skills = append(report.Skills, usedSkill{Cost: costs.Skills[i], Loads: use.Loads, LastUsed: use.Last})
	}
	return a.print(cmd, report, report.write)
}

func (r usageReport) write(page *screen.Page) {
	table := screen.Table{Titles: []string{"SKILL", "INDEX", "LOADS", "LAST USED"}}
	unusedTokens := 0
	for _, s := range r.Skills {
		last := s.LastUsed.Local().Format(time.DateOnly)
		if s.LastUsed.IsZero() {
			last = "never"
			unusedTokens += s.Index
		}
		table.Row(s.Name, fmt.Sprint(s.Index), fmt.Sprint(s.Loads), last)
	}
	page.Table(&table)
	page.Blank()
	page.Text("Days of recorded activity: %d. Skills that were never used take %d of the index's %d tokens.", r.ActiveDays, unusedTokens, r.Total.Index)
}

func writeCosts(page *screen.Page, report eval.CostReport) {
	if len(report.Skills) == 0 && page.IsTerminal() {
		return // a message says that there are none
	}
	// A narrow terminal has no room for bars.
	hasBars := !page.IsTerminal() || page.Width() >= 60
	barWidth := 40
	if page.IsTerminal() {
		barWidth = min(barWidth, page.Width()/5)
	}
	largest := 1
	for _, c := range report.Skills {
		largest = max(largest, c.Body+c.Files)
	}
	bar := func(mark string, tokens int) string {
		return strings.Repeat(mark, (tokens*barWidth+largest-1)/largest)
	}

	table := screen.Table{Titles: []string{"SKILL", "INDEX", "BODY", "FILES"}}
	if hasBars {
		table.Titles = append(table.Titles, "█ body ░ files")
	}
	row := func(name string, c eval.Cost, bars string) {
		cells := []string{name, fmt.Sprint(c.Index), fmt.Sprint(c.Body), fmt.Sprint(c.Files), bars}
		table.Row(cells[:len(table.Titles)]...)
	}
	for _, c := range report.Skills {
		row(c.Name, c, bar("█", c.Body)+bar("░", c.Files))
	}
	row("total", report.Total, "")
	page.Table(&table)

	saving := ""
	if saved := report.Saved(); saved > 0 {
		saving = fmt.Sprintf(": it saves %.1f%%", 100*saved)
	}
	page.Blank()
	page.Text("The index takes %d tokens, and loading everything %d%s. Tokens are estimated.", report.Prompt, report.Total.Sum(), saving)
}
