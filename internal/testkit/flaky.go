package testkit

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"
	"sync/atomic"
	"testing/fstest"

	"github.com/skills/skills"
	"github.com/skills/skills/source"
)

// BackendText is in every error of a [Flaky], and must reach no client.
const BackendText = "db-7.internal"

// A Flaky is storage that can fail or stall, and whose files have no times. It is an fs.FS and a source.
type Flaky struct {
	Down  atomic.Bool
	Opens atomic.Int64
	// OnOpen, if set, is called before a file is opened, with the context that the source was given.
	OnOpen atomic.Pointer[func(ctx context.Context, name string)]

	files  fstest.MapFS
	before atomic.Pointer[func(name string) error]
}

// FlakyRoots are the two ways to make a root of a [Flaky].
var FlakyRoots = map[string]func(*Flaky) skills.Root{
	"source": func(f *Flaky) skills.Root { return skills.From(f) },
	"fs":     func(f *Flaky) skills.Root { return skills.FS(f) },
}

var errBackend = errors.New("dial " + BackendText + ": connection refused")

// NewFlaky returns storage with a skill in each folder at the top of files.
func NewFlaky(files Files) *Flaky {
	f := &Flaky{files: fstest.MapFS{}}
	for name, content := range files {
		f.files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return f
}

// Before has hook called ahead of each open, which fails with its error.
func (f *Flaky) Before(hook func(name string) error) { f.before.Store(&hook) }

// Refuse makes each path that starts with prefix fail.
func (f *Flaky) Refuse(prefix string) {
	f.Before(func(name string) error {
		if strings.HasPrefix(name, prefix) {
			return errBackend
		}
		return nil
	})
}

// Mend undoes Before and Refuse.
func (f *Flaky) Mend() { f.before.Store(nil) }

// Open implements fs.FS.
func (f *Flaky) Open(name string) (fs.File, error) { return f.open(context.Background(), name) }

func (f *Flaky) open(ctx context.Context, name string) (fs.File, error) {
	f.Opens.Add(1)
	if hook := f.OnOpen.Load(); hook != nil {
		(*hook)(ctx, name)
	}
	if f.Down.Load() {
		return nil, errBackend
	}
	if hook := f.before.Load(); hook != nil {
		if err := (*hook)(name); err != nil {
			return nil, &fs.PathError{Op: "open", Path: name, Err: err}
		}
	}
	return f.files.Open(name)
}

// List implements source.Source.
func (f *Flaky) List(context.Context, string) (source.Listing, error) {
	if f.Down.Load() {
		return source.Listing{}, errBackend
	}
	var listing source.Listing
	for name, file := range f.files {
		if path.Base(name) == source.SkillFile {
			listing.Items = append(listing.Items, source.Item{Key: path.Dir(name), Revision: string(file.Data)})
		}
	}
	return listing, nil
}

// Files implements source.Source.
func (f *Flaky) Files(ctx context.Context, key, _ string) (fs.FS, error) {
	return openFunc(func(name string) (fs.File, error) { return f.open(ctx, path.Join(key, name)) }), nil
}

type openFunc func(name string) (fs.File, error)

func (open openFunc) Open(name string) (fs.File, error) { return open(name) }
