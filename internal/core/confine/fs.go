package confine

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/treefs"
	"github.com/skills/skills/internal/core/volume"
)

// apart returns s for one call of a file system, which lives on after an outage.
func (s *Skill) apart() *Skill {
	call := *s
	call.Volume = s.Volume.Apart()
	return &call
}

// Open implements fs.FS over the skill's folder. What is refused does not exist.
func (s *Skill) Open(name string) (fs.File, error) {
	call := s.apart()
	f, err := call.open(name)
	if err != nil {
		return nil, call.openError(name, err)
	}
	return f, nil
}

// openError returns a file system's error for a name that could not be opened.
func (s *Skill) openError(name string, err error) error {
	err = cmp.Or(s.Volume.Err(), volume.Plain(err))
	if errors.Is(err, diag.ErrOutside) || errors.Is(err, diag.ErrManualOnly) {
		err = refusal{err}
	}
	return &fs.PathError{Op: "open", Path: name, Err: err}
}

// A refusal is an error that also counts as fs.ErrNotExist.
type refusal struct{ error }

func (r refusal) Unwrap() []error { return []error{r.error, fs.ErrNotExist} }

func (s *Skill) open(name string) (fs.File, error) {
	t, err := s.locateOwn(name)
	if err != nil {
		return nil, err
	}
	if s.Self.IsCommand() && name == "." {
		return s.openCommandFolder(t)
	}
	info, err := s.Volume.Lstat(t.Path)
	if err != nil {
		return nil, err
	}
	info = renamed{info, path.Base(name)}
	if info.IsDir() {
		return treefs.Dir(info, func() ([]fs.DirEntry, error) { return s.apart().readDir(name, t, nil) }), nil
	}
	return s.openFile(t, info)
}

// openFile opens a target as the file that info describes.
func (s *Skill) openFile(t Target, info fs.FileInfo) (fs.File, error) {
	f, _, err := s.Volume.OpenIn(t.Top, t.Rel())
	if err != nil {
		return nil, err
	}
	if seeker, ok := f.(io.Seeker); ok {
		return seekFile{file{f, info}, seeker}, nil
	}
	return file{f, info}, nil
}

// locateOwn is Locate for a name in the file system, which has only what goes with the skill.
func (s *Skill) locateOwn(name string) (Target, error) {
	if !s.isValid(name) {
		return Target{}, fs.ErrInvalid
	}
	if err := CheckLength(name); err != nil {
		return Target{}, err
	}
	if s.Self.IsCommand() {
		return s.locateInCommand(name)
	}
	t, err := s.Locate(name)
	if !t.IsOthers() {
		return t, err
	}
	isInner := t.Path == path.Join(s.Self.Dir(), name)
	if isInner || t.Other.ManualOnly {
		return Target{}, diag.ErrOutside
	}
	return t, err
}

// isValid reports whether name is a path of package fs that means the same to the storage. On Windows a backslash does not.
func (s *Skill) isValid(name string) bool {
	if s.Self.Folder.HostPath(s.Self.Dir()) == "" {
		return fs.ValidPath(name)
	}
	_, err := filepath.Localize(name)
	return err == nil
}

func (s *Skill) readDir(name string, t Target, leftOut func(name string, why error)) ([]fs.DirEntry, error) {
	dir := folder{path: t.Path, belowLink: t.Path != path.Join(s.Self.Dir(), name)}
	children, err := s.list(dir, leftOut)
	entries := make([]fs.DirEntry, len(children))
	for i, c := range children {
		entries[i] = c.DirEntry
	}
	return entries, cmp.Or(s.Volume.Err(), volume.Plain(err))
}

// Entries lists one of the file system's folders, and tells leftOut of each entry that it lacks.
func (s *Skill) Entries(name string, leftOut func(name string, why error)) ([]fs.DirEntry, error) {
	call := s.apart()
	t, err := call.locateOwn(name)
	if err != nil {
		return nil, call.openError(name, err)
	}
	return call.readDir(name, t, leftOut)
}

// renamed describes a link's target under the link's name.
type renamed struct {
	fs.FileInfo
	name string
}

func (r renamed) Name() string { return r.name }

// A file hides its place on the host.
type file struct {
	fs.File
	info fs.FileInfo
}

func (f file) Stat() (fs.FileInfo, error) { return f.info, nil }

func (f file) Read(p []byte) (int, error) {
	n, err := f.File.Read(p)
	if !volume.AtEnd(err) && volume.IsOutage(err) {
		return n, diag.Unreachable(err)
	}
	return n, err
}

type seekFile struct {
	file
	io.Seeker
}
