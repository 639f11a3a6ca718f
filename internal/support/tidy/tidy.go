// Package tidy removes a folder that another program has written to.
package tidy

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/skills/skills/internal/support/atomicfile"
)

// RemoveAll is os.RemoveAll for a tree that may hold read-only folders.
func RemoveAll(dir string) error {
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil // a read-only disk would refuse even this
	}
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error { // RemoveAll reports what is still in the way
		if err == nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return atomicfile.WhenFree(func() error { return os.RemoveAll(dir) })
}
