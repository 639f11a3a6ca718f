package main

import (
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/store"
)

func (a *app) status() *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Show each installed skill's source, version, local edits and pending update", Args: cobra.NoArgs}
	var opts store.StatusOptions
	cmd.Flags().BoolVar(&opts.Offline, "offline", false, "do not ask the sources for updates")
	return a.managing(cmd, func(s *store.Store, _ []string) error {
		all, err := s.Status(cmd.Context(), opts)
		if err != nil {
			return err
		}
		if len(all) == 0 {
			say(cmd, "no skill is installed in %s", s.Dir())
		}
		if err := a.print(cmd, nonNil(all), func(w io.Writer) { writeStatus(w, all) }); err != nil {
			return err
		}
		for _, skill := range all {
			if skill.Problem != "" {
				say(cmd, "%s: %s", skill.Name, skill.Problem)
				err = exitCode(1)
			}
		}
		return err
	})
}

func writeStatus(w io.Writer, all []store.Status) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, skill := range all {
		source := skill.Source
		if skill.Ref != "" {
			source += "#" + skill.Ref
		}
		edits := cmp.Or(skill.Edits.String(), "no edits")
		if skill.Missing {
			edits = "no folder"
		}
		upstream := cmp.Or(string(skill.Upstream), "not checked")
		fmt.Fprintf(table, "%s\t%s\t%.12s\t%s\t%s\n", text.Line(skill.Name), text.Line(source), text.Line(skill.Version), upstream, edits)
	}
	_ = table.Flush() // to memory
}
