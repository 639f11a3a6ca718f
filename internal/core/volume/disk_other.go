//go:build !linux && !darwin && !windows

package volume

import (
	"io"
	"os"
)

const noWait = 0

// This system has no quicker way to the paths below a folder.
type openFolder struct{}

func (d disk) near(string) (backend, func()) { return d, func() {} }

func (disk) stat(p string) (Stat, error) { return statOf(os.Lstat(p)) }

func (d disk) open(p string) (io.ReadCloser, Stat, error) {
	if _, err := d.stat(p); err != nil {
		return nil, Stat{}, err
	}
	return regular(os.Open(p))
}

func (disk) openDir(dir string) (*os.File, error) { return os.Open(dir) }

func (d disk) linkTarget(p string) (string, error) {
	return readLinkOf(d, p, func() (string, error) { return os.Readlink(p) })
}
