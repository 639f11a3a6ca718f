// Package volume puts the disk, any fs.FS and a source's skills behind one set of
// calls, so that walking, links and confinement are written once.
//
// Paths are absolute and use slashes on every system. The top of an fs.FS is "/".
package volume

import (
	"context"
	"io"
	"io/fs"
	"sync"

	"github.com/skills/skills/internal/core/diag"
)

// A backend is one kind of storage. Each has a file of its own: disk.go, fsys.go
// and mounts.go. Its methods are those of [Volume], less the bookkeeping.
type backend interface {
	lstat(p string) (fs.FileInfo, error)
	// linkTarget returns where p leads, or "" if it is no link.
	linkTarget(p string) (string, error)
	readDir(dir string, limit int) ([]fs.DirEntry, error)
	stat(p string) (Stat, error)
	open(p string) (io.ReadCloser, Stat, error)
	openIn(dir, rel string) (fs.File, Stat, error)
	// respell returns the one spelling of a path that has no links.
	respell(p string) (string, error)
	native(p string) string
	near(dir string) (backend, func())
	workers() int
	// isHost reports whether paths are those of this machine. Elsewhere, nothing lies above the top.
	isHost() bool
}

// A Volume is a handle on some storage. It is safe for concurrent use.
type Volume struct {
	backend backend
	ctx     context.Context
	log     *outageLog // nil keeps none
	plain   *sync.Map  // the folders that are known to be no links; nil remembers none
}

// Disk is the host's file system.
var Disk = &Volume{backend: disk{}, ctx: context.Background()}

// Of returns a volume for fsys.
func Of(fsys fs.FS) *Volume {
	return &Volume{backend: fileSystem{fsys: fsys}, ctx: context.Background()}
}

// Workers is how many reads should overlap.
func (v *Volume) Workers() int { return v.backend.workers() }

// Native turns p into the path that the volume's user knows it by.
func (v *Volume) Native(p string) string { return v.backend.native(p) }

// HostPath returns p as other programs on this machine can open it, or "" if they cannot.
func (v *Volume) HostPath(p string) string {
	if !v.backend.isHost() {
		return ""
	}
	return v.Native(p)
}

// Near returns a volume that is quicker below dir, until done is called.
func (v *Volume) Near(dir string) (near *Volume, done func()) {
	quicker := *v
	quicker.backend, done = v.backend.near(dir)
	return &quicker, done
}

// Lstat describes p without following a final link.
func (v *Volume) Lstat(p string) (fs.FileInfo, error) {
	if err := v.ended(); err != nil {
		return nil, err
	}
	info, err := v.backend.lstat(p)
	return info, v.Report(p, err)
}

// ReadDir lists dir in no order. It fails with ErrTooLarge if dir has over limit entries.
func (v *Volume) ReadDir(dir string, limit int) ([]fs.DirEntry, error) {
	if err := v.ended(); err != nil {
		return nil, err
	}
	entries, err := v.backend.readDir(dir, limit)
	if len(entries) > limit {
		return nil, diag.ErrTooLarge
	}
	return entries, v.Report(dir, err)
}

// Stat describes the regular file p. It fails with ErrLink or ErrIrregular for anything else.
func (v *Volume) Stat(p string) (Stat, error) {
	if err := v.ended(); err != nil {
		return Stat{}, err
	}
	st, err := v.backend.stat(p)
	return st, v.Report(p, err)
}

// Open opens the regular file p, and fails as Stat does.
func (v *Volume) Open(p string) (io.ReadCloser, Stat, error) {
	if err := v.ended(); err != nil {
		return nil, Stat{}, err
	}
	f, st, err := v.backend.open(p)
	return f, st, v.Report(p, err)
}

// OpenIn opens the regular file rel, which must not leave dir even if links appear meanwhile.
func (v *Volume) OpenIn(dir, rel string) (fs.File, Stat, error) {
	if err := v.ended(); err != nil {
		return nil, Stat{}, err
	}
	f, st, err := v.backend.openIn(dir, rel)
	return f, st, v.Report(dir, err)
}

// ReadFile follows links to the regular file p, and reads it.
func (v *Volume) ReadFile(p string, limit int64) ([]byte, error) {
	p, err := v.Resolve(p, nil)
	if err != nil {
		return nil, err
	}
	f, st, err := v.Open(p)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := ReadAll(f, st.Size, limit)
	return data, v.Report(p, err)
}
