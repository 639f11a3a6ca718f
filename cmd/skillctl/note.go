package main

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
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
		if err := a.identify(cmd, s, r.Skills); err != nil {
			return err
		}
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

// identify replaces each name with its skill's ID, under which a use counts. A name that
// fits no skill is kept, since the skill may be one of another harness.
func (a *app) identify(cmd *cobra.Command, s *store.Store, names []string) error {
	if len(names) == 0 {
		return nil
	}
	r, err := a.skillsAround(cmd, s)
	if err != nil {
		return err
	}
	for i, name := range names {
		info, err := lookUpByNameOrPath(r, s, name)
		if err != nil {
			a.logger.Warn("it is noted, but counts as the use of no skill here", "skill", name, "cause", errors.Unwrap(err))
			continue
		}
		names[i] = info.ID
	}
	return nil
}

// lookUpByNameOrPath also takes a path from the skills folder, as log does, or from the working folder.
func lookUpByNameOrPath(r *skills.Registry, s *store.Store, name string) (skills.Info, error) {
	info, err := r.Lookup(name)
	if err == nil || !strings.ContainsAny(name, `/\`) {
		return info, err
	}
	for _, path := range []string{filepath.Join(s.Dir(), name), name} {
		if owner, _, ok := r.Owner(path); ok {
			return owner, nil
		}
	}
	return skills.Info{}, err
}
