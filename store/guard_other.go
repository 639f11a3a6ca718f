//go:build !windows

package store

import (
	"os"

	"github.com/gofrs/flock"
)

// lockFolder waits until no other store holds dir, and leaves nothing behind in it.
// Where the file system has no locks, it takes none.
func lockFolder(dir string) (unlock func()) {
	guard := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	_ = guard.Lock()
	return func() { _ = guard.Close() }
}
