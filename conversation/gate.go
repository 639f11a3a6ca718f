package conversation

import (
	"context"
	"errors"
	"fmt"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
)

// One gate stands before all that the model can learn from a skill's files: their
// content, and also the errors, listings and outlines that tell of them. It is
// the view, the manual-only flag and Options.Approve, for the skill that holds the
// file, whichever skill the path started from.

// open reads a skill for the model to load. The model may have a manual-only one
// once the user has invoked that very content.
func (r *request) open(ctx context.Context, name string) (*skills.Skill, error) {
	return r.openOrWaive(ctx, name, r.userHasLoaded)
}

// openToRead is open for a skill's files. A subagent that the user has sent a skill to needs those too.
func (r *request) openToRead(ctx context.Context, name string) (*skills.Skill, error) {
	return r.openOrWaive(ctx, name, func(s *skills.Skill) bool {
		return r.userHasLoaded(s) || r.userHasForked(s)
	})
}

// openOrWaive reads a skill, and refuses a manual-only one unless that is waived.
func (r *request) openOrWaive(ctx context.Context, name string, waived func(*skills.Skill) bool) (*skills.Skill, error) {
	s, refusal := r.registry.OpenContext(ctx, name)
	if !errors.Is(refusal, skills.ErrManualOnly) {
		return s, refusal
	}
	s, err := r.registry.OpenAsUserContext(ctx, name)
	if err != nil {
		return nil, err
	}
	if !waived(s) {
		return nil, refusal
	}
	return s, nil
}

func (r *request) userHasLoaded(s *skills.Skill) bool {
	if r.commanded.has(s) {
		return true
	}
	record, _ := r.loaded(s.ID)
	return record.ByUser && record.Digest == s.Digest
}

func (c *Conversation) userHasForked(s *skills.Skill) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.forked.has(s)
}

// approve puts a load to [Options.Approve]. A refusal is an event at once, since
// it has happened whatever becomes of the request. A fault is no refusal.
func (r *request) approve(ctx context.Context, l Load) error {
	if r.opts.Approve == nil {
		return nil
	}
	if l.isBare() && r.approved.has(l.Skill) { // as when two commands share a prerequisite
		return nil
	}
	err := r.opts.Approve(ctx, l)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case IsFault(err):
		return fmt.Errorf("conversation: approve: %w", err)
	case err != nil:
		r.emit(ctx, r.began, l.event(EventRefuse))
		return fmt.Errorf("the skill %s was refused: %w. Carry on without it", text.Inline(l.Skill.ID), err)
	}
	r.approved.add(l.Skill)
	return nil
}

// admit opens a skill and takes it through the gate for reading. Approve is asked once for each content.
func (r *request) admit(ctx context.Context, name string) (*skills.Skill, error) {
	s, err := r.openToRead(ctx, name)
	if err != nil {
		return nil, advise(err)
	}
	if r.isReadable(s) {
		return s, nil
	}
	if err := r.approve(ctx, Load{Skill: s}); err != nil {
		return nil, err
	}
	r.admitted.add(s)
	return s, nil
}

func (c *Conversation) isReadable(s *skills.Skill) bool {
	if c.isLoaded(s) {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.readable.has(s) || c.forked.has(s)
}
