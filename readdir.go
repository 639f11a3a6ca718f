package skills

import (
	"io/fs"
	"path"

	"github.com/skills/skills/internal/core/confine"
)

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
