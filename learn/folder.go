package learn

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/semaphore"
)

const (
	// lockRetry is how often a lock that another process holds is tried again.
	lockRetry = 2 * time.Millisecond

	ignoreName = ".gitignore"
)

// A folder holds the journal's files. Writers take turns under a file lock.
// Readers take none, since a file only grows by whole lines or is replaced whole.
type folder struct {
	dir  string
	turn *semaphore.Weighted // spares this process's goroutines the polling of the file lock
}

func newFolder(dir string) *folder {
	return &folder{dir: dir, turn: semaphore.NewWeighted(1)}
}

func (f *folder) path(name string) string { return filepath.Join(f.dir, name) }

// list returns the names of the files, sorted, and none if there is no folder yet.
// It refuses links, with which a stranger's repository could have notes written elsewhere.
func (f *folder) list() ([]string, error) {
	info, err := os.Lstat(f.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, fmt.Errorf("%s is a link or a file, and a journal needs a folder", f.dir)
	}
	entries, err := os.ReadDir(f.dir)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, e := range entries {
		if !e.Type().IsRegular() {
			return nil, fmt.Errorf("%s is not a plain file, and a journal has only those", f.path(e.Name()))
		}
		names = append(names, e.Name())
	}
	return names, nil
}

// writing runs do while no other writer is at work.
func (f *folder) writing(ctx context.Context, do func() error) error {
	if err := f.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer f.turn.Release(1)
	unlock, err := f.lock(ctx, "write.lock")
	if err != nil {
		return err
	}
	defer unlock()
	return do()
}

// lock makes the folder if need be, and waits for the file lock with this name.
func (f *folder) lock(ctx context.Context, name string) (unlock func(), err error) {
	if _, err := f.list(); err != nil {
		return nil, err
	}
	if err := f.create(); err != nil {
		return nil, err
	}
	lock := flock.New(f.path(name))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil // the system releases it at the latest with the process
}

// create makes the folder, which only the user can enter and git ignores.
func (f *folder) create() error {
	if info, err := os.Stat(f.path(ignoreName)); err == nil && info.Size() > 0 {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(f.dir), 0o755); err != nil {
		return err
	}
	if err := os.MkdirAll(f.dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(f.path(ignoreName), []byte("*\n"), 0o600)
}
