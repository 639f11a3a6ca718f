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
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "say what would go, and delete nothing")
	return a.managing(cmd, func(s *store.Store, _ []string) error {
		pruned, err := s.Prune(cmd.Context(), opts)
		if err != nil {
			return err
		}
		verb := "pruned"
		if opts.DryRun {
			verb = "would prune"
		}
		sayPruned(cmd, pruned.Skills, opts.DryRun)
		return a.print(cmd, pruned, func(page *screen.Page) {
			page.Text("%s %s, %d bytes", verb, counted(pruned.Versions, "distinct version"), pruned.Bytes)
		})
	})
}

// sayPruned names each skill's versions. It gives no count, since versions
// with the same files are kept, and counted in the total, as one.
func sayPruned(cmd *cobra.Command, bySkill map[string][]int, dryRun bool) {
	verb := "deleted"
	if dryRun {
		verb = "would delete"
	}
	for _, name := range slices.Sorted(maps.Keys(bySkill)) {
		var numbers []string
		for _, number := range bySkill[name] {
			numbers = append(numbers, strconv.Itoa(number))
		}
		noun := "version"
		if len(numbers) > 1 {
			noun = "versions"
		}
		say(cmd, "%s the files of %s, %s %s", verb, text.Line(name), noun, text.Some(numbers, 10))
	}
}
