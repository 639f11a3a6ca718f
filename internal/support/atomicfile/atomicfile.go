// Package atomicfile replaces a file so that no reader, and no crash, sees part of it.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/skills/skills/internal/core/jsonfile"
)

// tempPrefix starts the name of a file that is still being written.
const tempPrefix = ".tmp-"

// Write replaces the file at path, or at the end of its links, with what write
// writes. An existing file keeps its permissions.
func Write(path string, write func(io.Writer) error) error {
	path = followLinks(path)
	temp, err := createBeside(path, 0o666)
	if err != nil {
		return writeError(path, err)
	}
	if err := replace(path, temp, write); err != nil {
		_ = os.Remove(temp.Name()) // the first error is the one to report
		return writeError(path, err)
	}
	return nil
}

// followLinks returns the file that path leads to, or path itself if it is no link or leads nowhere.
func followLinks(path string) string {
	info, err := os.Lstat(path)
	if err != nil || info.Mode().IsRegular() {
		return path
	}
	target, _ := filepath.EvalSymlinks(path) // "" on failure
	return cmp.Or(target, path)
}

// createBeside makes a temporary file in the folder of path.
func createBeside(path string, mode fs.FileMode) (*os.File, error) {
	name := filepath.Join(filepath.Dir(path), tempPrefix+rand.Text())
	return os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
}

// replace fills and closes temp, and gives it the place of path.
func replace(path string, temp *os.File, write func(io.Writer) error) error {
	defer func() { _ = temp.Close() }() // after a failure
	if err := copyMode(path, temp); err != nil {
		return err
	}
	if err := write(temp); err != nil {
		return err
	}
	if err := temp.Sync(); err != nil {
		return err
	}
	if err := temp.Close(); err != nil {
		return err
	}
	return Rename(temp.Name(), path)
}

// copyMode gives temp the permissions of the file at path, if there is one.
func copyMode(path string, temp *os.File) error {
	info, err := os.Stat(path)
	if err != nil {
		return nil //nolint:nilerr // it is a new file, or the rename reports the cause
	}
	if !info.Mode().IsRegular() {
		return &fs.PathError{Op: "write", Path: path, Err: errors.New("not a regular file")}
	}
	return temp.Chmod(info.Mode().Perm())
}

// WriteBytes is Write for data that is at hand.
func WriteBytes(path string, data []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// WriteJSON is Write for a value as indented JSON. It makes the folder if need be.
func WriteJSON(path string, v any) error {
	data, err := jsonfile.Encode(v)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return WriteBytes(path, data)
}

// Sweep removes what killed writers left in dir, as far as it can. Nothing may be writing there.
func Sweep(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), tempPrefix) {
			_ = os.Remove(filepath.Join(dir, e.Name())) // it only takes up room
		}
	}
}
