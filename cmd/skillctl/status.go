package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/store"
)

func (a *app) status() *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Show each installed skill's source, version, local edits and pending update", Args: takes(0, 0)}
	var opts store.StatusOptions
	cmd.Flags().BoolVar(&opts.Offline, "offline", false, "do not ask the sources for updates")
	return a.fetching(cmd, func(s *store.Store, _ []string) error {
		all, err := s.Status(cmd.Context(), opts)
		if err != nil {
			return err
		}
		if len(all) == 0 {
			tell(cmd, screen.Plain("no skill is installed in "), screen.Whole(s.Dir()))
		}
		if err := a.print(cmd, nonNil(all), func(page *screen.Page) { writeStatus(page, all) }); err != nil {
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

func writeStatus(page *screen.Page, all []store.Status) {
	table := screen.Table{Last: screen.Wrap}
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
		table.Row(text.Line(skill.Name), text.Line(source), fmt.Sprintf("%.12s", text.Line(skill.Version)), upstream, edits)
	}
	page.Table(&table)
}
