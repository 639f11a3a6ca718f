package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/skills/skills/internal/core/jsonfile"
	"github.com/skills/skills/internal/support/atomicfile"
)

// A state is a skill as it is now, with the store's records of it.
type state struct {
	folder
	name    string
	digest  string
	history history
	current record // the head that the folder is; zero if it changed outside review
	lock    json.RawMessage
	store   *Store // for its kept versions
	// onlySeemsEmpty marks the state that stands for a skill which a proposal's author may not know of.
	onlySeemsEmpty bool
}

func (s *Store) look(name string) (state, error) {
	lock, err := s.readLock()
	if err != nil {
		return state{}, err
	}
	return s.lookWith(lock, name)
}

// lookExactly is look for a name that may differ from a folder's only in its spelling.
func (s *Store) lookExactly(name string) (state, error) {
	if err := s.checkFolder(name); err != nil {
		return state{}, err
	}
	return s.look(name)
}

// lookWith is look for one of many skills, which share one reading of the lock file.
func (s *Store) lookWith(lock *lockFile, name string) (state, error) {
	h, err := s.history(name)
	if err != nil {
		return state{}, err
	}
	live, err := s.readLive(name)
	if err != nil {
		return state{}, err
	}
	return s.stateOf(name, h, live, lock.skills[name]), nil
}

func (s *Store) stateOf(name string, h history, f folder, locked json.RawMessage) state {
	now := state{folder: f, name: name, digest: f.files.digest(true), history: h, lock: locked, store: s}
	now.current = s.matchingHead(now)
	return now
}

// untouched reports whether the folder is absent, as the store wrote it, or installed and not edited since.
func (now state) untouched() bool {
	asRecorded := now.hasOnlyRecorded() && now.current.Origin != OriginPerson
	if now.files == nil || asRecorded {
		return true
	}
	return now.lock != nil && !now.edits(folder{}, nil).Edited()
}

// step runs one write. Tests replace it, to make each fail in turn.
var step = func(write func() error) error { return write() }

func steps(writes ...func() error) error {
	for _, write := range writes {
		if err := step(write); err != nil {
			return err
		}
	}
	return nil
}

// commit changes one skill, and returns its new version. The caller holds the lock.
func (s *Store) commit(now state, next folder, j journal) (Version, error) {
	release := func() {}
	if !bytes.Equal(indented(j.Version.Lock), now.lock) {
		var err error
		if release, err = s.reserveLock(len(j.Version.Lock)); err != nil {
			return Version{}, unchanged(err)
		}
	}
	swapped, err := s.swap(now, next, j)
	release()
	if err := s.conclude(swapped, err); err != nil {
		return Version{}, err
	}
	h, err := s.history(now.name)
	if err != nil {
		return Version{}, fmt.Errorf("%w: %w", ErrUnrecorded, err)
	}
	if next.files == nil {
		err = s.checkUnlinked(now.name)
	}
	return s.version(h, h.last()), err
}

// swap is the one way in which a skill changes: it puts next in the place of
// now, or with no files removes it. conclude must follow.
//
// All that a full or read-only disk could stop comes before the folders change
// places, down to holding room for the record that is written afterwards.
func (s *Store) swap(now state, next folder, j journal) (swapped bool, err error) {
	j.Format = format
	j.Name = now.name
	j.Version.Time = time.Now().UTC()
	release, err := s.reserveHistory(now, next.files, j)
	if err != nil {
		return false, err
	}
	defer release()
	err = steps(
		func() error { return s.keep(now.files) },
		func() error { return s.stage(next.files, now.modes.over(next.modes)) },
		func() error {
			if next.files == nil {
				return nil
			}
			digest, err := s.keepStaged(s.path("stage", "new"))
			j.Version.Digest = digest
			return err
		},
		func() error { return writeRecord(s.path(journalName), j) },
		func() error {
			if j.Version.Origin == OriginAgent {
				outlastOrigins()
			}
			return s.changePlaces(now, j.Version.Digest)
		})
	return err == nil, err
}

func (s *Store) stage(files content, m modes) error {
	// Private, since the files are there before their modes.
	if err := os.MkdirAll(s.path("stage"), 0o700); err != nil {
		return err
	}
	return files.stageIn(s.path("stage", "new"), m)
}

// stageIn makes the folder dir as it will be when it is live, and waits until it is on the disk.
func (c content) stageIn(dir string, m modes) error {
	if err := c.writeTo(dir, true); err != nil {
		return err
	}
	return m.applyTo(dir, c)
}

// keepStaged keeps the files in dir as this file system holds them, which may be without execute bits.
func (s *Store) keepStaged(dir string) (digest string, err error) {
	staged, err := readIfThere(dir)
	if err != nil {
		return "", err
	}
	return staged.files.digest(true), s.keep(staged.files)
}

// changePlaces makes the staged folder, which has the given digest, the live one.
func (s *Store) changePlaces(now state, digest string) error {
	live := filepath.Join(s.dir, now.name)
	staged := s.path("stage", "new")
	aside := s.path("stage", "old")
	switch {
	case digest == now.digest: // only the records change
		return atomicfile.Rename(staged, s.path("stage", "unused"))
	case digest == "":
		return atomicfile.Rename(live, aside)
	case now.files == nil:
		if err := os.MkdirAll(filepath.Dir(live), 0o755); err != nil {
			return err
		}
		return atomicfile.Rename(staged, live)
	case exchange(staged, live) == nil:
		return nil
	}
	// Without an exchange the skill is absent for a moment. After a crash, settle puts it back.
	return steps(
		func() error { return atomicfile.Rename(live, aside) },
		func() error { return atomicfile.Rename(staged, live) })
}

// conclude records or drops what swap did, and words a failure by what is live.
func (s *Store) conclude(swapped bool, failure error) error {
	err := s.settle()
	switch {
	case swapped && err != nil:
		return fmt.Errorf("%w: %w", ErrUnrecorded, err)
	case swapped:
		return nil
	case err != nil && exists(s.path("stage", "old")):
		return fmt.Errorf("it is set aside until the next use of the store puts it back: %w", errors.Join(failure, err))
	}
	return unchanged(failure)
}

// reserveHistory holds room for the trail and the local record as they will be after j, which brings next.
func (s *Store) reserveHistory(now state, next content, j journal) (release func(), err error) {
	if err := s.beginTrail(); err != nil {
		return nil, err
	}
	j.Version.Digest = next.digest(true)
	h := s.after(now, j, s.fileSetOf(now.name, next))
	lines := linesOf(h.records[len(now.history.records):])
	trail, err := s.trailWith(now.name, lines)
	if err != nil {
		return nil, err
	}
	local, err := jsonfile.Encode(h.local)
	if err != nil {
		return nil, err
	}
	releaseTrail, err := atomicfile.Reserve(s.trailPath(now.name), len(trail))
	if err != nil {
		return nil, err
	}
	releaseLocal, err := atomicfile.Reserve(s.localPath(now.name), len(local))
	if err != nil {
		releaseTrail()
		return nil, err
	}
	return func() {
		releaseTrail()
		releaseLocal()
	}, nil
}
