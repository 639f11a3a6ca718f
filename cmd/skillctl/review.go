package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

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

// versions prints a line for each, unless err says that there are none to print.
func (a *app) versions(cmd *cobra.Command, err error, versions ...store.Version) error {
	if err != nil {
		return err
	}
	return a.print(cmd, versions, func(w io.Writer) {
		t := table(w)
		defer t.Flush()
		fmt.Fprintln(t, "VERSION\tTIME\tDIGEST\tWRITTEN BY\tAPPROVED BY\tREASON")
		for _, v := range versions {
			digest := strings.TrimPrefix(v.Digest, "sha256:")
			if v.Pruned {
				digest = "pruned"
			}
			fmt.Fprintf(t, "%d\t%s\t%.12s\t%s\t%s\t%s\n", v.Number, v.Time.Local().Format(time.DateTime), cmp.Or(digest, "-"),
				text.Line(string(v.Origin)+" "+v.Author), cmp.Or(v.ApprovedBy, "-"), brief(v.Reason))
		}
	})
}

func (a *app) log() *cobra.Command {
	cmd := &cobra.Command{Use: "log NAME", Short: "List the versions of a skill", Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeName}
	return a.managing(cmd, func(s *store.Store, args []string) error {
		versions, err := s.Log(cmd.Context(), args[0])
		return a.versions(cmd, err, versions...)
	})
}

func (a *app) rollback() *cobra.Command {
	cmd := &cobra.Command{
		Use: "rollback NAME [VERSION]", Short: "Bring back an earlier version of a skill, by default the last",
		Args: cobra.RangeArgs(1, 2), ValidArgsFunction: a.completeName,
	}
	return a.managing(cmd, func(s *store.Store, args []string) error {
		number, err := strconv.Atoi(append(args, "0")[1])
		if err != nil {
			return errors.New("VERSION is a number from skillctl log")
		}
		v, err := s.Rollback(cmd.Context(), args[0], number)
		return a.versions(cmd, err, v)
	})
}
