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
	target, _ := filepath.EvalSymlinks(path) // "" for a new file
	path = cmp.Or(target, path)
	temp := filepath.Join(filepath.Dir(path), tempPrefix+rand.Text())
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return writeError(path, err)
	}
	if info, e := os.Stat(path); e == nil && !info.Mode().IsRegular() {
		err = &fs.PathError{Op: "write", Path: path, Err: errors.New("not a regular file")}
	} else if e == nil {
		err = f.Chmod(info.Mode().Perm())
	}
	if err == nil {
		err = write(f)
	}
	if err = cmp.Or(err, f.Sync(), f.Close()); err == nil {
		err = Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp) // the first error is the one to report
	}
	return writeError(path, err)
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
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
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
