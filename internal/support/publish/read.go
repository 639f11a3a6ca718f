package publish

import (
	"context"
	"errors"
	"fmt"
	"path"
	"reflect"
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

// savePause is the wait between those reads, for a SKILL.md that is listed but cannot be loaded.
const savePause = 20 * time.Millisecond

var errChanging = fmt.Errorf("%w: its files changed while they were being read", skills.ErrUnavailable)

// read returns the skill as its files are now. That is usable, which may be nil, if they are as last found.
func (c *Catalog[T]) read(ctx context.Context, slot Slot[T], usable *Edition[T], last finding) (e *Edition[T], found finding) {
	for range maxReads {
		e, found = c.readOnce(ctx, slot, usable, last)
		// A skill that was never read has no edition to fall back on, so a save in progress is waited out.
		mayBeSaving := last.started.IsZero() && errors.Is(found.err, skills.ErrDamaged)
		if mayBeSaving {
			_ = parallel.Sleep(ctx, savePause) // the next read fails if ctx has ended
		} else if !errors.Is(found.err, errChanging) {
			break
		}
	}
	return e, found
}

func (c *Catalog[T]) readOnce(ctx context.Context, slot Slot[T], usable *Edition[T], last finding) (*Edition[T], finding) {
	started := time.Now()
	answered := usable != nil || isRefusal(last.err)
	opened, err := parallel.Await(ctx, func() (marked, error) {
		if !isOnDisk(slot.Info) {
			return c.openElsewhere(ctx, slot)
		}
		return c.openOnDisk(ctx, slot, last, answered)
	})
	if err != nil {
		return nil, finding{started: started, err: err}
	}
	found := finding{started: started, mark: opened.mark, asListed: opened.asListed}
	if last.mark.Matches(opened.mark) {
		found.recipe = last.recipe
		if answered {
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

// A marked is a skill with the mark of its files.
type marked struct {
	skill    *skills.Skill // nil if it was not opened, since the last answer holds
	mark     Mark
	asListed bool
}

// openElsewhere opens a skill that is not on disk. A source may charge for each look, so it gets only one.
func (c *Catalog[T]) openElsewhere(ctx context.Context, slot Slot[T]) (marked, error) {
	s, err := c.open(ctx, slot)
	if err != nil {
		return marked{}, err
	}
	return marked{skill: s, mark: MarkOf(s, slot.listed)}, nil
}

// openOnDisk opens a skill, unless the last finding has answered and nothing has changed
// since. Its stamp is taken first, so that an edit at any later moment shows in the next one.
func (c *Catalog[T]) openOnDisk(ctx context.Context, slot Slot[T], last finding, answered bool) (marked, error) {
	// A bundle reads under the context that its skill was opened with. One that may
	// become a recipe must outlive this request, and a disk has no use for a deadline.
	ctx = context.WithoutCancel(ctx)
	files, settled := c.registry.SkillStamp(ctx, slot.Info.ID)
	sameFiles := settled && last.mark.settled && files == last.mark.files
	if answered && sameFiles && c.isListedAsFound(slot, last) {
		return marked{mark: last.mark, asListed: true}, nil
	}
	s, err := c.open(ctx, slot)
	if err != nil {
		return marked{}, err
	}
	return marked{skill: s, mark: newMark(s, files, settled, slot.listed), asListed: reflect.DeepEqual(&s.Info, slot.Info)}, nil
}

// isListedAsFound reports whether the view offers a skill just as it was when last opened.
// That takes in what no file of its own shows: the filters, and a harness's settings.
func (c *Catalog[T]) isListedAsFound(slot Slot[T], last finding) bool {
	if !last.asListed || !last.started.After(slot.changed) {
		return false
	}
	info, err := c.registry.Lookup(slot.Info.ID)
	return err == nil && reflect.DeepEqual(&info, slot.Info)
}

func (c *Catalog[T]) open(ctx context.Context, slot Slot[T]) (*skills.Skill, error) {
	if c.opts.ManualOnly {
		return c.registry.OpenAsUserContext(ctx, slot.Info.ID)
	}
	return c.registry.OpenContext(ctx, slot.Info.ID)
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
		b, err = bundle.New(s, bundle.Options{Name: name, Target: bundle.ClaudeCode, Shorten: c.opts.Shorten})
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
