package catalog

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

// A File is a whole SKILL.md, just read.
type File struct {
	*Entry // as the file is now, whatever the snapshot says
	Header *header.Header
	Data   []byte
	Text   string // Data, decoded
	side   header.Sidecar
}

// Body returns what follows the header.
func (f *File) Body() string { return f.Text[f.Header.Body:] }

// Requires returns what the header and the sidecar say that the skill needs.
func (f *File) Requires() header.Requirements { return requirements(f.Header, f.side) }

// Open reads the skill of e as it is now.
func (s *Snapshot) Open(e *Entry) (*File, error) {
	vol := e.Source.Volume
	r, st, err := vol.Open(e.File)
	if err == nil {
		defer r.Close()
	}
	var f *File
	if err == nil && st.Stamp == e.stamp {
		f = s.config.readFile(e.Source, walk.Place{Via: e.Via(), Dir: e.Dir(), File: e.File}, r, st)
	} else if f, err = s.config.find(e.Source, e.Via(), s.allowed); err != nil {
		// It is another file, perhaps behind a new link, so the link rules applied again.
		return nil, err
	}
	if f.Skipped {
		return nil, f.Err()
	}
	if f.shakierThan(e) { // a half-written header may not have reached its flags yet
		f.ManualOnly, f.ModelOnly, f.closed = f.ManualOnly || e.ManualOnly, f.ModelOnly || e.ModelOnly, e.closed
	}
	return f, nil
}

// Current returns e, or its successor if its SKILL.md has changed since the scan.
func (s *Snapshot) Current(e *Entry) (*Entry, error) {
	if st, err := e.Source.Volume.Stat(e.File); err == nil && st.Stamp == e.stamp {
		return e, nil
	}
	f, err := s.Open(e)
	if err != nil {
		return nil, err
	}
	return f.Entry, nil
}

// Parse reads the skill in dir, without a snapshot. The result may be skipped.
func Parse(vol *volume.Volume, dir string, config *Config) (*File, error) {
	return config.find(&Source{Source: walk.Source{Dir: volume.Parent(dir)}, Volume: vol}, dir, nil)
}

func (c *Config) find(src *Source, via string, allowed []string) (*File, error) {
	fail := func(at walk.Place, why diag.Note) *File { return &File{Entry: skipped(src, at, why)} }
	w := walk.Walker[*File]{
		Volume: src.Volume, Roots: allowed, Entries: c.Entries, Fail: fail,
		Load: func(vol *volume.Volume, at walk.Place) (*File, error) {
			r, st, err := vol.Open(at.File)
			if volume.Missing(err) || errors.Is(err, volume.ErrLink) {
				return nil, err
			} else if err != nil {
				return fail(at, diag.Unreadable.At(0, err.Error())), nil
			}
			defer r.Close()
			return c.readFile(src, at, r, st), nil
		},
	}
	f, err := w.Revisit(src.Source, via)
	if volume.Missing(err) {
		err = fmt.Errorf("%w: there is no %s", diag.ErrNotFound, walk.FileName)
	}
	return f, err
}

func (c *Config) readFile(src *Source, at walk.Place, r io.Reader, st volume.Stat) *File {
	data, err := volume.ReadAll(r, st.Size, c.FileBytes)
	if errors.Is(err, diag.ErrTooLarge) {
		return &File{Entry: skipped(src, at, diag.LargeFile.At(0, fmt.Sprint(c.FileBytes)))}
	} else if err != nil {
		return &File{Entry: skipped(src, at, diag.Unreadable.At(0, err.Error()))}
	}
	f := &File{Data: data, Text: text.Borrow(data)}
	f.Header = header.Parse(f.Text)
	f.Entry = newEntry(src, at, f.Header)
	f.stamp = st.Stamp
	f.side = f.readSidecar(src.Volume, time.Time{})
	return f
}

// Err returns why a skipped skill cannot be had, without any path.
func (e *Entry) Err() error { return skipError{e.Reason()} }

type skipError struct{ diag.Note }

func (e skipError) Error() string { return "the skill was not loaded: " + text.Inline(e.Text()) }

func (e skipError) Is(target error) bool {
	return target == diag.ErrNotFound ||
		target == diag.ErrTooLarge && (e.Kind == diag.LargeFile || e.Kind == diag.LargeHeader) ||
		target == diag.ErrOutside && e.Kind == diag.LinkOutside
}

// IsDamage reports whether err is about a SKILL.md that is there but cannot be loaded, as during a save.
func IsDamage(err error) bool { return errors.As(err, new(skipError)) }
