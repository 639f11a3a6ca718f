package main

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/store"
)

func (a *app) rollback() *cobra.Command {
	cmd := &cobra.Command{
		Use: "rollback NAME [VERSION]", Short: "Bring back an earlier version of a skill, by default the last",
		Args: takes(1, 2), ValidArgsFunction: a.completeName,
	}
	return a.managing(cmd, func(s *store.Store, args []string) error {
		number := 0 // the last
		if len(args) > 1 {
			given, err := strconv.Atoi(args[1])
			if err != nil {
				return errors.New("VERSION is a number from skillctl log")
			}
			number = given
		}
		v, err := s.Rollback(cmd.Context(), args[0], number)
		if err != nil {
			return err
		}
		return a.printVersion(cmd, text.Line(args[0]+": "+v.Reason), v)
	})
}
