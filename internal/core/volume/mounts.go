package volume

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/skills/skills/internal/core/treefs"
)

// A source hands out one file system for each skill. Mounting each at its key
// gives a tree like any other, in which "../other/file.md" and links mean what
// they do on a disk. The folders on the way to a key are made up from the keys, so
// a skill's file system is asked for only when a path leads into it, and then once.

// Mounts returns a volume of the file systems that open gives, each mounted at
// its key. The keys are valid paths in sorted order, and open gets a key's position.
func Mounts(keys []string, open func(key int) (fs.FS, error)) *Volume {
	return &Volume{backend: &mounts{keys: keys, openKey: open}, ctx: context.Background()}
}

type mounts struct {
	offHost
	keys    []string
	openKey func(int) (fs.FS, error)

	mu     sync.Mutex
	opened map[int]fileSystem
}

// enter returns the file system of the innermost key that holds p, and p's path within it.
func (m *mounts) enter(p string) (fileSystem, string, error) {
	for dir := p; ; dir = Parent(dir) {
		if key, ok := slices.BinarySearch(m.keys, fsName(dir)); ok {
			files, err := m.mount(key)
			rel, _ := Rel(dir, p)
			return files, path.Join("/", rel), err
		}
		if dir == Parent(dir) {
			return fileSystem{}, "", fs.ErrNotExist
		}
	}
}

func (m *mounts) mount(key int) (fileSystem, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if files, ok := m.opened[key]; ok {
		return files, nil
	}
	fsys, err := m.openKey(key)
	if err != nil {
		return fileSystem{}, err
	}
	if fsys == nil {
		return fileSystem{}, errors.New("the source gave neither files nor an error")
	}
	if m.opened == nil {
		m.opened = map[int]fileSystem{}
	}
	m.opened[key] = fileSystem{fsys: fsys}
	return m.opened[key], nil
}

// below returns the keys that lie below dir, and the prefix that they share.
func (m *mounts) below(dir string) (keys []string, prefix string) {
	if dir == "/" {
		return m.keys, ""
	}
	name := fsName(dir)
	first, _ := slices.BinarySearch(m.keys, name+"/")
	end, _ := slices.BinarySearch(m.keys, name+"0") // the character after the slash
	return m.keys[first:end], name + "/"
}

// isMadeUp reports whether p is a key, or a folder on the way to one.
func (m *mounts) isMadeUp(p string) bool {
	_, isKey := slices.BinarySearch(m.keys, fsName(p))
	inner, _ := m.below(p)
	return isKey || len(inner) > 0
}

func (m *mounts) near(string) (backend, func()) { return m, func() {} }
func (m *mounts) stat(p string) (Stat, error)   { return statOf(m.lstat(p)) }

func (m *mounts) lstat(p string) (fs.FileInfo, error) {
	if m.isMadeUp(p) {
		return treefs.FolderInfo(path.Base(p)), nil
	}
	files, inner, err := m.enter(p)
	if err != nil {
		return nil, err
	}
	return files.lstat(inner)
}

func (m *mounts) linkTarget(p string) (string, error) {
	if m.isMadeUp(p) {
		return "", nil
	}
	files, inner, err := m.enter(p)
	if err != nil {
		return "", err
	}
	return files.linkTarget(inner)
}

func (m *mounts) readDir(dir string, limit int) ([]fs.DirEntry, error) {
	var entries []fs.DirEntry
	files, inner, err := m.enter(dir)
	if err == nil {
		entries, err = files.readDir(inner, limit)
	}
	keys, prefix := m.below(dir)
	if len(keys) == 0 || err != nil && !Missing(err) {
		return entries, err
	}
	listed := map[string]bool{".": true}
	for _, e := range entries {
		listed[e.Name()] = true
	}
	for _, key := range keys {
		name, _, _ := strings.Cut(key[len(prefix):], "/")
		if !listed[name] {
			listed[name] = true
			entries = append(entries, fs.FileInfoToDirEntry(treefs.FolderInfo(name)))
		}
	}
	return entries, nil
}

func (m *mounts) open(p string) (io.ReadCloser, Stat, error) { return m.openFile(p) }

func (m *mounts) openIn(dir, rel string) (fs.File, Stat, error) {
	return m.openFile(path.Join(dir, rel))
}

func (m *mounts) openFile(p string) (fs.File, Stat, error) {
	if m.isMadeUp(p) {
		return nil, Stat{}, ErrIrregular
	}
	files, inner, err := m.enter(p)
	if err != nil {
		return nil, Stat{}, err
	}
	return files.openFile(inner)
}
