package publish

import (
	"context"
	"errors"
	"fmt"
	"path"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/scan"
)

// A source may ignore a context, so each step that reads from one runs under
// parallel.Await. A step that is given up on runs on, and so touches no history.

// maxReads is how often a skill is read while its files keep changing.
const maxReads = 3

var errChanging = fmt.Errorf("%w: its files changed while they were being read", skills.ErrUnavailable)

// read returns the skill as its files are now. That is usable, which may be nil, if they are as last found.
func (c *Catalog[T]) read(ctx context.Context, slot Slot[T], usable *Edition[T], last finding) (e *Edition[T], found finding) {
	for range maxReads {
		e, found = c.readOnce(ctx, slot, usable, last)
		if !errors.Is(found.err, errChanging) {
			break
		}
	}
	return e, found
}

func (c *Catalog[T]) readOnce(ctx context.Context, slot Slot[T], usable *Edition[T], last finding) (*Edition[T], finding) {
	started := time.Now()
	opened, err := parallel.Await(ctx, func() (marked, error) { return c.open(ctx, slot) })
	if err != nil {
		return nil, finding{started: started, err: err}
	}
	found := finding{started: started, mark: opened.mark}
	if last.mark.Matches(opened.mark) {
		found.recipe = last.recipe
		if usable != nil || isRefusal(last.err) {
			found.err = last.err
			return usable, found
		}
	}

	made, err := c.build(ctx, opened, slot.Name, found.recipe)
	if err != nil {
		return nil, finding{started: started, mark: opened.mark, err: err}
	}
	c.logChanges(ctx, slot, made.bundle.Notes)
	// A bundle holds its SKILL.md, so it is worth keeping only where the other files are the bulk.
	worthKeeping := made.edition.size() > large && len(opened.skill.Body) < large/8
	if worthKeeping && isOnDisk(slot.Info) {
		found.recipe = made.bundle
	}
	return made.edition, found
}

// isOnDisk reports whether a skill is in a folder of this machine.
func isOnDisk(info *skills.Info) bool { return info.Dir != "" }

type marked struct {
	skill *skills.Skill
	mark  Mark
}

func (c *Catalog[T]) open(ctx context.Context, slot Slot[T]) (marked, error) {
	// A bundle reads under the context that its skill was opened with. One that may
	// become a recipe must outlive this request, and a disk has no use for a deadline.
	if isOnDisk(slot.Info) {
		ctx = context.WithoutCancel(ctx)
	}
	open := c.registry.OpenContext
	if c.opts.ManualOnly {
		open = c.registry.OpenAsUserContext
	}
	s, err := open(ctx, slot.Info.ID)
	if err != nil {
		return marked{}, err
	}
	return marked{skill: s, mark: MarkOf(s, slot.listed)}, nil
}

type built[T any] struct {
	edition *Edition[T]
	bundle  *bundle.Bundle
}

// build reads a skill into a new edition once there is room, by way of recipe if that is not nil.
func (c *Catalog[T]) build(ctx context.Context, opened marked, name string, recipe *bundle.Bundle) (built[T], error) {
	select {
	case c.builds <- struct{}{}:
		defer func() { <-c.builds }()
	case <-ctx.Done():
		return built[T]{}, ctx.Err()
	}
	return parallel.Await(ctx, func() (built[T], error) {
		made, err := c.assemble(opened.skill, name, recipe)
		if err == nil || isRefusal(err) || IsUnavailable(err) {
			return made, err
		}
		// A file that went away in the middle of a save says nothing against the skill.
		if stamp, _ := opened.skill.Stamp(); stamp != opened.mark.files {
			return made, errChanging
		}
		return made, err
	})
}

func (c *Catalog[T]) assemble(s *skills.Skill, name string, b *bundle.Bundle) (built[T], error) {
	if c.opts.RefuseBroken {
		if err := checkUnbroken(s, "."); err != nil {
			return built[T]{}, err
		}
	}
	if b == nil {
		var err error
		// For Claude Code, the header says manual-only even where only Codex's sidecar did.
		b, err = bundle.New(s, bundle.Options{Name: name, Target: bundle.ClaudeCode, Shorten: c.opts.Shorten, ReadAhead: true})
		if err != nil {
			return built[T]{}, err
		}
	}
	value, blobs, err := c.derive(b)
	if err != nil {
		return built[T]{}, err
	}
	return built[T]{edition: &Edition[T]{Value: value, Blobs: blobs}, bundle: b}, nil
}

// checkUnbroken fails if something below dir cannot be reached, outside the dependency folders that no bundle has.
func checkUnbroken(s *skills.Skill, dir string) error {
	entries, omissions, err := s.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, o := range omissions {
		if o.Broken && !walk.IsDependency(path.Base(o.Path)) {
			return fmt.Errorf("%s cannot be read: %s", scan.Redact(text.Line(o.Path)), o.Reason)
		}
	}
	for _, e := range entries {
		if !e.IsDir() || walk.IsDependency(e.Name()) {
			continue
		}
		if err := checkUnbroken(s, path.Join(dir, e.Name())); err != nil {
			return err
		}
	}
	return nil
}
