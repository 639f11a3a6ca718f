package conversation

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/parallel"
)

var errBeingEdited = errors.New("the skill is being edited. Try again")

// Use returns a skill for a tool in [Options.Tools] to work with, under the same
// rules as a read: the view, the manual-only flag and [Options.Approve]. Where its
// [skills.Skill.FS] links to another skill's files, that skill is held to them
// too. The text of the error is for the model, unless [IsFault] reports it.
func (c *Conversation) Use(ctx context.Context, name string) (*skills.Skill, error) {
	r := c.begin()
	s, err := r.admit(ctx, name)
	if err != nil {
		return nil, err
	}
	if c.opts.Approve != nil { // otherwise the registry's own rules are the whole gate
		s, err = r.confine(ctx, s)
		if err != nil {
			return nil, err
		}
	}
	if err := r.commit(ctx, nil); err != nil {
		return nil, err
	}
	return s, nil
}

// A tool reads a skill's files after Use has returned, when nothing can ask for
// approval or report a fault. So Use settles it all beforehand. It finds the other
// skills that this one leads to, takes each through the gate, and opens the skill
// again in a view that has only those that passed.

// confine returns s with files that lead to no skill but those that pass the gate.
func (r *request) confine(ctx context.Context, s *skills.Skill) (*skills.Skill, error) {
	others, err := parallel.Await(ctx, func() ([]string, error) { return reachedFrom(ctx, r.registry, s.ID) })
	if err != nil {
		return nil, err
	}
	passed := map[string]bool{s.ID: true}
	for _, id := range others {
		_, err := r.admit(ctx, id)
		if IsFault(err) {
			return nil, err
		}
		passed[id] = err == nil
	}
	view := r.registry.Filter(func(info skills.Info) bool { return passed[info.ID] })
	confined, err := view.OpenAsUserContext(ctx, s.ID)
	if err != nil {
		return nil, err
	}
	if confined.Digest != s.Digest {
		return nil, errBeingEdited
	}
	return confined, nil
}

// reachedFrom returns the IDs of the other skills that a skill's links and
// prerequisites lead to. They are the ones that a filter is asked about while
// the skill is opened and its folders are listed.
func reachedFrom(ctx context.Context, registry *skills.Registry, id string) ([]string, error) {
	var mu sync.Mutex
	asked := map[string]bool{}
	watched := registry.Filter(func(info skills.Info) bool {
		mu.Lock()
		defer mu.Unlock()
		asked[info.ID] = true
		return true
	})
	s, err := watched.OpenAsUserContext(ctx, id)
	if err != nil {
		return nil, err
	}
	err = fs.WalkDir(s.FS(), ".", func(_ string, _ fs.DirEntry, err error) error {
		if IsFault(err) {
			return err
		}
		return ctx.Err() // a folder that cannot be listed leads nowhere
	})
	if err != nil {
		return nil, err
	}
	delete(asked, id)
	return slices.Sorted(maps.Keys(asked)), nil
}
