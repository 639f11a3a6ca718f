package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/skills/skills"
)

// ErrNotKept is a version whose files this machine does not have, as in a clone.
var ErrNotKept = errors.New("its files are not on this machine: the audit trail travels with the repository, but earlier files are only in git's own history")

// Rollback makes an earlier version the current one, as a new version. number 0
// is the one before the present state. Edits by hand are kept as a version first.
// A skill that was removed gets its links back. It fails with [ErrPruned] if the
// files were deleted, and with [ErrNotKept] if the version was made elsewhere.
func (s *Store) Rollback(ctx context.Context, name string, number int) (Version, error) {
	name, err := s.nameFor(name)
	if err != nil {
		return Version{}, wrap("roll back", name, err)
	}
	if _, err := s.Log(ctx, name); err != nil {
		return Version{}, wrap("roll back", name, errors.Unwrap(err))
	}
	var v Version
	err = s.writing(ctx, func() error {
		now, err := s.look(name)
		if err != nil {
			return err
		}
		if number == 0 {
			number = now.previous()
		}
		records := now.history.records
		if number < 1 || number > len(records) {
			return fmt.Errorf("%w: there is no such earlier version; the last is %d", skills.ErrNotFound, len(records))
		}
		v, err = s.restore(now, records[number-1])
		return err
	})
	if err != nil {
		return Version{}, wrap("roll back", name, err)
	}
	return v, nil
}

// previous returns the number of the version before the present state, or 0. An update
// that only moved the lock file to a later commit is passed over, since it changed no file.
func (now state) previous() int {
	h := now.history
	if now.needsRecord() {
		return h.last().Number
	}
	numbers := h.numbers()
	number := 0
	for r := now.current; len(r.After) > 0; {
		earlier := numbers[r.After[len(r.After)-1]]
		if earlier == 0 || earlier >= r.Number {
			break
		}
		number = earlier
		r = h.records[earlier-1]
		onlyLockMoved := r.Lock != nil && h.keptAs(r) == h.keptAs(now.current)
		if !onlyLockMoved {
			break
		}
	}
	return number
}

func rollbackReason(number int) string { return fmt.Sprint("rolled back to version ", number) }

func (s *Store) restore(now state, r record) (Version, error) {
	h := now.history
	digest := h.keptAs(r)
	switch {
	case s.isPruned(h, r):
		return Version{}, fmt.Errorf("version %d: %w", r.Number, ErrPruned)
	case digest != "" && !s.isKept(digest):
		return Version{}, fmt.Errorf("version %d: %w", r.Number, ErrNotKept)
	}
	files, err := s.recall(digest)
	if err != nil {
		return Version{}, err
	}
	v := Version{
		Origin:     r.Origin,
		Author:     r.Author,
		ApprovedBy: s.opts.User,
		Reason:     rollbackReason(r.Number),
		Lock:       h.lockOf(r),
		Added:      h.addedTo(r),
	}
	v, err = s.commit(now, folder{files: files, modes: h.modesOf(digest, files)}, journal{Version: v, Restores: r.ID})
	if err != nil || files == nil {
		return v, err
	}
	return v, s.relink(now.name, h.local.Notes[h.last().ID].Unlinked)
}
