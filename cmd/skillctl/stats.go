package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/eval"
)

func (a *app) stats() *cobra.Command {
	return &cobra.Command{
		Use: "stats", Short: "Show what each skill costs in tokens, and what the index saves", Args: cobra.NoArgs,
		RunE: a.using(func(cmd *cobra.Command, r *skills.Registry, _ []string) error {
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
			return a.print(cmd, report, func(w io.Writer) { printCosts(w, report) })
		}),
	}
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
