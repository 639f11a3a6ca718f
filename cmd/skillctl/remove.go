package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/store"
)

func (a *app) remove() *cobra.Command {
	cmd := &cobra.Command{
		Use: "remove NAME...", Short: "Remove skills, keeping them for rollback", Args: takes(1, many), ValidArgsFunction: a.completeName,
		SuggestFor: []string{"uninstall", "rm", "delete"},
	}
	force := cmd.Flags().Bool("force", false, "remove a folder that was not installed, or was edited since")
	return a.managing(cmd, func(s *store.Store, names []string) error {
		var failures []error
		for _, name := range names {
			if err := cmd.Context().Err(); err != nil {
				return errors.Join(append(failures, err)...)
			}
			if err := s.Remove(cmd.Context(), name, *force); err != nil {
				failures = append(failures, err)
				continue
			}
			if err := a.print(cmd, map[string]string{"removed": name}, func(page *screen.Page) { page.Text("removed %s", name) }); err != nil {
				return err
			}
		}
		return errors.Join(failures...)
	})
}
