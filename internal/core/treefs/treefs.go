// Package treefs is a read-only fs.FS whose files are put together from anywhere.
package treefs

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"time"
)

// An FS maps paths to nodes. Fill it with Add, and then share it.
type FS struct{ nodes map[string]*node }

type node struct {
	name     string
	size     int64
	mode     fs.FileMode
	read     func() ([]byte, error)
	children map[string]*node
}

func newFolder(name string) *node {
	return &node{name: name, mode: fs.ModeDir | 0o755, children: map[string]*node{}}
}

// New returns an empty file system.
func New() *FS { return &FS{nodes: map[string]*node{".": newFolder(".")}} }

// Add adds a file, and its folders. read is called each time that it is opened.
// It fails with fs.ErrExist if the name is taken, or leads through a file.
func (t *FS) Add(name string, size int64, executable bool, read func() ([]byte, error)) error {
	n := &node{name: path.Base(name), size: size, mode: 0o644, read: read}
	if executable {
		n.mode = 0o755
	}
	return t.add(name, n)
}

// AddData is Add for data that is at hand.
func (t *FS) AddData(name string, data []byte, executable bool) error {
	return t.Add(name, int64(len(data)), executable, func() ([]byte, error) { return data, nil })
}

func (t *FS) add(name string, n *node) error {
	if !fs.ValidPath(name) {
		return fs.ErrInvalid
	}
	dir := path.Dir(name)
	if t.nodes[dir] == nil {
		if err := t.add(dir, newFolder(path.Base(dir))); err != nil {
			return err
		}
	}
	if t.nodes[name] != nil || !t.nodes[dir].IsDir() {
		return fs.ErrExist
	}
	t.nodes[name] = n
	t.nodes[dir].children[n.name] = n
	return nil
}

// Len returns the number of files and folders.
func (t *FS) Len() int { return len(t.nodes) - 1 }

// Stat implements fs.StatFS, without reading the file.
func (t *FS) Stat(name string) (fs.FileInfo, error) {
	if n := t.nodes[name]; n != nil {
		return n, nil
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}

// Open implements fs.FS.
func (t *FS) Open(name string) (fs.File, error) {
	if _, err := t.Stat(name); err != nil {
		return nil, err
	}
	n := t.nodes[name]
	if n.IsDir() {
		return Dir(n, func() (entries []fs.DirEntry, err error) {
			for _, name := range slices.Sorted(maps.Keys(n.children)) {
				entries = append(entries, fs.FileInfoToDirEntry(n.children[name]))
			}
			return entries, nil
		}), nil
	}
	data, err := n.read()
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return file{bytes.NewReader(data), &node{name: n.name, size: int64(len(data)), mode: n.mode}}, nil
}

func (n *node) Name() string       { return n.name }
func (n *node) Size() int64        { return n.size }
func (n *node) Mode() fs.FileMode  { return n.mode }
func (n *node) ModTime() time.Time { return time.Time{} }
func (n *node) IsDir() bool        { return n.mode.IsDir() }
func (n *node) Sys() any           { return nil }

type file struct {
	*bytes.Reader
	info fs.FileInfo
}

func (f file) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f file) Close() error               { return nil }

// Dir returns an open folder, whose entries list gives when they are first asked for.
func Dir(info fs.FileInfo, list func() ([]fs.DirEntry, error)) fs.ReadDirFile {
	return &dir{info: info, list: list}
}

type dir struct {
	info fs.FileInfo
	list func() ([]fs.DirEntry, error) // nil once called
	rest []fs.DirEntry
}

func (d *dir) Stat() (fs.FileInfo, error) { return d.info, nil }
func (d *dir) Close() error               { return nil }

func (d *dir) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: d.info.Name(), Err: errors.New("is a folder")}
}

func (d *dir) ReadDir(n int) (entries []fs.DirEntry, err error) {
	if d.list != nil {
		if d.rest, err = d.list(); err != nil {
			return nil, &fs.PathError{Op: "readdir", Path: d.info.Name(), Err: err}
		}
		d.list = nil
	}
	if n > 0 && len(d.rest) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(d.rest) {
		n = len(d.rest)
	}
	entries = d.rest[:n:n]
	d.rest = d.rest[n:]
	return entries, nil
}

// FolderInfo describes a folder that has nothing to it but its name.
func FolderInfo(name string) fs.FileInfo { return &node{name: name, mode: fs.ModeDir | 0o755} }
