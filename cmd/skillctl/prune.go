package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/skills/skills/store"
)

func (a *app) prune() *cobra.Command {
	cmd := &cobra.Command{
		Use: "prune", Short: "Delete the files of earlier versions and removed skills, which rollback then cannot bring back", Args: cobra.NoArgs,
	}
	var opts store.PruneOptions
	cmd.Flags().IntVar(&opts.Keep, "keep", 0, "spare the newest `N` earlier versions of each skill")
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "count, and delete nothing")
	return a.managing(cmd, func(s *store.Store, _ []string) error {
		pruned, err := s.Prune(cmd.Context(), opts)
		if err != nil {
			return err
		}
		verb := "pruned"
		if opts.DryRun {
			verb = "would prune"
		}
		noun := "versions"
		if pruned.Versions == 1 {
			noun = "version"
		}
		return a.print(cmd, pruned, func(w io.Writer) {
			fmt.Fprintf(w, "%s %d %s, %d bytes\n", verb, pruned.Versions, noun, pruned.Bytes)
		})
	})
}
