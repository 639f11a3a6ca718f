package confine

import (
	"encoding/binary"
	"errors"
	"hash/fnv"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/treefs"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

const (
	maxEntries = 1_000_000 // the largest folder that is listed
	maxFiles   = 10_000    // the most files that reading a folder names
)

// A child is a file or folder that may be served, with any link resolved.
type child struct {
	fs.DirEntry
	path  string
	other bool // a link leads to another skill's
}

// list returns the children of dir that go with the skill. A skill within it
// does not, and nor does a manual-only skill's file that it links to. Links to folders are left
// out below a folder that was itself reached by one, so no walk can go round.
func (s *Skill) list(dir string, linked bool) ([]child, error) {
	entries, err := s.Volume.ReadDir(dir, maxEntries)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	children := make([]child, 0, len(entries))
	for _, e := range entries {
		p := volume.Join(dir, e.Name())
		t, err := s.Check(p)
		if err != nil || e.IsDir() && t.Top == p {
			continue
		}
		if volume.MayLink(e.Type()) {
			if t, err = s.locate(p); err != nil {
				continue
			}
			info, err := s.Volume.Lstat(t.Path)
			if err != nil || info.IsDir() && (linked || volume.Within(t.Path, dir)) {
				continue
			}
			e, p = fs.FileInfoToDirEntry(renamed{info, e.Name()}), t.Path
		}
		other, manualOnly := s.other(t)
		if manualOnly && p != volume.Join(dir, e.Name()) {
			continue
		}
		if e.IsDir() || e.Type()&^fs.ModeIrregular == 0 {
			children = append(children, child{e, p, other})
		}
	}
	return children, err
}

// Stamp returns a number that changes with any file that may be served, outside
// dependency folders, without reading one. settled is false if it may miss a change.
func (s *Skill) Stamp() (stamp uint64, settled bool) {
	sum, now := fnv.New64a(), time.Now()
	settled = true
	more := s.walk(s.Dir, 100_000, true, func(rel, path string) bool {
		st, err := s.Volume.Stat(path)
		sum.Write(binary.BigEndian.AppendUint64([]byte(rel), st.Stamp))
		settled = settled && err == nil && st.Settled(now)
		return true
	})
	return sum.Sum64(), settled && !more
}

// Unlisted returns the names in a folder of the skill that listing it leaves out.
func (s *Skill) Unlisted(name string, listed []fs.DirEntry) (names []string) {
	t, err := s.Locate(name)
	if err != nil {
		return nil
	}
	all, _ := s.Volume.ReadDir(t.Path, maxEntries) // the caller has just listed it
	for _, e := range all {
		if _, ok := slices.BinarySearchFunc(listed, e.Name(), func(d fs.DirEntry, name string) int { return strings.Compare(d.Name(), name) }); !ok {
			names = append(names, e.Name())
		}
	}
	slices.Sort(names)
	return names
}

// Files returns up to limit files below dir, shallowest first, without the
// skill's SKILL.md and dependency folders. more reports that there may be others.
func (s *Skill) Files(dir string, limit int) (files []string, more bool) {
	more = s.walk(dir, 10*limit, false, func(rel, path string) bool {
		if path != s.File {
			files = append(files, rel)
		}
		return len(files) <= limit
	})
	return files[:min(len(files), limit)], more
}

// walk visits the files below dir, shallowest first and outside dependency
// folders, until visit returns false. It reports whether it left any out. A link
// to a folder of another skill is visited as "name/", unless enterOthers is set.
func (s *Skill) walk(dir string, maxFolders int, enterOthers bool, visit func(rel, path string) bool) (more bool) {
	type folder struct {
		rel, path string
		linked    bool
	}
	queue := []folder{{"", dir, false}}
	for i := 0; i < len(queue); i++ {
		f := queue[i]
		children, err := s.list(f.path, f.linked)
		more = more || errors.Is(err, diag.ErrTooLarge)
		for _, c := range children {
			switch {
			case !c.IsDir():
				if !visit(f.rel+c.Name(), c.path) {
					return true
				}
			case walk.IsDependency(c.Name()):
			case c.other && !enterOthers && c.path != volume.Join(f.path, c.Name()):
				if !visit(f.rel+c.Name()+"/", c.path) {
					return true
				}
			case len(queue) > maxFolders:
				more = true
			default:
				queue = append(queue, folder{f.rel + c.Name() + "/", c.path, f.linked || c.path != volume.Join(f.path, c.Name())})
			}
		}
	}
	return more
}

// Open implements fs.FS over the skill's folder. What is refused does not exist.
func (s *Skill) Open(name string) (fs.File, error) {
	f, err := s.open(name)
	if errors.Is(err, diag.ErrOutside) || errors.Is(err, diag.ErrManualOnly) {
		err = refusal{err}
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: diag.Cause(err)}
	}
	return f, nil
}

type refusal struct{ error }

func (r refusal) Unwrap() []error { return []error{r.error, fs.ErrNotExist} }

func (s *Skill) open(name string) (fs.File, error) {
	if !fs.ValidPath(name) || s.Volume.Native("/") == `\` && strings.ContainsAny(name, `\:`) {
		return nil, fs.ErrInvalid
	}
	if err := CheckLength(name); err != nil {
		return nil, err
	}
	t, err := s.Locate(name)
	if err != nil {
		return nil, err
	}
	other, manualOnly := s.other(t)
	if nested := other && t.Path == path.Join(s.Dir, name); nested || manualOnly {
		return nil, diag.ErrOutside
	}
	info, err := s.Volume.Lstat(t.Path)
	if err != nil {
		return nil, err
	}
	info = renamed{info, path.Base(name)}
	if info.IsDir() {
		return treefs.Dir(info, func() ([]fs.DirEntry, error) {
			children, err := s.list(t.Path, t.Path != path.Join(s.Dir, name))
			entries := make([]fs.DirEntry, len(children))
			for i, c := range children {
				entries[i] = c.DirEntry
			}
			return entries, err
		}), nil
	}
	f, _, err := s.Volume.OpenIn(t.Top, t.Rel())
	if err != nil {
		return nil, err
	}
	if seeker, ok := f.(io.Seeker); ok {
		return seekFile{file{f, info}, seeker}, nil
	}
	return file{f, info}, nil
}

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

type seekFile struct {
	file
	io.Seeker
}
