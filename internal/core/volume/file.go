package volume

import (
	"fmt"
	"io"
	"io/fs"
	"slices"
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
	stamp := inode * prime // or a difference in size could cancel one of inode
	for _, n := range [...]int64{size, modified, changed} {
		stamp = (stamp ^ stamp>>29 ^ uint64(n)) * prime
	}
	return Stat{size, stamp, changed}
}

// HasTime reports whether the file system says when the file was written.
func (s Stat) HasTime() bool { return s.changed != 0 }

// Settled reports whether any write after now will change the stamp. A file
// written within the last tick of its clock can be written again unnoticed.
func (s Stat) Settled(now time.Time) bool {
	tick := 20 * time.Millisecond
	if s.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return s.HasTime() && now.Sub(time.Unix(0, s.changed)).Abs() > tick
}

// regular describes a file that has just been opened, and closes it unless it is a regular one.
func regular(f fs.File, err error) (fs.File, Stat, error) {
	if err != nil {
		return nil, Stat{}, err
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
		return Stat{}, err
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

// AtEnd reports whether a read has come to the end of its file. An error that only
// wraps io.EOF does not say so: it is how a client reports a dropped connection.
func AtEnd(err error) bool {
	return err == io.EOF //nolint:errorlint // as io.Reader requires
}

// ReadAll reads a file that claims the given size, and refuses one over limit.
func ReadAll(r io.Reader, size, limit int64) ([]byte, error) {
	if size > limit {
		return nil, tooLarge(limit)
	}
	data := make([]byte, 0, max(size, 0)+1) // the spare byte finds the end without growing
	for {
		n, err := r.Read(data[len(data):cap(data)])
		data = data[:len(data)+n]
		switch {
		case int64(len(data)) > limit:
			return nil, tooLarge(limit)
		case AtEnd(err):
			return data, nil
		case err != nil:
			return nil, diag.Cause(err)
		}
		data = slices.Grow(data, 1)
	}
}

func tooLarge(limit int64) error {
	return fmt.Errorf("%w: the limit is %d bytes", diag.ErrTooLarge, limit)
}
