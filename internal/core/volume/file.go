package volume

import (
	"io"
	"io/fs"
	"time"

	"github.com/skills/skills/internal/core/diag"
)

// A Stat is what tells one state of a file from another without reading it.
type Stat struct {
	Size    int64
	Stamp   uint64 // mixes size, times and identity
	changed int64  // Unix nanoseconds; 0 if unknown
}

func newStat(size, modified, changed int64, inode uint64) Stat {
	const prime = 0x9E3779B97F4A7C15
	stamp := inode
	for _, n := range [...]int64{size, modified, changed} {
		stamp = (stamp ^ stamp>>29 ^ uint64(n)) * prime
	}
	return Stat{size, stamp, changed}
}

// Settled reports whether any write after now will change the stamp. A file
// written within the last tick of its clock can be written again unnoticed.
func (s Stat) Settled(now time.Time) bool {
	tick := 20 * time.Millisecond
	if s.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return s.changed != 0 && now.Sub(time.Unix(0, s.changed)).Abs() > tick
}

// Stat describes the regular file p. It fails with ErrLink or ErrIrregular for anything else.
func (v *Volume) Stat(p string) (Stat, error) {
	if v.fsys == nil {
		return v.statDisk(p)
	}
	return statOf(v.Lstat(p))
}

// Open opens the regular file p, and fails as Stat does.
func (v *Volume) Open(p string) (io.ReadCloser, Stat, error) {
	if v.fsys == nil {
		return v.openDisk(p)
	}
	return v.openFS(p)
}

func (v *Volume) openFS(p string) (fs.File, Stat, error) {
	if _, hasLinks := v.fsys.(fs.ReadLinkFS); hasLinks {
		if _, err := v.Stat(p); err != nil {
			return nil, Stat{}, err
		}
	}
	return regular(v.fsys.Open(v.Native(p)))
}

func regular(f fs.File, err error) (fs.File, Stat, error) {
	if err != nil {
		return nil, Stat{}, diag.Cause(err)
	}
	st, err := statOf(f.Stat())
	if err != nil {
		f.Close()
		return nil, Stat{}, err
	}
	return f, st, nil
}

func statOf(info fs.FileInfo, err error) (Stat, error) {
	switch {
	case err != nil:
		return Stat{}, diag.Cause(err)
	case info.Mode()&fs.ModeSymlink != 0:
		return Stat{}, ErrLink
	case info.Mode().Type()&^fs.ModeIrregular != 0: // on Windows, a file in a synced folder is irregular
		return Stat{}, ErrIrregular
	}
	var modified int64
	if t := info.ModTime(); !t.IsZero() {
		modified = t.UnixNano()
	}
	return newStat(info.Size(), modified, modified, 0), nil
}
