package main

import (
	"maps"
	"slices"
	"strconv"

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
		before := prunedVersions(cmd, s)
		pruned, err := s.Prune(cmd.Context(), opts)
		if err != nil {
			return err
		}
		verb := "pruned"
		if opts.DryRun {
			verb = "would prune"
		}
		sayPruned(cmd, before, prunedVersions(cmd, s))
		return a.print(cmd, pruned, func(page *screen.Page) {
			page.Text("%s %s, %d bytes", verb, counted(pruned.Versions, "distinct version"), pruned.Bytes)
		})
	})
}

// prunedVersions returns the numbers of each skill's versions that have been pruned.
func prunedVersions(cmd *cobra.Command, s *store.Store) map[string][]string {
	events, _ := s.Events(cmd.Context(), "") // Prune itself reports a record that cannot be read
	numbers := map[string][]string{}
	for _, e := range events {
		if e.Version != nil && e.Version.Pruned {
			numbers[e.Name] = append(numbers[e.Name], strconv.Itoa(e.Version.Number))
		}
	}
	return numbers
}

// sayPruned names the versions that are in after alone. It gives no count, since
// versions with the same files are kept, and counted in the total, as one.
func sayPruned(cmd *cobra.Command, before, after map[string][]string) {
	for _, name := range slices.Sorted(maps.Keys(after)) {
		numbers := slices.DeleteFunc(after[name], func(n string) bool { return slices.Contains(before[name], n) })
		switch {
		case len(numbers) == 1:
			say(cmd, "deleted the files of %s, version %s", text.Line(name), numbers[0])
		case len(numbers) > 1:
			say(cmd, "deleted the files of %s, versions %s", text.Line(name), text.Some(numbers, 10))
		}
	}
}
