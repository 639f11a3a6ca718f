// Package roots turns a root into the folders to search: the standard folders
// of each harness, and what plugin manifests name.
package roots

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

// A Plan is what one root comes to at this moment.
type Plan struct {
	Folders []walk.Folder
	Absent  []string // skills folders that may appear later
	walk.Record
	// Err is set when a folder that the user named exists and cannot be read.
	Err error

	vol *volume.Volume
}

// Dir plans the search of one folder.
func Dir(vol *volume.Volume, dir string) *Plan {
	p := &Plan{vol: vol}
	p.Err = p.add(dir, walk.Folder{})
	return p
}

// Project plans the search of a project's folders, nearest first. Unless atHome,
// a project that is the home folder has none: they are the user's.
func Project(vol *volume.Volume, dir string, own []string, atHome bool) *Plan {
	p := &Plan{vol: vol}
	dirs := p.lineage(dir)
	if !atHome && dirs[0] == p.home() {
		return p
	}
	fenced := walk.Folder{Fence: dirs[len(dirs)-1]}
	for _, dir := range dirs {
		p.addOwn(dir, own, fenced)
		for _, h := range Harnesses {
			p.borrow(h, under(dir, h.Project), fenced)
		}
	}
	return p
}

// addOwn adds the host's own folders in dir, and then the shared one.
func (p *Plan) addOwn(dir string, own []string, src walk.Folder) {
	for _, name := range append(slices.Clip(own), SharedFolder) {
		if folder := under(dir, name); folder != "" {
			_ = p.add(folder, src) // noted in the plan
		}
	}
}

// borrow adds the skills and commands that a harness has in base, which is "" if it is unknown.
func (p *Plan) borrow(h *Harness, base string, src walk.Folder) {
	if base == "" {
		return
	}
	for _, name := range h.Skills {
		_ = p.add(under(base, name), src) // noted in the plan
	}
	if h.Commands != "" {
		p.addCommands(under(base, h.Commands), src)
	}
}

// lineage returns dir and its parents up to its repository's root, or dir alone.
// A repository that holds the home folder is the user's dotfiles, not a project.
func (p *Plan) lineage(dir string) []string {
	p.LookedUp = append(p.LookedUp, dir)
	dir, _ = p.vol.Resolve(dir, nil) // a missing project may come later
	dirs := []string{dir}
	home := p.home()
	for at := dir; at != home; dirs = append(dirs, at) {
		marker := volume.Join(at, ".git")
		p.LookedUp = append(p.LookedUp, marker)
		if _, err := p.vol.Lstat(marker); err == nil {
			return dirs
		}
		if at == volume.Parent(at) {
			break
		}
		at = volume.Parent(at)
	}
	return dirs[:1]
}

// User plans the search of the user's folders.
func User(vol *volume.Volume, own []string) *Plan {
	p := &Plan{vol: vol}
	p.addOwn(homeDir(), own, walk.Folder{})
	for _, h := range Harnesses {
		p.borrow(h, h.UserDir(), walk.Folder{})
	}
	if homeDir() == "" {
		p.Notes = append(p.Notes, diag.NoHome.In("", ""))
	}
	return p
}

// namedBy returns the folder that an environment variable names, or "".
func namedBy(variable string) string {
	value := filepath.ToSlash(os.Getenv(variable))
	if value == "" {
		return ""
	}
	if rel, ok := volume.Rel("~", value); ok {
		return under(homeDir(), rel)
	}
	dir, _ := volume.Abs(value)
	return dir
}

// under returns rel within dir, rel itself if it is absolute, or "" if dir is unknown.
func under(dir, rel string) string {
	switch {
	case filepath.IsAbs(rel):
		return filepath.ToSlash(filepath.Clean(rel))
	case dir == "":
		return ""
	}
	return filepath.ToSlash(filepath.Join(dir, rel))
}

func homeDir() string {
	dir, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	dir, _ = volume.Abs(dir)
	return dir
}

// home returns the home folder without links, or "".
func (p *Plan) home() string {
	dir := homeDir()
	if dir != "" {
		dir, _ = p.vol.Resolve(dir, nil)
	}
	return dir
}

// add makes dir a folder to search, if it exists.
func (p *Plan) add(dir string, src walk.Folder) error {
	var err error
	src.Via = dir
	if src.Dir, err = p.folder(dir); src.Dir != "" {
		p.Folders = append(p.Folders, src)
	} else if err == nil {
		p.Absent = append(p.Absent, dir)
	}
	return err
}

// folder returns dir without links, or "" if it is missing or cannot be used.
func (p *Plan) folder(dir string) (string, error) {
	p.LookedUp = append(p.LookedUp, dir)
	info, err := p.vol.Lstat(dir)
	if volume.Missing(err) {
		return "", nil
	}
	target := dir
	if err == nil {
		target, err = p.vol.Resolve(dir, nil)
	}
	if err == nil && volume.MayLink(info.Mode()) {
		info, err = p.vol.Lstat(target)
	}
	switch {
	case volume.Missing(err):
		p.Notes = append(p.Notes, diag.BrokenLink.In(dir, diag.Cause(err).Error()))
		return "", nil
	case err == nil && info.IsDir():
		return target, nil
	case err == nil:
		err = errors.New("not a folder")
	}
	p.Notes = append(p.Notes, diag.Unreadable.In(dir, diag.Cause(err).Error()))
	return "", diag.Cause(err)
}

// Lineage returns dir and its parents up to its repository's root, or dir alone.
func Lineage(dir string) []string { return (&Plan{vol: volume.Disk}).lineage(dir) }
