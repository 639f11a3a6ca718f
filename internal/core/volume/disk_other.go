//go:build !linux && !darwin

package volume

import (
	"io"
	"os"
)

const noWait, onlyDir = 0, 0

type nearby struct{}

// Near returns v: this system has no quicker way to paths below a folder.
func (v *Volume) Near(string) (near *Volume, done func()) { return v, func() {} }

func (v *Volume) statDisk(p string) (Stat, error) { return statOf(os.Lstat(p)) }

func (v *Volume) openDisk(p string) (io.ReadCloser, Stat, error) {
	if _, err := v.statDisk(p); err != nil {
		return nil, Stat{}, err
	}
	return regular(os.Open(p))
}
