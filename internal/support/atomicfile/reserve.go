package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Reserve holds size bytes of the disk beside path until release is called. It
// fails now where a [Write] of that size would fail later, for a disk that is
// full or read-only. It makes the folder if need be.
func Reserve(path string, size int) (release func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	f, err := createBeside(path, 0o600)
	if err != nil {
		return nil, writeError(path, err)
	}
	// An open file keeps its room without a name, and a crash then leaves nothing
	// behind. Windows removes a file only once it is closed.
	_ = os.Remove(f.Name())
	release = func() {
		_ = f.Close()
		_ = os.Remove(f.Name())
	}
	if _, err := f.Write(make([]byte, size)); err != nil {
		release()
		return nil, writeError(path, err)
	}
	return release, nil
}

// writeError names the file that was meant, and not the temporary one.
func writeError(path string, err error) error {
	var cause *fs.PathError
	if errors.As(err, &cause) && strings.HasPrefix(filepath.Base(cause.Path), tempPrefix) {
		return &fs.PathError{Op: "write", Path: path, Err: cause.Err}
	}
	return err
}
