package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/lint"
)

// A checkup is what doctor found.
type checkup struct {
	Folders     []skills.Folder     `json:"folders"`
	Skills      []skills.Info       `json:"skills"`
	Diagnostics []skills.Diagnostic `json:"diagnostics"`
}

func (c checkup) write(page *screen.Page) {
	searched := screen.Table{Indent: 2}
	for _, f := range c.Folders {
		state := "absent"
		if f.Exists {
			state = fmt.Sprint(f.Skills, " loaded")
		}
		searched.Row(string(f.Scope), state, text.Line(f.Path))
	}
	page.Line(screen.Bold.Of("Searched:"))
	page.Table(&searched)

	loaded := screen.Table{Indent: 2}
	for _, info := range c.Skills {
		loaded.Row(info.Name, text.Line(info.Location))
	}
	writeHeading(page, fmt.Sprintf("Loaded (%d):", len(c.Skills)))
	page.Table(&loaded)

	writeHeading(page, fmt.Sprintf("Diagnostics (%d):", len(c.Diagnostics)))
	for _, d := range c.Diagnostics {
		writeFinding(page, "  ", d)
	}
}

func (a *app) doctor() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Short: "Show where skills were looked for, what loaded, and what did not and why", Args: takes(0, 0),
		Long: "Show where skills were looked for, what loaded, and what did not and why.\nIt fails if anything could not be loaded.",
		RunE: a.using(func(cmd *cobra.Command, r *skills.Registry, _ []string) error {
			showProgress(cmd, "checking every skill")
			diagnostics, err := lint.Diagnose(cmd.Context(), r)
			if err != nil {
				return err
			}
			report := checkup{Folders: nonNil(r.Folders()), Skills: r.List(), Diagnostics: nonNil(diagnostics)}
			if err := a.print(cmd, report, report.write); err != nil {
				return err
			}
			if n := countErrors(diagnostics); n > 0 {
				return fmt.Errorf("%d could not be loaded", n)
			}
			return nil
		}),
	}
}
