// Package roots turns a root into the folders to search: the standard folders
// of each harness, and what plugin manifests name.
package roots

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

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

	Switches map[string]*Switches // by the Dir of each folder that is borrowed
	Own      []string             // the host's folders and the shared ones, which no switch reaches
	Plugins  []string             // entries of a skills folder that are plugins, and not for its walk

	vol      *volume.Volume
	project  []string // its lineage, or nil
	settings map[*Harness]*settings
}

// Dir plans the search of one folder.
func Dir(vol *volume.Volume, dir string) *Plan {
	p := &Plan{vol: vol}
	p.Err = p.add(dir, walk.Folder{})
	p.markOwn(0)
	return p
}

// Project plans the search of a project's folders, nearest first. Unless atHome,
// a project that is the home folder has none: they are the user's.
func Project(vol *volume.Volume, dir string, own []string, atHome bool) *Plan {
	p := &Plan{vol: vol}
	dirs := p.lineage(dir)
	p.project = dirs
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
	start := len(p.Folders)
	for _, name := range append(slices.Clip(own), SharedFolder) {
		if folder := under(dir, name); folder != "" {
			_ = p.add(folder, src) // noted in the plan
		}
	}
	p.markOwn(start)
}

// markOwn puts the folders from start on beyond the reach of switches.
func (p *Plan) markOwn(start int) {
	for _, f := range p.Folders[start:] {
		p.Own = append(p.Own, f.Dir)
	}
}

// IsOwn reports whether dir, which has no links, is in a shared folder or in one of own.
func IsOwn(own []string, dir string) bool {
	if strings.Contains(dir+"/", "/"+SharedFolder+"/") {
		return true
	}
	return slices.ContainsFunc(own, func(folder string) bool {
		rel, inside := volume.Rel(folder, dir)
		isHidden := rel != "." && strings.Contains("/"+rel, "/.") // no walk goes there
		return inside && !isHidden
	})
}

// attach gives switches to the folders from start on.
func (p *Plan) attach(switches *Switches, start int) {
	if p.Switches == nil {
		p.Switches = map[string]*Switches{}
	}
	for _, f := range p.Folders[start:] {
		if p.Switches[f.Dir] == nil { // the walk too gives a folder to the first that has it
			p.Switches[f.Dir] = switches
		}
	}
}

// borrow adds the skills and commands that a harness has in base, which is "" if it is unknown.
func (p *Plan) borrow(h *Harness, base string, src walk.Folder) {
	if base == "" {
		return
	}
	start := len(p.Folders)
	for _, name := range h.Skills {
		_ = p.add(under(base, name), src) // noted in the plan
	}
	if h.Commands != "" {
		p.addCommands(under(base, h.Commands), src)
	}
	borrowed := p.Folders[start:]
	if len(borrowed) == 0 {
		return
	}
	p.attach(&p.settingsOf(h).Switches, start)
	if h == Claude && !borrowed[0].Commands {
		p.pluginsAmongSkills(borrowed[0])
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

// User plans the search of the user's folders. The settings of project, which may be "", apply to them too.
func User(vol *volume.Volume, own []string, project string) *Plan {
	p := &Plan{vol: vol}
	if project != "" {
		p.project = p.lineage(project)
	}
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
	target, err := p.folder(dir)
	if err != nil {
		return err
	}
	if target == "" {
		p.Absent = append(p.Absent, dir)
		return nil
	}
	src.Via = dir
	src.Dir = target
	p.Folders = append(p.Folders, src)
	return nil
}

// folder returns dir without links, or "" if it is missing or cannot be used.
func (p *Plan) folder(dir string) (string, error) { return p.folderIn("", dir) }

// folderIn is folder for one that may lie below base, which is known to hold no links.
func (p *Plan) folderIn(base, dir string) (string, error) {
	p.LookedUp = append(p.LookedUp, dir)
	info, err := p.vol.Lstat(dir)
	if volume.Missing(err) {
		return "", nil
	}
	if err != nil {
		return "", p.unusable(dir, err)
	}
	target, err := p.resolveIn(base, dir)
	if err == nil && volume.MayLink(info.Mode()) {
		info, err = p.vol.Lstat(target)
	}
	if err != nil {
		return "", p.unusable(dir, err)
	}
	if !info.IsDir() {
		return "", p.unusable(dir, errors.New("not a folder"))
	}
	return target, nil
}

// unusable notes why a folder cannot be searched. It returns the cause, unless that is only a link to nothing.
func (p *Plan) unusable(dir string, err error) error {
	cause := diag.Cause(err)
	if volume.Missing(err) {
		p.Notes = append(p.Notes, diag.BrokenLink.In(dir, cause.Error()))
		return nil
	}
	p.Notes = append(p.Notes, diag.Unreadable.In(dir, cause.Error()))
	return cause
}

func (p *Plan) resolveIn(base, dir string) (string, error) {
	if rel, below := volume.Rel(base, dir); below {
		return p.vol.ResolveIn(base, rel)
	}
	return p.vol.Resolve(dir, nil)
}

// Lineage returns dir and its parents up to its repository's root, or dir alone.
func Lineage(dir string) []string { return (&Plan{vol: volume.Disk}).lineage(dir) }
