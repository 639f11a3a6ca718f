package store

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/download"
)

// carryOut makes the changes as one batch. The caller holds the lock.
func (r *run) carryOut(ctx context.Context, plans []*plan, written *tally) error {
	lock, err := r.readLock()
	if err != nil {
		return err
	}
	release, err := r.beginBatch(lock, plans)
	if err != nil {
		return r.notBegun(err)
	}
	var stuck error // what keeps the rest from being tried
	for _, p := range plans {
		err := stuck
		if err == nil {
			err = r.installOne(ctx, lock, p)
		}
		written.add()
		if err == nil {
			continue
		}
		p.change.stop(r.op, err)
		// There is one journal, and the next change would write over it.
		if stuck == nil && (exists(r.path(journalName)) || exists(r.path("stage"))) {
			stuck = unchanged(fmt.Errorf("the change to %s is unfinished", p.name))
		}
	}
	release()
	return r.endBatch(plans)
}

// notBegun words the failure to begin a batch, which may be the run's second.
func (r *run) notBegun(err error) error {
	if live := appliedAmong(r.plans); live != nil {
		return fmt.Errorf("nothing was changed but %s: %w", text.Some(live, 20), err)
	}
	return fmt.Errorf("nothing was changed: %w", err)
}

// appliedAmong returns the names of the skills whose changes are live.
func appliedAmong(plans []*plan) []string {
	var names []string
	for _, p := range plans {
		if p.change.Applied {
			names = append(names, p.name)
		}
	}
	return names
}

// endBatch writes the records of a batch. If it cannot, it names the changes that are live all the same.
func (s *Store) endBatch(plans []*plan) error {
	err := s.finish()
	if err == nil {
		return nil
	}
	live := appliedAmong(plans)
	if live == nil {
		return err
	}
	return fmt.Errorf("%w: %w\nThe new version is live for: %s", ErrUnrecorded, err, text.Some(live, 20))
}

// beginBatch writes the batch's record, and holds room for the lock file until release is called.
func (s *Store) beginBatch(lock *lockFile, plans []*plan) (release func(), err error) {
	b := batch{Format: format, Before: map[string]int{}}
	growth := 0
	for _, p := range plans {
		h, err := s.history(p.name)
		if err != nil {
			return nil, err
		}
		b.Before[p.name] = len(h.records)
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
	if err := step(func() error { return writeRecord(s.path(batchName), b) }); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// installOne makes one change of a batch.
func (r *run) installOne(ctx context.Context, lock *lockFile, p *plan) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	now, err := r.lookWith(lock, p.name)
	if err != nil {
		return err
	}
	if now.digest != p.shown { // it changed after its checks
		p.fit(now, r.options.Force, nil)
		if !p.writes {
			return nil
		}
		if r.options.Confirm != nil || p.conflict != nil {
			return ErrStale
		}
	}
	v := r.versionOf(p, now.lock)
	v.Added = p.kept
	next := folder{files: p.next, modes: p.modes}
	p.change.Applied, err = r.swap(now, next, journal{Version: v, Batched: true, Locked: now.lock})
	return r.conclude(p.change.Applied, err)
}

// versionOf says where a plan's files come from. locked is the skill's entry in the lock file before it.
func (r *run) versionOf(p *plan, locked json.RawMessage) Version {
	v := Version{
		Origin:     OriginSource,
		Author:     download.Redact(p.entry.Source),
		ApprovedBy: r.opts.User,
		Reason:     r.op,
		Waived:     waived(p.change.Findings, nil),
		Lock:       p.lockOver(locked),
	}
	if p.change.Outcome == Unchanged && entryOf(v.Lock) != entryOf(locked) {
		v.Reason += " of the lock file only: the files are the same"
	}
	return v
}
