package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/learn"
	"github.com/skills/skills/store"
)

func (a *app) note() *cobra.Command {
	var r learn.Record
	cmd := &cobra.Command{
		Use: "note TASK...", Short: "Record a task in the journal, for learn", Args: takes(1, many),
		Long: "Record a task in the journal, for learn. Whatever looks like a secret is taken out. It prints the note's ID.",
	}
	flags := cmd.Flags()
	flags.StringVar(&r.Worked, "worked", "", "the `TEXT` of what worked")
	flags.StringVar(&r.Failed, "failed", "", "the `TEXT` of what failed")
	flags.StringArrayVar(&r.Skills, "skill", nil, "the `NAME` of a skill that was loaded; repeatable")
	return a.managing(cmd, func(s *store.Store, args []string) error {
		r.Task = strings.Join(args, " ")
		journal := a.journal(s)
		written, err := journal.Record(cmd.Context(), r)
		if err != nil {
			return err
		}
		about := "a task"
		if len(written.Skills) > 0 {
			about += " that used " + text.Some(written.Skills, 10)
		}
		tell(cmd, screen.Plain("recorded %s in ", about), screen.Whole(journal.Dir()))
		return a.print(cmd, written, func(page *screen.Page) { page.Data(written.ID + "\n") })
	})
}
