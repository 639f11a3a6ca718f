package volume

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// disk is the host's file system. The calls that discovery makes most differ by system.
type disk struct{ from openFolder }

func (disk) isHost() bool                        { return true }
func (disk) workers() int                        { return runtime.GOMAXPROCS(0) }
func (disk) native(p string) string              { return filepath.FromSlash(p) }
func (disk) lstat(p string) (fs.FileInfo, error) { return os.Lstat(p) }

// On Windows one file has many spellings: letter case, short names, trailing dots.
func (disk) respell(p string) (string, error) {
	if runtime.GOOS != "windows" {
		return p, nil
	}
	spelt, err := filepath.EvalSymlinks(p)
	return filepath.ToSlash(cmp.Or(spelt, p)), err
}

func (d disk) readDir(dir string, limit int) ([]fs.DirEntry, error) {
	f, err := d.openDir(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	entries, err := f.ReadDir(limit + 1)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	return entries, err
}

func (disk) openIn(dir, rel string) (fs.File, Stat, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, Stat{}, err
	}
	defer root.Close()
	return regular(root.OpenFile(filepath.FromSlash(rel), os.O_RDONLY|noWait, 0))
}
