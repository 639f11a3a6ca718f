package testkit

import (
	"errors"
	"io/fs"
	"strings"
	"sync/atomic"
	"testing/fstest"
)

// errNoConnection is what a [Flaky] fails with. No model may read its text.
var errNoConnection = errors.New("dial db.internal:5432: connection refused")

// A Flaky is a file system that can be made to fail or stall for a while.
type Flaky struct {
	files  fstest.MapFS
	before atomic.Pointer[func(name string) error]
}

// NewFlaky returns a working file system with these files.
func NewFlaky(files Files) *Flaky {
	f := &Flaky{files: fstest.MapFS{}}
	for name, content := range files {
		f.files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	f.Mend()
	return f
}

// Before has hook called ahead of each open, which fails with its error.
func (f *Flaky) Before(hook func(name string) error) { f.before.Store(&hook) }

// Refuse makes each path that starts with prefix fail with "connection refused".
func (f *Flaky) Refuse(prefix string) {
	f.Before(func(name string) error {
		if strings.HasPrefix(name, prefix) {
			return errNoConnection
		}
		return nil
	})
}

// Mend ends the trouble.
func (f *Flaky) Mend() { f.Before(func(string) error { return nil }) }

// Open implements [fs.FS].
func (f *Flaky) Open(name string) (fs.File, error) {
	hook := *f.before.Load()
	if err := hook(name); err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return f.files.Open(name)
}
