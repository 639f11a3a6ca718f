package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/atomicfile"
	"github.com/skills/skills/internal/support/download"
	"github.com/skills/skills/internal/support/fetch"
)

// A plan is a candidate that has passed its checks, and changes the folder or the lock file.
type plan struct {
	candidate
	shown  string  // the digest that its diff starts from
	change *Change // in the report
}

// apply checks every candidate, shows the changes, and then makes them.
func (s *Store) apply(ctx context.Context, op string, all []candidate, opts InstallOptions, report *Report) error {
	lock, err := s.readLock()
	if err != nil {
		return fmt.Errorf("%s: %w", op, err)
	}
	var plans []plan
	var refusals []error
	report.Changes = make([]Change, len(all))
	for i, c := range all {
		change := &report.Changes[i]
		change.Name = c.name
		if c.err != nil {
			refusals = append(refusals, wrap(op, c.name, c.err))
			continue
		}
		now, err := s.lookWith(lock, c.name)
		if err != nil {
			report.Changes = report.Changes[:i]
			return wrap(op, c.name, err)
		}
		if err := now.admit(ctx, c, opts, change); err != nil {
			refusals = append(refusals, wrap(op, c.name, err))
		} else if !now.has(c) {
			plans = append(plans, plan{candidate: c, shown: now.digest, change: change})
		}
	}
	if refusals != nil || plans == nil {
		return errors.Join(refusals...)
	}
	if opts.Confirm != nil && slices.ContainsFunc(report.Changes, func(c Change) bool { return c.Diff != "" }) {
		if err := opts.Confirm(slices.Clone(report.Changes)); err != nil {
			return err
		}
	}
	return s.writing(ctx, func() error { return s.carryOut(ctx, op, plans, opts) })
}

// admit fills in the change that c makes, and reports why it may not be made.
func (now state) admit(ctx context.Context, c candidate, opts InstallOptions, change *Change) (err error) {
	change.Diff = diff(c.name, now.files, c.folder)
	// Only the very files that are installed already go unchecked.
	installed := now.lock != nil && now.digest == c.files.digest(true)
	if !installed {
		if _, change.Findings, err = check(ctx, c.name, c.files); err != nil {
			return err
		}
		if err := change.risk(); err != nil && !opts.AllowRisks {
			return err
		}
	}
	if opts.Force {
		return nil
	}
	return now.yields(c)
}

// has reports whether the folder and the lock file are as c would leave them.
func (now state) has(c candidate) bool {
	return now.digest == c.files.digest(true) && entryOf(now.lock) == entryOf(c.lockOver(now.lock))
}

// yields reports why c may not take the place of what is there.
func (now state) yields(c candidate) error {
	old := entryOf(now.lock)
	sameSource := fetch.WithoutSecrets(old.Source) == fetch.WithoutSecrets(c.entry.Source)
	if old.SourceType == fetch.WellKnown && fetch.WithoutSecrets(old.SourceURL) != fetch.WithoutSecrets(c.entry.SourceURL) {
		sameSource = false
	}
	switch {
	case now.files == nil:
		return nil
	case now.lock == nil:
		return fmt.Errorf("%w: the folder was not installed", ErrConflict)
	case !sameSource:
		return fmt.Errorf("%w: the folder was installed from %s", ErrConflict, download.Redact(old.Source))
	case !now.untouched() && !old.copiedByCLI(now.folder, c.folder):
		return fmt.Errorf("%w: the folder was edited since it was installed", ErrConflict)
	}
	return nil
}

// carryOut makes the changes as one batch. The caller holds the lock.
func (s *Store) carryOut(ctx context.Context, op string, plans []plan, opts InstallOptions) error {
	lock, err := s.readLock()
	if err != nil {
		return fmt.Errorf("%s: %w", op, err)
	}
	release, err := s.beginBatch(lock, plans)
	if err != nil {
		return fmt.Errorf("%s: nothing was changed: %w", op, err)
	}
	var failure error
	var done []string
	for _, p := range plans {
		failure = wrap(op, p.name, s.installOne(ctx, op, lock, p, opts))
		if p.change.Applied {
			done = append(done, p.name)
		}
		if failure != nil {
			break
		}
	}
	release()
	err = s.finish()
	if done == nil {
		return errors.Join(failure, err)
	}
	if err != nil && !errors.Is(failure, ErrUnrecorded) {
		failure = errors.Join(failure, fmt.Errorf("%s: %w: %w", op, ErrUnrecorded, err))
	}
	if failure != nil {
		return fmt.Errorf("%w\nThe new version is live for: %s", failure, text.Some(done, 20))
	}
	return nil
}

// beginBatch writes the batch's record, and holds room for the lock file until release is called.
func (s *Store) beginBatch(lock *lockFile, plans []plan) (release func(), err error) {
	b := batch{Format: format, Before: map[string]int{}}
	growth := 0
	for _, p := range plans {
		h, err := s.history(p.name)
		if err != nil {
			return nil, err
		}
		b.Before[p.name] = len(h.Versions)
		old := lock.skills[p.name]
		if next := indented(p.lockOver(old)); !bytes.Equal(next, old) {
			growth += len(`,\n    "": `) + len(p.name) + max(len(next)-len(old), 0)
		}
	}
	release = func() {}
	if growth > 0 {
		if release, err = s.reserveLock(growth); err != nil {
			return nil, err
		}
	}
	if err := step(func() error { return atomicfile.WriteJSON(s.path(batchName), b) }); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// installOne makes one change of a batch.
func (s *Store) installOne(ctx context.Context, op string, lock *lockFile, p plan, opts InstallOptions) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	now, err := s.lookWith(lock, p.name)
	if err != nil || now.has(p.candidate) {
		return err
	}
	if now.digest != p.shown && now.digest != p.files.digest(true) { // it changed after its checks
		conflicts := !opts.Force && now.yields(p.candidate) != nil
		if opts.Confirm != nil || conflicts {
			return ErrStale
		}
	}
	v := Version{Origin: OriginSource, Author: download.Redact(p.entry.Source), ApprovedBy: s.opts.User, Reason: op, Lock: p.lockOver(now.lock)}
	p.change.Applied, err = s.swap(now, p.folder, journal{Version: v, Batched: true, Locked: now.lock})
	return s.conclude(p.change.Applied, err)
}
