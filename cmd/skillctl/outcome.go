package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/download"
	"github.com/skills/skills/lint"
	"github.com/skills/skills/store"
)

// installed prints what an install or update came to. Each skill's outcome is a
// result. Why some were left is a message, and comes last, where it is seen.
func (a *app) installed(cmd *cobra.Command, report store.Report, failure error) error {
	saySkipped(cmd, skippedOnly(report), report.Gaps)
	sayFindings(cmd, report.Changes)
	if failure != nil && report.Changes == nil {
		return failure
	}
	report.Changes = nonNil(report.Changes)
	for i, c := range report.Changes {
		report.Changes[i].Command = withSameFlags(cmd, c.Command)
	}

	// An interrupt fails every skill that was yet to come. Only JSON lists those.
	shown := report
	if isInterrupted(cmd) {
		shown.Changes = slices.DeleteFunc(slices.Clone(report.Changes), func(c store.Change) bool {
			return c.Outcome == store.Failed && !c.Applied
		})
	}
	if err := a.print(cmd, report, func(page *screen.Page) { writeReport(page, shown) }); err != nil {
		return err
	}
	sayReasons(cmd, shown.Changes)
	if report.DryRun {
		say(cmd, "this was a dry run, and nothing was written")
	}

	asked := len(report.Changes)
	if undone := asked - len(shown.Changes); undone > 0 {
		return fmt.Errorf("%w, with %d of %s not done", context.Canceled, undone, counted(asked, "skill"))
	}
	rest := unsaid(failure, report)
	if left := countLeft(report.Changes); left > 0 {
		rest = append(rest, fmt.Errorf("held back or failed: %d of %d", left, asked))
	}
	return errors.Join(rest...)
}

// skippedOnly returns the lines of report.Skipped that no change says again, as that of a withdrawn skill does.
func skippedOnly(report store.Report) []string {
	lines := slices.Clone(report.Skipped)
	for _, c := range report.Changes {
		if c.Outcome == store.Unchanged && c.Reason != "" {
			lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, c.Name+": "+c.Reason) })
		}
	}
	return lines
}

// sayFindings tells of what lint found that matters to one who installs a skill.
func sayFindings(cmd *cobra.Command, changes []store.Change) {
	for _, c := range changes {
		for _, d := range c.Findings {
			loadsUnderAnotherName := d.Code == "name-mismatch"
			if lint.IsSecurity(d) || loadsUnderAnotherName {
				d.Path = c.Name + "/" + d.Path
				_ = screen.Print(cmd.ErrOrStderr(), func(page *screen.Page) { writeFinding(page, "", d) }) // as say does
			}
		}
	}
}

// sayReasons tells why each skill was left as it is, and how to go ahead.
func sayReasons(cmd *cobra.Command, changes []store.Change) {
	for _, c := range changes {
		if c.Err == nil {
			continue
		}
		tell(cmd, outcomeSpan(c.Outcome), screen.Plain(" %s: %s", text.Line(c.Name), reword(c.Reason, c.Err)))
		if c.Command != "" {
			tell(cmd, screen.Plain("  to go ahead: "), screen.Whole(c.Command))
		}
	}
}

func countLeft(changes []store.Change) (n int) {
	for _, c := range changes {
		if c.Outcome == store.HeldBack || c.Outcome == store.Failed {
			n++
		}
	}
	return n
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

func writeReport(page *screen.Page, report store.Report) {
	for _, c := range report.Changes {
		if c.Err != nil && page.IsTerminal() {
			continue // the message that follows says the same, and why
		}
		var line []screen.Span
		if report.DryRun {
			line = append(line, screen.Plain("would be "))
		}
		line = append(line, outcomeSpan(c.Outcome), screen.Plain(" %s", text.Line(c.Name)))
		if c.Err == nil && c.Reason != "" {
			line = append(line, screen.Plain(": %s", c.Reason))
		}
		page.Line(line...)
		if c.Outcome == store.Unchanged && c.Command != "" {
			page.Line(screen.Plain("  to remove it: "), screen.Whole(c.Command))
		}
	}
	for _, skill := range report.New {
		page.Line(screen.Plain("new upstream %s: ", skill.Name), screen.Whole(skill.Command))
	}
}

func outcomeSpan(outcome store.Outcome) screen.Span {
	style := screen.Green
	switch outcome {
	case store.Failed:
		style = screen.Red
	case store.HeldBack, store.Removed:
		style = screen.Yellow
	case store.Unchanged:
		style = screen.Faint
	}
	return style.Of(string(outcome))
}

// listSource prints the skills of a source.
func (a *app) listSource(cmd *cobra.Command, s *store.Store, from string) error {
	listing, err := s.List(cmd.Context(), from)
	saySkipped(cmd, listing.Skipped, listing.Gaps)
	if err != nil {
		return err
	}
	return a.print(cmd, listing, func(page *screen.Page) {
		table := screen.Table{Last: screen.Cut}
		for _, skill := range listing.Skills {
			about := text.Line(skill.Description)
			switch {
			case skill.Problem != "":
				about = "(cannot be read) " + skill.Problem
				table.Last = screen.Wrap // the cause is told nowhere else
			case skill.Installed:
				about = "(installed) " + about
			}
			table.Row(text.Line(skill.Name), about)
		}
		page.Table(&table)
	})
}
