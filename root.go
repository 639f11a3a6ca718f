package skills

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/roots"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/source"
)

// A Scope says whose a skill is. It is for display and filters: precedence
// comes from the order of [Options.Roots].
type Scope string

// The scopes that roots have unless [Root.As] gives them another.
const (
	ScopeProject Scope = "project"
	ScopeUser    Scope = "user"
	ScopePlugin  Scope = "plugin"
	ScopeCustom  Scope = "custom" // Dir, FS and From
)

// A Root is a place to look for skills. It is resolved again at every reload,
// and need not exist yet. A relative path is taken from the working directory
// at the time that the Root is made.
type Root struct {
	root    catalog.Root
	project project // zero unless it is a Project
	err     error   // why it cannot be used
}

// unwrapRoots returns roots as a catalog takes them.
func unwrapRoots(all []Root) (planned []catalog.Root, err error) {
	for i, r := range all {
		if r.err != nil {
			return nil, fmt.Errorf("root %d: %w", i, r.err)
		}
		if r.root.Storage == nil {
			return nil, fmt.Errorf("root %d: a zero Root; use Dir, FS or their kin", i)
		}
		planned = append(planned, r.root)
	}
	return planned, nil
}

// StandardRoots returns [Project] (unless project is ""), [User] and [Plugins],
// in that order of precedence. Passing a project says that its skills are trusted,
// and lets its settings turn off skills in the user's folders too.
func StandardRoots(project string, folders ...string) []Root {
	if project == "" {
		return []Root{User(folders...), Plugins("")}
	}
	first := projectRoot(project, folders, false)
	return []Root{first, userRoot(folders, first.project.dir), Plugins(project)}
}

// Project is the skills folders of a project: in dir and each parent up to its
// repository's root, nearest first, or in dir alone outside a repository.
// folders are the harness's own, such as ".myagent/skills". They come before
// .agents/skills and the folders of other harnesses. Links must stay inside the
// project or lead into another root.
func Project(dir string, folders ...string) Root { return projectRoot(dir, folders, true) }

func projectRoot(dir string, folders []string, atHome bool) Root {
	folders = slices.Clone(folders)
	r, abs := diskRoot(dir, ScopeProject, "project", func(vol *volume.Volume, dir string) *roots.Plan {
		return roots.Project(vol, dir, folders, atHome)
	})
	r.project = project{dir: abs, folders: folders}
	return r
}

// User is the skills folders in the home folder: the harness's own folders,
// then .agents/skills, then those of other harnesses, wherever their
// environment variables have moved them.
func User(folders ...string) Root { return userRoot(folders, "") }

func userRoot(folders []string, project string) Root {
	folders = slices.Clone(folders)
	return newRoot(catalog.Disk, ScopeUser, "user", func(vol *volume.Volume) *roots.Plan { return roots.User(vol, folders, project) })
}

// Plugins is the plugins that Claude Code has installed and that are enabled
// for project, or for the user if project is "".
func Plugins(project string) Root {
	if project == "" {
		return newRoot(catalog.Disk, ScopePlugin, "plugin", func(vol *volume.Volume) *roots.Plan { return roots.Installed(vol, "") })
	}
	r, _ := diskRoot(project, ScopePlugin, "plugin", roots.Installed)
	return r
}

// Plugin is one plugin, or a marketplace checkout with the plugins that it
// holds. Their skills and commands are named "plugin:skill". Links must stay inside dir or
// lead into another root.
func Plugin(dir string) Root {
	r, dir := diskRoot(dir, ScopePlugin, "plugin", roots.Plugin)
	r.root.Named = dir
	return r
}

// PluginFS is like [Plugin] for any file system, such as an uploaded zip. If all
// of it is in one folder, that folder is the plugin. What [FS] asks of fsys holds here too.
func PluginFS(fsys fs.FS) Root {
	return fsRoot(fsys, ScopePlugin, "plugin", roots.WrappedPlugin)
}

// Dir is a folder of skills, which may be sorted into category folders, or the
// folder of one skill.
func Dir(path string) Root {
	r, dir := diskRoot(path, ScopeCustom, "dir", roots.Dir)
	r.root.Named = dir
	return r
}

// FS is like [Dir] for any file system, such as an embed.FS or a zip.Reader.
// It must be safe for concurrent use: up to 32 reads overlap. Links are confined
// if fsys is an [fs.ReadLinkFS]; otherwise all that it opens counts as inside it.
func FS(fsys fs.FS) Root {
	return fsRoot(fsys, ScopeCustom, "fs", func(vol *volume.Volume) *roots.Plan { return roots.Dir(vol, "/") })
}

// From is the skills of a source, such as a database or an object store. All
// rules hold over it as over a folder. If its listing has heads, loading it takes
// one call of List, and opening a skill one of Files.
func From(src source.Source) Root {
	if src == nil {
		return Root{err: errors.New("the source is nil")}
	}
	r := newRoot(catalog.From(src), ScopeCustom, "source", nil)
	r.root.Named = "/"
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

// Trusted returns r with its skills allowed to pre-approve tools and to run
// scripts. Only a root from another host ([source.Remote]) needs that said.
func (r Root) Trusted() Root {
	r.root.Trusted = true
	return r
}

// SearchBodies returns r with the first search allowed to download every skill of
// it. A root from another host ([source.Remote]) is otherwise searched by names and descriptions.
func (r Root) SearchBodies() Root {
	r.root.SearchBodies = true
	return r
}

func newRoot(storage catalog.Storage, scope Scope, label string, plan func(*volume.Volume) *roots.Plan) Root {
	return Root{root: catalog.Root{Storage: storage, Scope: string(scope), Label: label, Plan: plan}}
}

// fsRoot returns a root planned from the top of fsys.
func fsRoot(fsys fs.FS, scope Scope, label string, plan func(*volume.Volume) *roots.Plan) Root {
	if fsys == nil {
		return Root{err: errors.New("the file system is nil")}
	}
	r := newRoot(catalog.FS(fsys), scope, label, plan)
	r.root.Named = "/"
	return r
}

// diskRoot returns a root planned from path, and the absolute form of path.
func diskRoot(path string, scope Scope, label string, plan func(vol *volume.Volume, dir string) *roots.Plan) (Root, string) {
	if path == "" {
		return Root{err: errors.New(`the path is empty; "." is the working directory`)}, ""
	}
	dir, err := volume.Abs(path)
	if err != nil {
		return Root{err: err}, ""
	}
	return newRoot(catalog.Disk, scope, label, func(vol *volume.Volume) *roots.Plan { return plan(vol, dir) }), dir
}

// A Folder is a place that the roots came to, for showing where skills are looked for.
type Folder struct {
	Path   string `json:"path"` // "." for the top of an FS or a source
	Scope  Scope  `json:"scope"`
	Root   string `json:"root"`
	Exists bool   `json:"exists"`
	Skills int    `json:"skills"` // those loaded from it, shadowed or not
}

// Folders returns the folders that were searched, root by root. A filtered
// registry returns only those that hold one of its skills.
func (r *Registry) Folders() (folders []Folder) {
	view := r.view()
	count := map[*catalog.Folder]int{}
	for m := range view.All() {
		if view.Offers(m) {
			count[m.Folder]++
		}
	}
	for _, level := range view {
		for _, layer := range level.Layers {
			searched := foldersOf(layer, count)
			if level.Keep != nil {
				searched = slices.DeleteFunc(searched, func(f Folder) bool { return f.Skills == 0 })
			}
			folders = append(folders, searched...)
		}
	}
	return folders
}

func foldersOf(layer *catalog.Layer, count map[*catalog.Folder]int) (folders []Folder) {
	root := layer.Root
	for _, f := range layer.Folders {
		folders = append(folders, Folder{Path: root.Native(f.Dir), Scope: Scope(root.Scope), Root: root.Label, Exists: true, Skills: count[f]})
		delete(count, f) // a folder that is named twice is searched once
	}
	for _, dir := range layer.Absent {
		folders = append(folders, Folder{Path: root.Native(dir), Scope: Scope(root.Scope), Root: root.Label})
	}
	return folders
}
