package main

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/store"
)

func (a *app) prune() *cobra.Command {
	cmd := &cobra.Command{
		Use: "prune", Short: "Delete the files of earlier versions and removed skills, which rollback then cannot bring back", Args: takes(0, 0),
	}
	var opts store.PruneOptions
	cmd.Flags().IntVar(&opts.Keep, "keep", 0, "spare the newest `N` earlier versions of each skill")
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "count, and delete nothing")
	return a.managing(cmd, func(s *store.Store, _ []string) error {
		before := countPruned(cmd, s)
		pruned, err := s.Prune(cmd.Context(), opts)
		if err != nil {
			return err
		}
		verb := "pruned"
		if opts.DryRun {
			verb = "would prune"
		}
		after := countPruned(cmd, s)
		for _, name := range slices.Sorted(maps.Keys(after)) {
			if n := after[name] - before[name]; n > 0 {
				say(cmd, "deleted the files of %s of %s", counted(n, "version"), text.Line(name))
			}
		}
		return a.print(cmd, pruned, func(page *screen.Page) {
			page.Text("%s %s, %d bytes", verb, counted(pruned.Versions, "version"), pruned.Bytes)
		})
	})
}

// countPruned returns how many versions of each skill have been pruned.
func countPruned(cmd *cobra.Command, s *store.Store) map[string]int {
	events, _ := s.Events(cmd.Context(), "") // Prune itself reports a record that cannot be read
	counts := map[string]int{}
	for _, e := range events {
		if e.Version != nil && e.Version.Pruned {
			counts[e.Name]++
		}
	}
	return counts
}
