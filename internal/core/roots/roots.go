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

// ProjectFolders are where harnesses keep a project's skills, by precedence.
var ProjectFolders = []string{
	".agents/skills", ".claude/skills", ".codex/skills", ".pi/skills", ".hermes/skills",
	".openclaw/skills", ".gemini/skills", ".opencode/skills", ".opencode/skill",
}

// Project plans the search of a project's folders, nearest first. Unless atHome,
// a project that is the home folder has none: they are the user's.
func Project(vol *volume.Volume, dir string, own []string, atHome bool) *Plan {
	p := &Plan{vol: vol}
	dirs := p.lineage(dir)
	if !atHome && dirs[0] == p.home() {
		return p
	}
	for _, dir := range dirs {
		for _, folder := range slices.Concat(own, ProjectFolders) {
			_ = p.add(under(dir, folder), walk.Folder{Fence: dirs[len(dirs)-1]}) // noted in the plan
		}
	}
	return p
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
	var dirs []string
	for _, folder := range own {
		dirs = append(dirs, under(homeDir(), folder))
	}
	opencode := under(setting("XDG_CONFIG_HOME", ".config"), "opencode")
	for _, base := range []string{
		under(homeDir(), ".agents"),
		claudeDir(),
		setting("CODEX_HOME", ".codex"),
		setting("PI_CODING_AGENT_DIR", ".pi/agent"),
		setting("HERMES_HOME", ".hermes"),
		setting("OPENCLAW_STATE_DIR", ".openclaw"),
		under(setting("GEMINI_CLI_HOME", "."), ".gemini"),
		opencode,
	} {
		dirs = append(dirs, under(base, "skills"))
	}
	for _, dir := range append(dirs, under(opencode, "skill")) {
		if dir != "" {
			_ = p.add(dir, walk.Folder{}) // noted in the plan
		}
	}
	if homeDir() == "" {
		p.Notes = append(p.Notes, diag.NoHome.In("", ""))
	}
	return p
}

func claudeDir() string { return setting("CLAUDE_CONFIG_DIR", ".claude") }

// setting returns the folder that a variable names, or else one in the home folder.
func setting(variable, fallback string) string {
	value := filepath.ToSlash(os.Getenv(variable))
	if value == "" {
		return under(homeDir(), fallback)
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
