package main

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/store"
)

func (a *app) update() *cobra.Command {
	cmd := &cobra.Command{Use: "update [NAME...]", Short: "Show how installed skills have changed at their sources, and update them"}
	opts := installFlags(cmd)
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&opts.Prune, "prune", false, "remove the skills that their sources have withdrawn, keeping them for rollback")
	return a.fetching(cmd, func(s *store.Store, names []string) error {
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
		if errors.Is(err, skills.ErrNotFound) && report.Changes == nil {
			return fmt.Errorf("%w\nOnly what skillctl install has put in that lock file can be updated", err)
		}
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
