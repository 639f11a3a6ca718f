package confine

import (
	"io/fs"
	"slices"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/treefs"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

// A command has no folder. It is shown as one that holds only its file, as
// SKILL.md. What really lies beside that file is not the command's to serve.

// isNeighbour reports whether target lies among the commands of s's root, for an s that is one of them.
func (s *Skill) isNeighbour(target string) bool {
	if !s.Self.IsCommand() {
		return false
	}
	return slices.ContainsFunc(s.View.Layer(s.Self).Folders, func(f *catalog.Folder) bool {
		if !f.Commands || !volume.Within(volume.Key(f.Dir), volume.Key(target)) {
			return false
		}
		return f.Dir != f.PluginDir || walk.IsMarkdown(target) // a plugin's top also has its other files
	})
}

// listCommand returns the one child of a command's folder.
func (s *Skill) listCommand() ([]child, error) {
	t, err := s.ownInstructions()
	if err != nil {
		return nil, err
	}
	info, err := s.Volume.Lstat(t.Path)
	if err != nil {
		return nil, err
	}
	return []child{{DirEntry: fs.FileInfoToDirEntry(renamed{info, walk.FileName}), Target: t}}, nil
}

// locateInCommand is locateOwn for a command.
func (s *Skill) locateInCommand(name string) (Target, error) {
	if name != "." && name != walk.FileName {
		return Target{}, fs.ErrNotExist
	}
	return s.ownInstructions()
}

func (s *Skill) openCommandFolder(t Target) (fs.File, error) {
	info, err := s.Volume.Lstat(t.Top)
	if err != nil {
		return nil, err
	}
	return treefs.Dir(renamed{info, "."}, func() ([]fs.DirEntry, error) { return s.apart().readDir(".", t, nil) }), nil
}
