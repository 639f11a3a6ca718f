package skills

import (
	"context"
	"embed"
	"io/fs"
	"path"

	"github.com/skills/skills/internal/core/confine"
	"github.com/skills/skills/internal/core/parallel"
)

// A folder is the way to a skill's other files, which are read only when they are asked for.
type folder struct {
	files  *confine.Skill // nil for a Skill that was not read by this package
	opened context.Context
}

// reach returns the files under the context that the skill was opened with. A
// skill outlives that call, so once the context has ended only its values carry on.
func (f folder) reach() *confine.Skill {
	if f.opened.Err() == nil {
		return f.files
	}
	later := *f.files
	later.Volume = later.View.Begin(context.WithoutCancel(f.opened), later.Self)
	return &later
}

// FS returns the files in the skill's folder, SKILL.md included. A link appears
// as its target if [Registry.Read] would serve that, and is absent otherwise, as
// are withheld files. A file goes with the innermost skill, so a skill within the
// folder is absent too, and so is a link into a manual-only one. There is nothing to close.
//
// Its reads end with the context that the skill was opened with, unless that has
// ended before FS is called. In an outage they fail with [ErrUnavailable].
func (s *Skill) FS() fs.FS {
	if s.folder.files == nil {
		return embed.FS{}
	}
	return s.folder.reach()
}

// An Omission is something in a skill's folder that [Skill.FS] does not have.
type Omission struct {
	Path   string `json:"path"` // within the skill
	Reason string `json:"reason"`
	// Broken is set for what would go with the skill but cannot be reached, such as
	// a link that leads nowhere. Anything else is left out on purpose.
	Broken bool `json:"broken,omitempty"`
}

// ReadDir lists one folder of [Skill.FS], and what that leaves out of it, each by name
// and from one look. It is for a tool that copies a skill, and should say what the copy lacks.
func (s *Skill) ReadDir(dir string) (entries []fs.DirEntry, omitted []Omission, err error) {
	if s.folder.files == nil {
		entries, err = fs.ReadDir(s.FS(), dir)
		return entries, nil, err
	}
	entries, err = s.folder.reach().Entries(dir, func(name string, why error) {
		omitted = append(omitted, Omission{Path: path.Join(dir, name), Reason: why.Error(), Broken: confine.IsBroken(why)})
	})
	return entries, omitted, err
}

// Stamp returns a number that changes with any file of [Skill.FS] outside dependency
// folders, without reading one. It is a key for caching what is made from them. ok
// is false if it may miss a change: for files without times, or written just now.
func (s *Skill) Stamp() (stamp uint64, ok bool) {
	if s.folder.files == nil {
		return 0, false
	}
	return s.folder.reach().Stamp()
}

// SkillStamp is [Skill.Stamp] without opening the skill, and so reads no file. ok is
// also false if the view has no such skill, or if ctx ends.
func (r *Registry) SkillStamp(ctx context.Context, name string) (stamp uint64, ok bool) {
	view := r.view()
	m, err := view.Find(name)
	if err != nil {
		return 0, false
	}
	type result struct {
		stamp   uint64
		settled bool
	}
	found, _ := parallel.Await(ctx, func() (result, error) { // a wait that is ended gives the zero result
		files := r.settings.files(view, m, view.Begin(ctx, m))
		files.Opened = true // only the times of its SKILL.md are looked at
		stamp, settled := files.Stamp()
		return result{stamp, settled}, nil
	})
	return found.stamp, found.settled
}
