package confine

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/treefs"
	"github.com/skills/skills/internal/core/volume"
)

// A Plugin is the files of a skill's plugin that it may serve, as an fs.FS. Manual-only skills are absent, apart from itself.
type Plugin struct{ Skill *Skill }

// Open implements fs.FS. What is refused does not exist.
func (p Plugin) Open(name string) (fs.File, error) {
	call := p.Skill.apart()
	f, err := Plugin{call}.open(name)
	if err != nil {
		return nil, call.openError(name, err)
	}
	return f, nil
}

func (p Plugin) open(name string) (fs.File, error) {
	s := p.Skill
	if !s.isValid(name) || CheckLength(name) != nil {
		return nil, fs.ErrInvalid
	}
	top := s.Self.Folder.PluginDir
	spelt := volume.Join(top, name)
	t, err := s.locate(spelt, top)
	if err != nil {
		return nil, err
	}
	if t.isManualOthers() {
		return nil, diag.ErrOutside
	}
	info, err := s.Volume.Lstat(t.Path)
	if err != nil {
		return nil, err
	}
	info = renamed{info, path.Base(name)}
	if info.IsDir() {
		dir := folder{path: t.Path, belowLink: t.Path != spelt}
		return treefs.Dir(info, func() ([]fs.DirEntry, error) { return p.readDir(name, dir) }), nil
	}
	return s.openFile(t, info)
}

func (p Plugin) readDir(rel string, dir folder) ([]fs.DirEntry, error) {
	call := p.Skill.apart()
	// A listing leaves out the skills within a folder, which here belong.
	var skills []fs.DirEntry
	children, err := call.list(dir, func(name string, why error) {
		if !errors.Is(why, errInnerSkill) {
			return
		}
		if info, err := fs.Stat(p, path.Join(rel, name)); err == nil {
			skills = append(skills, fs.FileInfoToDirEntry(info))
		}
	})
	entries := skills
	for _, c := range children {
		if !c.isManualOthers() {
			entries = append(entries, c.DirEntry)
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return cmp.Compare(a.Name(), b.Name()) })
	return entries, cmp.Or(call.Volume.Err(), volume.Plain(err))
}
