package volume

import (
	"io"
	"io/fs"
	"syscall"
)

// overlap is how many reads of an fs.FS run at once, since each may be waiting on a network.
const overlap = 32

// offHost is what the backends other than the disk have in common.
type offHost struct{}

func (offHost) isHost() bool                     { return false }
func (offHost) workers() int                     { return overlap }
func (offHost) respell(p string) (string, error) { return p, nil }
func (offHost) native(p string) string           { return fsName(p) }

// fsName returns p as package fs spells it.
func fsName(p string) string {
	if len(p) <= 1 {
		return "."
	}
	return p[1:]
}

// fileSystem is any fs.FS.
type fileSystem struct {
	offHost
	fsys fs.FS
}

func (f fileSystem) near(string) (backend, func())       { return f, func() {} }
func (f fileSystem) lstat(p string) (fs.FileInfo, error) { return fs.Lstat(f.fsys, fsName(p)) }
func (f fileSystem) stat(p string) (Stat, error)         { return statOf(f.lstat(p)) }

func (f fileSystem) linkTarget(p string) (string, error) {
	return readLinkOf(f, p, func() (string, error) { return fs.ReadLink(f.fsys, fsName(p)) })
}

func (f fileSystem) readDir(dir string, _ int) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(f.fsys, fsName(dir))
	if !IsOutage(err) {
		return entries, err
	}
	// Package fs has no error for listing what is no folder, so each file system has its own.
	if info, statErr := f.lstat(dir); statErr == nil && !info.IsDir() {
		return nil, syscall.ENOTDIR
	}
	return nil, err
}

func (f fileSystem) open(p string) (io.ReadCloser, Stat, error) { return f.openFile(p) }

func (f fileSystem) openIn(dir, rel string) (fs.File, Stat, error) { return f.openFile(Join(dir, rel)) }

func (f fileSystem) openFile(p string) (fs.File, Stat, error) {
	if _, hasLinks := f.fsys.(fs.ReadLinkFS); hasLinks { // Open would follow one
		if _, err := f.stat(p); err != nil {
			return nil, Stat{}, err
		}
	}
	return regular(f.fsys.Open(fsName(p)))
}
