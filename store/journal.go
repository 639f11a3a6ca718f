package store

import (
	"encoding/json"
	"path/filepath"

	"github.com/skills/skills/internal/support/atomicfile"
	"github.com/skills/skills/internal/support/tidy"
)

const (
	journalName = "journal.json"
	batchName   = "batch.json"
)

// A journal is a change that has been staged. Once its folders are swapped it
// must be recorded, and until then it is as if it had never been.
type journal struct {
	Format   int     `json:"format"`
	Name     string  `json:"name"`
	Version  Version `json:"version"`            // with the digest of the whole folder
	Restores string  `json:"restores,omitempty"` // the record that a rollback brings back
	Proposal string  `json:"proposal,omitempty"` // the one that it carries out
	// Batched leaves the lock file to a batch. Locked is then the skill's entry before the change.
	Batched bool            `json:"batched,omitempty"`
	Locked  json.RawMessage `json:"locked,omitempty"`
}

// A batch lists the skills of an install. Writing the lock file for each would
// take quadratic time, so it is written once, from the histories that have grown.
// After a crash, the next use of the store does the same.
type batch struct {
	Format int            `json:"format"`
	Before map[string]int `json:"before"` // versions in each skill's history
}

// An unsettled change is a journal, with how far it got.
type unsettled struct {
	journal
	swapped bool
	old     folder // what is no longer live
}

// unsettled returns the change in flight, or nil. It writes nothing.
func (s *Store) unsettled() (*unsettled, error) {
	var u unsettled
	found, err := readRecord(s.path(journalName), &u.journal)
	if err != nil || !found {
		return nil, err
	}
	if err := checkName(u.Name); err != nil {
		return nil, err
	}
	staged, err := readIfThere(s.path("stage", "new"))
	if err != nil {
		return nil, err
	}
	if u.old, err = readIfThere(s.path("stage", "old")); err != nil {
		return nil, err
	}
	switch {
	case staged.files == nil:
		u.swapped = true
	case u.Version.Digest == "": // a removal
		u.swapped = u.old.files != nil
	case staged.files.digest(true) != u.Version.Digest: // the exchange left the old one here
		u.swapped = true
		u.old = staged
	}
	return &u, nil
}

// finish brings all records in line with the folders.
func (s *Store) finish() error {
	if exists(s.path(journalName)) {
		atomicfile.Sweep(s.trailDir()) // its writer may have been killed
	}
	if err := s.settle(); err != nil {
		return err
	}
	if err := s.settleBatch(); err != nil {
		return err
	}
	return s.clearArrivals()
}

// settle records the change in the journal if its folders were swapped, and
// otherwise drops it. It can be cut short and run again any number of times.
func (s *Store) settle() error {
	u, err := s.unsettled()
	switch {
	case err != nil:
		return err
	case u == nil:
		return tidy.RemoveAll(s.path("stage"))
	case u.swapped:
		err = s.record(u)
	case u.old.files != nil:
		err = step(func() error { return s.putBack(u.Name) })
	}
	if err != nil {
		return err
	}
	return steps(
		func() error { return atomicfile.Remove(s.path(journalName)) },
		func() error { return tidy.RemoveAll(s.path("stage")) })
}

// putBack makes live again what was set aside for a change that did not happen.
func (s *Store) putBack(name string) error {
	if err := s.checkCategories(name); err != nil {
		return err
	}
	return atomicfile.Rename(s.path("stage", "old"), filepath.Join(s.dir, name))
}

// record writes down a change whose folders were swapped.
func (s *Store) record(u *unsettled) error {
	before, err := s.history(u.Name)
	if err != nil {
		return err
	}
	h, err := s.historyAfter(before, u)
	if err != nil {
		return err
	}
	return steps(
		func() error { return s.keep(u.old.files) },
		s.beginTrail,
		func() error { return s.writeLocal(u.Name, h.local) },
		func() error { return s.addToTrail(u.Name, h.records[len(before.records):]) },
		func() error {
			if u.Version.Digest != "" {
				return nil
			}
			return s.unlink(u.Name, h)
		},
		func() error {
			if u.Batched {
				return nil
			}
			return s.writeLock(map[string]json.RawMessage{u.Name: u.Version.Lock})
		},
		func() error { return s.dropProposal(u.Proposal) })
}

// historyAfter returns the skill's history h with the change in it.
func (s *Store) historyAfter(h history, u *unsettled) (history, error) {
	if h.has(u.Version) {
		return h, nil
	}
	locked := u.Locked
	if !u.Batched {
		lock, err := s.readLock()
		if err != nil {
			return h, err
		}
		locked = lock.skills[u.Name]
	}
	// It is what was swapped out that counts, so an edit at the last instant is kept too.
	return s.after(s.stateOf(u.Name, h, u.old, locked), u.journal, s.keptFiles(u.Name, u.Version.Digest)), nil
}

// settleBatch writes the lock file for a batch, if there is one.
func (s *Store) settleBatch() error {
	var b batch
	found, err := readRecord(s.path(batchName), &b)
	if err != nil || !found {
		return err
	}
	entries := map[string]json.RawMessage{}
	for name, before := range b.Before {
		if err := checkPart(name); err != nil {
			return err
		}
		if before == 0 {
			if err := s.forgetIfStranded(name); err != nil {
				return err
			}
		}
		h, err := s.history(name)
		if err != nil {
			return err
		}
		if len(h.records) > before {
			entries[name] = h.lockOf(h.last())
		}
	}
	return steps(
		func() error { return s.writeLock(entries) },
		func() error { return atomicfile.Remove(s.path(batchName)) })
}
