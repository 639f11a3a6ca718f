package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/store"
)

func (a *app) review() *cobra.Command {
	cmd := &cobra.Command{Use: "review [ID]", Short: "List an agent's proposals; show, approve or reject one", Args: cobra.MaximumNArgs(1)}
	approve := cmd.Flags().Bool("approve", false, "carry the proposal out")
	reject := cmd.Flags().Bool("reject", false, "drop the proposal")
	allowRisks := cmd.Flags().Bool("allow-risks", false, "approve in spite of security findings")
	cmd.MarkFlagsMutuallyExclusive("approve", "reject")
	return a.managing(cmd, func(s *store.Store, args []string) error {
		ctx := cmd.Context()
		switch {
		case len(args) == 0 && (*approve || *reject):
			return errors.New("name the proposal by its ID")
		case len(args) == 0:
			all, err := s.Proposals(ctx)
			if len(all) == 0 && err == nil {
				say(cmd, "no proposals in %s", s.Dir())
			}
			return errors.Join(err, a.print(cmd, nonNil(all), func(w io.Writer) {
				t := table(w)
				defer t.Flush()
				for _, p := range all {
					fmt.Fprintf(t, "%s\t%s\t%s\t%s\n", p.ID, p.Name, text.Line(p.Author), brief(p.Reason))
				}
			}))
		case *reject:
			return s.Reject(ctx, args[0])
		case *approve:
			v, err := s.Approve(ctx, args[0], *allowRisks)
			return a.versions(cmd, err, v)
		}
		r, err := s.Review(ctx, args[0])
		if err != nil {
			return err
		}
		return a.print(cmd, r, func(w io.Writer) {
			fmt.Fprintf(w, "%s: %s, by %s\nReason: %s\n", r.Proposal.ID, r.Proposal.Name, text.Line(r.Proposal.Author), text.Line(r.Proposal.Reason))
			if r.Proposal.Caution != "" {
				fmt.Fprintln(w, "Caution:", text.Line(r.Proposal.Caution))
			}
			if r.Stale {
				fmt.Fprintln(w, "Stale: the skill has changed since, so this can only be rejected.")
			}
			fmt.Fprint(w, "\n", r.Change.Diff)
			for _, d := range r.Change.Findings {
				fmt.Fprintln(w, d)
			}
		})
	})
}
