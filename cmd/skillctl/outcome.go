package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/download"
	"github.com/skills/skills/lint"
	"github.com/skills/skills/store"
)

// installed prints what an install or update came to. Each skill's outcome is a
// result. Why some were left is a message, and comes last, where it is seen.
func (a *app) installed(cmd *cobra.Command, report store.Report, failure error) error {
	saySkipped(cmd, report.Skipped, report.Gaps)
	for _, c := range report.Changes {
		for _, d := range c.Findings {
			if lint.IsSecurity(d) || d.Code == "name-mismatch" { // it will load under another name
				say(cmd, "%s/%s", c.Name, d)
			}
		}
	}
	if failure != nil && report.Changes == nil {
		return failure
	}
	report.Changes = nonNil(report.Changes)
	for i, c := range report.Changes {
		report.Changes[i].Command = withSameFlags(cmd, c.Command)
	}
	if err := a.print(cmd, report, func(w io.Writer) { writeReport(w, report) }); err != nil {
		return err
	}
	left := 0
	for _, c := range report.Changes {
		if c.Outcome == store.HeldBack || c.Outcome == store.Failed {
			left++
		}
		if c.Err == nil {
			continue
		}
		say(cmd, "%s %s: %s", c.Outcome, text.Line(c.Name), c.Reason)
		if c.Command != "" {
			say(cmd, "  to go ahead: %s", c.Command)
		}
	}
	if report.DryRun {
		say(cmd, "this was a dry run, and nothing was written")
	}
	rest := unsaid(failure, report)
	if left > 0 {
		rest = append(rest, fmt.Errorf("held back or failed: %d of %d", left, len(report.Changes)))
	}
	return errors.Join(rest...)
}

// withSameFlags adds to a command from the store the flags that cmd was given, and that the store does not know of.
func withSameFlags(cmd *cobra.Command, command string) string {
	if !strings.HasPrefix(command, "skillctl "+cmd.Name()+" ") {
		return command
	}
	if yes, _ := cmd.Flags().GetBool("yes"); yes { // only update has it
		command += " --yes"
	}
	if agents, _ := cmd.Flags().GetStringSlice("agent"); len(agents) > 0 { // only install, which has checked the names
		command += " --agent " + strings.Join(agents, ",")
	}
	return command
}

// unsaid returns the parts of a run's error that are no single skill's, or that call for a token.
func unsaid(failure error, report store.Report) []error {
	var denied *download.Unauthorized
	var joined interface{ Unwrap() []error }
	if errors.As(failure, &denied) || !errors.As(failure, &joined) {
		return []error{failure}
	}
	said := map[string]bool{}
	for _, c := range report.Changes {
		if c.Err != nil {
			said[c.Err.Error()] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(joined.Unwrap()), func(err error) bool { return said[err.Error()] })
}

func writeReport(w io.Writer, report store.Report) {
	for _, c := range report.Changes {
		if report.DryRun {
			fmt.Fprint(w, "would be ")
		}
		fmt.Fprint(w, c.Outcome, " ", text.Line(c.Name))
		if c.Err == nil && c.Reason != "" {
			fmt.Fprint(w, ": ", c.Reason)
		}
		fmt.Fprintln(w)
		if c.Outcome == store.Unchanged && c.Command != "" {
			fmt.Fprintln(w, "  to remove it:", c.Command)
		}
	}
	for _, skill := range report.New {
		fmt.Fprintf(w, "new upstream %s: %s\n", skill.Name, skill.Command)
	}
}

// listSource prints the skills of a source.
func (a *app) listSource(cmd *cobra.Command, s *store.Store, from string) error {
	listing, err := s.List(cmd.Context(), from)
	saySkipped(cmd, listing.Skipped, listing.Gaps)
	if err != nil {
		return err
	}
	return a.print(cmd, listing, func(w io.Writer) {
		for _, skill := range listing.Skills {
			about := text.Line(skill.Description)
			switch {
			case skill.Problem != "":
				about = "(cannot be read) " + skill.Problem
			case skill.Installed:
				about = "(installed) " + about
			}
			fmt.Fprintf(w, "%s  %s\n", text.Line(skill.Name), about)
		}
	})
}
