package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/skills/skills/internal/core/volume"
)

// lockRetry is how often a lock that is taken is tried again.
const lockRetry = 2 * time.Millisecond

// writing runs do under the store's lock, after finishing or undoing what a crash left.
func (s *Store) writing(ctx context.Context, do func() error) error {
	if err := cmp.Or(ctx.Err(), s.refuseLinks()); err != nil {
		return err
	}
	if err := os.MkdirAll(s.path(), 0o755); err != nil {
		return unchanged(err)
	}
	lock := flock.New(s.path("lock"))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return unchanged(err)
	}
	defer outlastOrigins()
	defer func() { _ = lock.Close() }() // the system releases it at the latest with the process
	if info, err := os.Stat(s.path(".gitignore")); err != nil || info.Size() == 0 {
		if err := os.WriteFile(s.path(".gitignore"), []byte("*\n"), 0o644); err != nil {
			return unchanged(err)
		}
	}
	if err := s.carryOver(); err != nil {
		return unchanged(err)
	}
	if err := s.finish(); err != nil {
		return fmt.Errorf("an earlier change cannot be finished: %w", err)
	}
	return do()
}

// reading runs do while no change is in flight. It needs no right to write, and
// does nothing where there is no store yet.
func (s *Store) reading(ctx context.Context, do func() error) error {
	if !exists(s.path()) && !exists(s.trailDir()) {
		return nil
	}
	if exists(s.path(journalName)) || exists(s.path(batchName)) {
		// A store that cannot be written is read as the crash left it.
		_ = s.writing(ctx, func() error { return nil })
	}
	if err := cmp.Or(ctx.Err(), s.refuseLinks()); err != nil {
		return err
	}
	lock := flock.New(s.path("lock"), flock.SetFlag(os.O_RDONLY))
	_, err := lock.TryRLockContext(ctx, lockRetry)
	// Another user's lock file is private. Each record is replaced whole, so it can be read without.
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	defer func() { _ = lock.Close() }()
	return do()
}

// refuseLinks stops a stranger's repository from having records written elsewhere.
// What lies deeper in .store is checked as it is written.
func (s *Store) refuseLinks() error {
	if err := refuseLink(s.path()); err != nil {
		return err
	}
	entries, err := os.ReadDir(s.path())
	if err != nil && !volume.Missing(err) {
		return err
	}
	for _, e := range entries {
		if volume.MayLink(e.Type()) {
			return linkError(s.path(e.Name()))
		}
	}
	return refuseLink(s.trailDir())
}

func refuseLink(path string) error {
	if info, err := os.Lstat(path); err == nil && volume.MayLink(info.Mode()) {
		return linkError(path)
	}
	return nil
}

func linkError(path string) error { return fmt.Errorf("%s is a link, and the store keeps none", path) }

// exists reports whether something may be at path.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// unchanged says of a failure that the skill is as it was.
func unchanged(err error) error { return fmt.Errorf("it was not changed: %w", err) }
