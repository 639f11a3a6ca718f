package skills

import (
	"embed"
	"errors"
	"io/fs"
	"slices"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/roots"
	"github.com/skills/skills/internal/core/volume"
)

// A Scope says whose a skill is. It is for display and filters: precedence
// comes from the order of [Options.Roots].
type Scope string

// The scopes that roots have unless [Root.As] gives them another.
const (
	ScopeProject Scope = "project"
	ScopeUser    Scope = "user"
	ScopePlugin  Scope = "plugin"
	ScopeCustom  Scope = "custom" // Dir and FS
)

// A Root is a place to look for skills. It is resolved again at every reload,
// and need not exist yet. A relative path is taken from the working directory
// at the time that the Root is made.
type Root struct {
	root    catalog.Root
	project string
	err     error
}

// StandardRoots returns [Project] (unless project is ""), [User] and [Plugins],
// in that order of precedence. Passing a project says that its skills are trusted.
func StandardRoots(project string, folders ...string) []Root {
	all := []Root{User(folders...), Plugins(project)}
	if project == "" {
		return all
	}
	return slices.Insert(all, 0, projectRoot(project, folders, false))
}

// Project is the skills folders of a project: in dir and each parent up to its
// repository's root, nearest first, or in dir alone outside a repository.
// folders are the harness's own, such as ".myagent/skills". They come before
// .agents/skills and the folders of other harnesses. Links must stay inside the
// project or lead into another root.
func Project(dir string, folders ...string) Root { return projectRoot(dir, folders, true) }

func projectRoot(dir string, folders []string, atHome bool) Root {
	folders = slices.Clone(folders)
	r, dir := diskRoot(dir, ScopeProject, "project", func(dir string) *roots.Plan { return roots.Project(dir, folders, atHome) })
	r.project = dir
	return r
}

// User is the skills folders in the home folder: the harness's own folders,
// then .agents/skills, then those of other harnesses, wherever their
// environment variables have moved them.
func User(folders ...string) Root {
	folders = slices.Clone(folders)
	return newRoot(volume.Disk, ScopeUser, "user", func() *roots.Plan { return roots.User(folders) })
}

// Plugins is the plugins that Claude Code has installed and that are enabled
// for project, or for the user if project is "".
func Plugins(project string) Root {
	if project == "" {
		return newRoot(volume.Disk, ScopePlugin, "plugin", func() *roots.Plan { return roots.Installed("") })
	}
	r, _ := diskRoot(project, ScopePlugin, "plugin", roots.Installed)
	return r
}

// Plugin is one plugin, or a marketplace checkout with the plugins that it
// holds. Their skills are named "plugin:skill". Links must stay inside dir or
// lead into another root.
func Plugin(dir string) Root {
	r, dir := diskRoot(dir, ScopePlugin, "plugin", roots.Plugin)
	r.root.Named = dir
	return r
}

// Dir is a folder of skills, which may be sorted into category folders, or the
// folder of one skill.
func Dir(path string) Root {
	r, dir := diskRoot(path, ScopeCustom, "dir", func(dir string) *roots.Plan { return roots.Dir(volume.Disk, dir) })
	r.root.Named = dir
	return r
}

// FS is like [Dir] for any file system, such as an embed.FS or a zip.Reader.
// It must be safe for concurrent use: up to 32 reads overlap. Links are confined
// if fsys is an [fs.ReadLinkFS]; otherwise all that it opens counts as inside it.
func FS(fsys fs.FS) Root {
	if fsys == nil {
		return Root{err: errors.New("the file system is nil")}
	}
	vol := volume.Of(fsys)
	r := newRoot(vol, ScopeCustom, "fs", func() *roots.Plan { return roots.Dir(vol, "/") })
	r.root.Named = "/"
	_, r.root.Fixed = fsys.(embed.FS)
	return r
}

// As returns r with another scope and label. The label is [Info.Root], and
// qualifies the name of a skill that loses a clash. An empty one is left as it was.
func (r Root) As(scope Scope, label string) Root {
	if scope != "" {
		r.root.Scope = string(scope)
	}
	if label != "" {
		r.root.Label = label
	}
	return r
}

func newRoot(vol *volume.Volume, scope Scope, label string, plan func() *roots.Plan) Root {
	return Root{root: catalog.Root{Volume: vol, Scope: string(scope), Label: label, Plan: plan}}
}

// diskRoot returns a root planned from path, and the absolute form of path.
func diskRoot(path string, scope Scope, label string, plan func(dir string) *roots.Plan) (Root, string) {
	if path == "" {
		return Root{err: errors.New(`the path is empty; "." is the working directory`)}, ""
	}
	dir, err := volume.Abs(path)
	r := newRoot(volume.Disk, scope, label, func() *roots.Plan { return plan(dir) })
	r.err = err
	return r, dir
}

// A Folder is a place that the roots came to, for showing where skills are looked for.
type Folder struct {
	Path   string `json:"path"` // "." for the top of an FS
	Scope  Scope  `json:"scope"`
	Root   string `json:"root"`
	Exists bool   `json:"exists"`
	Skills int    `json:"skills"` // those loaded from it, shadowed or not
}

// Folders returns the folders that were searched, root by root. A filtered
// registry returns only those that hold one of its skills.
func (r *Registry) Folders() []Folder {
	snap := r.snapshot.Load()
	count := map[*catalog.Source]int{}
	for _, e := range snap.All {
		if !e.Skipped && r.shows(snap, e) {
			count[e.Source]++
		}
	}
	var folders []Folder
	for _, scan := range snap.Scans {
		for _, src := range scan.Sources {
			folders = append(folders, Folder{scan.Volume.Native(src.Dir), Scope(scan.Scope), scan.Label, true, count[src]})
			delete(count, src)
		}
		for _, dir := range scan.Absent {
			folders = append(folders, Folder{scan.Volume.Native(dir), Scope(scan.Scope), scan.Label, false, 0})
		}
	}
	return slices.DeleteFunc(folders, func(f Folder) bool { return r.keep != nil && f.Skills == 0 })
}
