package store

import (
	"errors"
	"path/filepath"

	"golang.org/x/sys/windows"

	"github.com/skills/skills/internal/support/atomicfile"
)

// lockFolder waits until no other store holds dir, and leaves nothing behind in it.
// Where the folder cannot be written, it takes no lock.
//
// Windows cannot lock a folder. In its place is a file that only one can have
// open, and that goes when it is closed or its process ends.
func lockFolder(dir string) (unlock func()) {
	name, err := windows.UTF16PtrFromString(filepath.Join(dir, ".skills-lock.held"))
	if err != nil {
		return func() {}
	}
	const unshared = 0
	var guard windows.Handle
	open := func() (err error) {
		guard, err = windows.CreateFile(name, windows.GENERIC_WRITE, unshared, nil, windows.OPEN_ALWAYS, windows.FILE_FLAG_DELETE_ON_CLOSE, 0)
		return err
	}
	for {
		err := atomicfile.WhenFree(open)
		if err == nil {
			return func() { _ = windows.CloseHandle(guard) }
		}
		if !errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
			return func() {}
		}
	}
}
