package confine

import (
	"encoding/binary"
	"errors"
	"hash/fnv"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

// maxEntries is the size of the largest folder that is listed.
const maxEntries = 1_000_000

// Why something in a skill's folder does not go with the skill.
var (
	errRefused    = errors.New("it is withheld, or leads outside the skill")
	errInnerSkill = errors.New("it is another skill")
	errManualLink = errors.New("it links into a manual-only skill")
	errBrokenLink = errors.New("it is a link that leads nowhere")
	errLinkLoop   = errors.New("it is a link to a folder, through which a walk could go round")
)

// IsBroken reports whether something was left out because it cannot be reached, and not by a rule.
func IsBroken(why error) bool {
	return errors.Is(why, errBrokenLink) || errors.Is(why, volume.ErrLoop) || errors.Is(why, fs.ErrPermission)
}

// A child is a file or folder that goes with the skill, with any link resolved.
type child struct {
	fs.DirEntry
	Target
	isLink bool
}

// A folder is one to list. Below one that a link led to, links to folders are left out, so no walk can go round.
type folder struct {
	path      string
	belowLink bool
}

// list returns the children of a folder, by name. It tells leftOut, if that is not nil, of its other entries.
func (s *Skill) list(dir folder, leftOut func(name string, why error)) ([]child, error) {
	if s.Self.IsCommand() && dir.path == s.Self.Dir() {
		return s.listCommand()
	}
	entries, err := s.Volume.ReadDir(dir.path, maxEntries)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	children := make([]child, 0, len(entries))
	for _, e := range entries {
		c, refusal := s.child(dir, e)
		if refusal == nil {
			children = append(children, c)
		} else if leftOut != nil {
			leftOut(e.Name(), reason(refusal))
		}
	}
	return children, err
}

// reason words a refusal for a person who wonders where a file went.
func reason(refusal error) error {
	switch {
	case errors.Is(refusal, diag.ErrOutside):
		return errRefused
	case errors.Is(refusal, diag.ErrManualOnly):
		return errManualLink
	}
	return volume.Plain(refusal)
}

// child returns an entry of dir as a child, or why it does not go with the skill.
func (s *Skill) child(dir folder, e fs.DirEntry) (child, error) {
	p := volume.Join(dir.path, e.Name())
	t, err := s.Check(p)
	if err != nil {
		return child{}, err
	}
	if t.IsOthers() && t.Top == p {
		return child{}, errInnerSkill
	}
	c := child{DirEntry: e, Target: t}
	if volume.MayLink(e.Type()) {
		if c, err = s.follow(dir, p, e.Name()); err != nil {
			return child{}, err
		}
	}
	isRegular := c.Type()&^fs.ModeIrregular == 0
	if !c.IsDir() && !isRegular {
		return child{}, volume.ErrIrregular
	}
	return c, nil
}

// follow returns the child that a link stands for.
func (s *Skill) follow(dir folder, link, name string) (child, error) {
	t, err := s.locate(link, s.Self.Folder.PluginDir)
	if volume.Missing(err) {
		return child{}, errBrokenLink
	}
	if err != nil {
		return child{}, err
	}
	if t.isManualOthers() {
		return child{}, errManualLink
	}
	info, err := s.Volume.Lstat(t.Path)
	if err != nil {
		return child{}, err
	}
	if info.IsDir() && (dir.belowLink || volume.Within(t.Path, dir.path)) {
		return child{}, errLinkLoop
	}
	return child{DirEntry: fs.FileInfoToDirEntry(renamed{info, name}), Target: t, isLink: t.Path != link}, nil
}

// Files returns, for a model, up to limit files below dir: shallowest first, without
// the skill's SKILL.md and dependency folders. A link to a folder of another skill
// is listed as "name/", since what is in there is for that skill's gate to let
// through. more reports that there may be others.
func (s *Skill) Files(dir string, limit int) (files []string, more bool) {
	more = s.walk(dir, 10*limit, func(rel string, c child) step {
		switch {
		case c.IsDir() && c.isLink && c.IsOthers():
			files = append(files, rel+"/")
		case c.IsDir():
			return enter
		case c.Path != s.Self.File:
			files = append(files, rel)
		}
		if len(files) > limit {
			return stop
		}
		return pass
	})
	return files[:min(len(files), limit)], more
}

// Stamp returns a number that changes with any file that goes with the skill, outside
// dependency folders, without reading one. settled is false if it may miss a change.
func (s *Skill) Stamp() (stamp uint64, settled bool) {
	const maxFolders = 100_000
	s = s.apart()
	sum := fnv.New64a()
	now := time.Now()
	settled = true
	more := s.walk(s.Self.Dir(), maxFolders, func(rel string, c child) step {
		if c.IsDir() {
			return enter
		}
		st, err := s.Volume.Stat(c.Path)
		sum.Write(binary.BigEndian.AppendUint64([]byte(rel), st.Stamp))
		settled = settled && err == nil && st.Settled(now)
		return pass
	})
	return sum.Sum64(), settled && !more && s.Volume.Err() == nil
}

// A step is what a walk does after a child.
type step int

const (
	pass step = iota
	enter
	stop
)

// walk visits what is below dir, shallowest first and outside dependency folders. It reports whether it left anything out.
func (s *Skill) walk(dir string, maxFolders int, visit func(rel string, c child) step) (more bool) {
	type queued struct {
		folder
		prefix string
	}
	queue := []queued{{folder: folder{path: dir}}}
	for i := 0; i < len(queue); i++ {
		at := queue[i]
		children, err := s.list(at.folder, nil)
		if volume.IsOutage(err) {
			return true
		}
		more = more || errors.Is(err, diag.ErrTooLarge)
		for _, c := range children {
			if c.IsDir() && walk.IsDependency(c.Name()) {
				continue
			}
			rel := at.prefix + c.Name()
			switch next := visit(rel, c); {
			case next == stop:
				return true
			case next == enter && len(queue) > maxFolders:
				more = true
			case next == enter:
				inner := folder{path: c.Path, belowLink: at.belowLink || c.isLink}
				queue = append(queue, queued{folder: inner, prefix: rel + "/"})
			}
		}
	}
	return more
}
