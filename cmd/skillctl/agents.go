package main

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/store"
)

// linking is the --agent flag.
type linking struct{ agents []string }

func agentFlag(cmd *cobra.Command) *linking {
	var l linking
	cmd.Flags().StringSliceVar(&l.agents, "agent", nil,
		"link the skills for these `AGENTS`, or none (default: those set up here that need it): "+strings.Join(store.Agents(), ", "))
	return &l
}

func (l *linking) isOff() bool { return slices.Equal(l.agents, []string{"none"}) }

// check finds a mistake in the flag before anything is installed.
func (l *linking) check(cmd *cobra.Command, s *store.Store) error {
	if l.isOff() {
		return nil
	}
	_, err := s.Link(cmd.Context(), nil, l.agents)
	return err
}

// link links the skills that an install has left in place, and says so. A link
// that cannot be made is a failure only if the user asked for it.
func (l *linking) link(cmd *cobra.Command, s *store.Store, report store.Report) error {
	if l.isOff() {
		return nil
	}
	var names []string
	for _, c := range report.Changes {
		wasWritten := c.Applied && c.Outcome != store.Removed
		if wasWritten || c.Outcome == store.Unchanged {
			names = append(names, c.Name)
		}
	}
	links, err := s.Link(cmd.Context(), names, l.agents)
	made := map[string][]string{} // names, by agent and folder
	failed := false
	for _, link := range links {
		if link.Problem != "" {
			tell(cmd, screen.Plain("%s is not linked for %s at ", link.Name, link.Agent), screen.Whole(link.Path), screen.Plain(": %s", link.Problem))
			failed = true
			continue
		}
		place := link.Agent + " in " + filepath.Dir(link.Path)
		made[place] = append(made[place], link.Name)
	}
	for _, place := range slices.Sorted(maps.Keys(made)) {
		tell(cmd, screen.Plain("linked %s for ", text.Some(made[place], 10)), screen.Whole(place))
	}
	if len(made) > 0 && len(l.agents) == 0 {
		say(cmd, "--agent none installs without links")
	}
	if failed && len(l.agents) > 0 {
		return errors.Join(err, errors.New("not every link was made"))
	}
	return err
}

// adopt takes over what the skills CLI installed globally. Trouble with that stops no other update.
func adopt(cmd *cobra.Command, s *store.Store, names []string) {
	adoptions, err := s.Adopt(cmd.Context(), names)
	if err != nil {
		say(cmd, "took over nothing from the skills CLI: %s", err)
	}
	for _, a := range adoptions {
		if a.Problem != "" {
			say(cmd, "did not take over %s from the skills CLI: %s", a.Name, a.Problem)
			continue
		}
		say(cmd, "took over %s from the skills CLI", a.Name)
	}
}
