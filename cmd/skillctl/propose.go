package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/store"
)

func (a *app) propose() *cobra.Command {
	cmd := &cobra.Command{
		Use: "propose DIR --reason TEXT", Short: "File a folder as an agent's proposal, and print its ID", Args: takes(1, 1),
		Long: `File the skill in DIR as an agent's proposal, and print its ID. It is the next version of the
skill that has the name in its header, or else a new skill. No agent sees it until a person
approves it with skillctl review, so write DIR outside the skills folder.`,
	}
	var draft store.Draft
	cmd.Flags().StringVar(&draft.Reason, "reason", "", "the `TEXT` that tells the reviewer why")
	cmd.Flags().StringVar(&draft.Author, "author", "agent", "the agent's `NAME`")
	return a.managing(cmd, func(s *store.Store, args []string) error {
		if isBlank(draft.Reason) {
			return errors.New("give a --reason, for the person who reviews it")
		}
		draft.Dir = args[0]
		p, leftOut, err := s.ProposeDraft(cmd.Context(), draft)
		for _, name := range leftOut {
			say(cmd, "left out %s: hidden and withheld files, links to them and caches are not taken", text.Line(name))
		}
		if err != nil {
			return err
		}
		tell(cmd, screen.Plain("proposed to %s %s; a person decides with ", p.Action, text.Line(p.Name)), screen.Whole("skillctl review "+p.ID))
		return a.print(cmd, p, func(page *screen.Page) { page.Data(p.ID + "\n") })
	})
}
