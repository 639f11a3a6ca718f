package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/store"
)

// changedOutsideReview is said of a skill whose files no longer match its last record.
const changedOutsideReview = "changed outside review"

var logColumns = []string{"VERSION", "TIME", "DIGEST", "WRITTEN BY", "APPROVED BY", "REASON"}

// printVersion says what a command did. A pipe also gets the new version's row of the log.
func (a *app) printVersion(cmd *cobra.Command, done string, v store.Version) error {
	say(cmd, "%s; that is version %d in its log", done, v.Number)
	return a.print(cmd, []store.Version{v}, func(page *screen.Page) {
		if !page.IsTerminal() {
			writeEvents(page, []store.Event{{Version: &v}}, false)
		}
	})
}

func versionRow(v store.Version) []string {
	digest := v.Digest
	if v.Pruned {
		digest = "pruned"
	}
	return logRow(strconv.Itoa(v.Number), v.Time, digest, writer(v.Origin, v.Author), v.ApprovedBy, reasonFor(v))
}

// reasonFor puts what was waived first, where no text of the author's can come before it.
func reasonFor(v store.Version) string {
	reason := v.Reason
	if len(v.Waived) > 0 {
		reason = fmt.Sprintf("[waived: %s] %s", strings.Join(v.Waived, ", "), reason)
	}
	if v.Why != "" {
		reason += fmt.Sprintf(" (approver: %s)", v.Why)
	}
	return reason
}

func rejectionRow(r store.Rejection) []string {
	return logRow("-", r.Time, r.Digest, writer(store.OriginAgent, r.Author), "", rejectedFor(r))
}

// rejectedFor says who rejected a proposal and why, and what it was for.
func rejectedFor(r store.Rejection) string {
	reason := "rejected by " + cmp.Or(r.RejectedBy, "a person")
	if r.Why != "" {
		reason += ": " + r.Why
	}
	return reason + fmt.Sprintf(" (%s: %s)", cmp.Or(string(r.Action), "proposed"), r.Reason)
}

// logRow keeps each cell to one line, since a trail may be a stranger's.
func logRow(number string, at time.Time, digest, author, approver, reason string) []string {
	digest = fmt.Sprintf("%.12s", strings.TrimPrefix(digest, "sha256:"))
	cells := []string{number, at.Local().Format(time.DateTime), digest, author, approver, reason}
	for i, cell := range cells {
		cells[i] = cmp.Or(text.Line(cell), "-")
	}
	return cells
}

func (a *app) log() *cobra.Command {
	cmd := &cobra.Command{
		Use: "log [NAME]", Short: "List the versions and rejected proposals of a skill, or of all",
		Args: takes(0, 1), ValidArgsFunction: a.completeName,
	}
	return a.managing(cmd, func(s *store.Store, args []string) error {
		name := ""
		if len(args) > 0 {
			name = args[0]
		}
		events, err := s.Events(cmd.Context(), name)
		if err != nil && events == nil {
			return err
		}
		if events == nil {
			tell(cmd, screen.Plain("no records in "), screen.Whole(s.Dir()))
		}
		changed := changedAmong(cmd, s, events)
		if isInterrupted(cmd) {
			return context.Canceled
		}
		var result any = nonNil(events)
		if name != "" {
			result = versionsAmong(events)
		}
		return errors.Join(err, a.print(cmd, result, func(page *screen.Page) {
			writeEvents(page, events, name == "")
			for _, name := range changed {
				page.Text("%s: %s", text.Line(name), changedOutsideReview)
			}
		}))
	})
}

func versionsAmong(events []store.Event) []store.Version {
	versions := []store.Version{}
	for _, e := range events {
		if e.Version != nil {
			versions = append(versions, *e.Version)
		}
	}
	return versions
}

// changedAmong returns the skills of the events that have changed outside review, in order.
func changedAmong(cmd *cobra.Command, s *store.Store, events []store.Event) []string {
	var names []string
	for _, e := range events {
		names = append(names, e.Name)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		p, err := s.Provenance(cmd.Context(), skills.Info{Dir: filepath.Join(s.Dir(), name)})
		if err != nil && !isInterrupted(cmd) {
			say(cmd, "%s cannot be compared with its last record", text.Line(name))
		}
		return !p.Changed
	})
}

func writeEvents(page *screen.Page, events []store.Event, withNames bool) {
	table := screen.Table{Titles: logColumns, Last: screen.Wrap}
	if withNames {
		table.Titles = slices.Concat([]string{"SKILL"}, logColumns)
	}
	for _, e := range events {
		var cells []string
		if withNames {
			cells = append(cells, text.Line(e.Name))
		}
		if e.Version != nil {
			cells = append(cells, versionRow(*e.Version)...)
		} else {
			cells = append(cells, rejectionRow(*e.Rejection)...)
		}
		table.Row(cells...)
	}
	page.Table(&table)
}

// writer says who wrote a version. An agent that gave no name is called "agent", which is said once.
func writer(origin store.Origin, author string) string {
	if author == string(origin) {
		return author
	}
	return string(origin) + " " + author
}
