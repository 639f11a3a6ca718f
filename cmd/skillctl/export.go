package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/wellknown"
)

func (a *app) export() *cobra.Command {
	var share sharing
	var prune bool
	cmd := &cobra.Command{
		Use: "export DIR", Short: "Write the well-known index and its skills as a static site", Args: takes(1, 1),
		Long: "Write the well-known index and its skills as a static site.\n" +
			"It takes only the project's skills, unless --root, --plugin, --site, --mcp or --user asks for others.",
		RunE: func(cmd *cobra.Command, args []string) error { return a.runExport(cmd, args[0], share, prune) },
	}
	cmd.Flags().BoolVar(&prune, "prune", false, "remove earlier versions, which lock files may pin")
	share.addFlags(cmd)
	return cmd
}

func (a *app) runExport(cmd *cobra.Command, site string, share sharing, prune bool) error {
	r, err := a.published(cmd, share.user)
	if err != nil {
		return err
	}
	r = a.ownOnly(r, share.user, false)
	showProgress(cmd, "exporting to %s", site)
	entries, failure := wellknown.Export(cmd.Context(), r, site, wellknown.Options{Logger: a.logger, ManualOnly: share.manual, Prune: prune})
	if len(entries) == 0 {
		return failure
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	a.logger.Info("the site has " + text.Some(names, 10))
	err = a.print(cmd, entries, func(page *screen.Page) {
		if failure != nil { // the registry does not count what it could not load
			page.Line(screen.Plain("exported only %d of the skills to ", len(entries)), screen.Whole(site))
			return
		}
		page.Line(screen.Plain("exported %d of %d skills to ", len(entries), countOffered(r, share)), screen.Whole(site))
	})
	return errors.Join(failure, err)
}

// countOffered returns how many skills of r are meant to be published. Those that
// are manual-only, as every command is, are so only on request.
func countOffered(r *skills.Registry, share sharing) int {
	count := 0
	for _, info := range r.List() {
		if share.manual || !info.ManualOnly {
			count++
		}
	}
	return count
}
