package publish

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/skills/skills"
)

// Requests take turns to check a skill, each under its own context. A check that
// comes to no answer changes nothing: its request ended, the source is out, or the
// SKILL.md is in the middle of a save. So the last edition stays for as long as the
// registry lists the skill, and the registry alone decides how long that is.

// Current returns the edition of a skill as its files are now or, if that cannot be
// told, as it was last published. Why it cannot be served is logged once.
func (c *Catalog[T]) Current(ctx context.Context, slot Slot[T]) (*Edition[T], error) {
	e, err := c.Check(ctx, slot)
	if !IsUnavailable(err) || ctx.Err() != nil {
		return e, err
	}
	if !c.publishes(*slot.Info) {
		return nil, skills.ErrManualOnly
	}
	e, last := slot.latest()
	if e == nil && last.err == nil { // it has never been read
		return nil, err
	}
	return e, last.err
}

// Known is Current, but takes the last check's word unless the registry has changed the skill since.
func (c *Catalog[T]) Known(ctx context.Context, slot Slot[T]) (*Edition[T], error) {
	if e, last := slot.latest(); last.started.After(slot.changed) {
		return e, last.err
	}
	return c.Current(ctx, slot)
}

// Check is Current without falling back on the last edition.
func (c *Catalog[T]) Check(ctx context.Context, slot Slot[T]) (*Edition[T], error) {
	return c.check(ctx, slot, false)
}

// Whole is Check with the data of every blob. It alone returns bytes that the
// catalog has not counted, so a server takes room for them before it calls Whole.
func (c *Catalog[T]) Whole(ctx context.Context, slot Slot[T]) (*Edition[T], error) {
	return c.check(ctx, slot, true)
}

func (c *Catalog[T]) check(ctx context.Context, slot Slot[T], needsData bool) (*Edition[T], error) {
	asked := time.Now()
	if err := slot.turn.Acquire(ctx); err != nil {
		return nil, err
	}
	defer slot.turn.Release()

	newest, last := slot.latest()
	usable := newest
	if needsData && newest != nil && !newest.HasData() {
		usable = nil
	}
	answered := usable != nil || last.err != nil
	checkedMeanwhile := last.started.After(asked)
	if answered && (checkedMeanwhile || last.mark.Stands(slot.listed)) {
		return usable, last.err
	}

	e, found := c.read(ctx, slot, usable, last)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c.logTrouble(ctx, slot, found.err)
	if IsUnavailable(found.err) {
		return nil, found.err
	}
	if newest != nil && errors.Is(found.err, skills.ErrDamaged) {
		return nil, fmt.Errorf("%w: %w", skills.ErrUnavailable, found.err)
	}
	kept := slot.record(e, found)
	if isEdit := kept != newest && !last.started.IsZero(); isEdit {
		c.edits.Add(1)
	}
	if needsData {
		return e, found.err
	}
	return kept, found.err
}

// Edits counts the checks that found a skill changed. A list that was begun at another count may be out of date.
func (c *Catalog[T]) Edits() uint64 { return c.edits.Load() }

// logTrouble logs err, which may be nil, unless it was the last one too.
func (c *Catalog[T]) logTrouble(ctx context.Context, slot Slot[T], err error) {
	if err == nil {
		slot.warned = ""
		return
	}
	cause := err.Error()
	if cause == slot.warned {
		return
	}
	slot.warned = cause
	log := c.opts.Logger.With("skill", slot.Info.ID)
	switch {
	case errors.Is(err, skills.ErrManualOnly):
		log.InfoContext(ctx, "a skill is not served", "cause", "it is manual-only, and those are not being published")
	case IsUnavailable(err), errors.Is(err, skills.ErrDamaged):
		log.WarnContext(ctx, "a skill cannot be read, so what was published of it stays", "cause", cause)
	default:
		log.WarnContext(ctx, "a skill is not served", "cause", cause)
	}
}

// logChanges logs a bundle's notes, unless the last had the same.
func (c *Catalog[T]) logChanges(ctx context.Context, slot Slot[T], notes []string) {
	changes := strings.Join(notes, "; ")
	if changes != "" && changes != slot.changes {
		c.opts.Logger.InfoContext(ctx, "a skill is served with changes", "skill", slot.Info.ID, "changes", changes)
	}
	slot.changes = changes
}
