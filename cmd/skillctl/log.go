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
