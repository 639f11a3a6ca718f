package skills

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/confine"
	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/roots"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

// A monorepo keeps skills beside each of its parts. Finding them all would take a
// walk of the whole tree, so they are looked for only above a file that is in use.
// They are the project's skills in all other ways: they have its root's scope,
// label and filter, and their links stay within it.

// NestedFolders returns the subfolders of the registry's [Project] that lie above
// one of files and have a skills folder of their own. They are relative to the
// project, with slashes, and each comes before those within it. A relative file is
// taken from the project. Hidden folders and those of dependencies never count.
func (r *Registry) NestedFolders(files ...string) []string {
	p, ok := r.settings.monorepo()
	if !ok {
		return nil
	}
	var found []string
	seen := map[string]bool{}
	for _, file := range files {
		for _, folder := range p.above(file) {
			if !seen[folder] && p.hasSkills(folder) {
				found = append(found, folder)
			}
			seen[folder] = true
		}
	}
	return found
}

// LayerNested is [Registry.Layer] for the skills of folders, as [Registry.NestedFolders]
// gives them. A later folder wins a clash. Unlike other layers, it is covered by the
// filter that covers the project. A folder that NestedFolders could never give, such as
// one outside the project, is left out. With none left, it returns r itself.
func (r *Registry) LayerNested(ctx context.Context, folders ...string) (*Registry, error) {
	p, ok := r.settings.monorepo()
	if !ok {
		return r, nil
	}
	var nested []Root
	for _, folder := range slices.Backward(folders) {
		if isOwnSubfolder(folder) {
			nested = append(nested, p.nestedRoot(folder))
		}
	}
	if len(nested) == 0 {
		return r, nil
	}
	layer, err := r.Layer(ctx, nested...)
	if err != nil {
		return nil, err
	}
	for _, l := range r.levels {
		if l.tier == p.project.tier {
			layer.levels[0].keep = l.keep
		}
	}
	return layer, nil
}

// A monorepo is a registry's Project root, as its subfolders need it.
type monorepo struct {
	project project

	dir       string   // without links
	spellings []string // of dir, in a file's path
	fence     string   // what links must stay in
	own       []string // the harness's own skills folders that a subfolder can have
}

// monorepo looks at the project as it is now, if there is one.
func (s *settings) monorepo() (*monorepo, bool) {
	named := s.project.dir
	if named == "" {
		return nil, false
	}
	lineage := roots.Lineage(named)
	p := &monorepo{project: s.project, dir: lineage[0], fence: lineage[len(lineage)-1]}
	p.spellings = []string{p.dir, named, filepath.ToSlash(s.mapPath(volume.Disk.HostPath(named)))}
	for _, folder := range s.project.folders {
		if filepath.IsLocal(folder) {
			p.own = append(p.own, filepath.ToSlash(folder))
		}
	}
	return p, true
}

// above returns the project's own subfolders that hold file, outermost first. The
// path is judged as it is spelled, and then again by where its links lead.
func (p *monorepo) above(file string) []string {
	if confine.CheckLength(file) != nil {
		return nil
	}
	dir := filepath.ToSlash(filepath.Dir(file))
	if !filepath.IsAbs(file) && !path.IsAbs(dir) {
		dir = filepath.ToSlash(filepath.Join(p.dir, dir))
	}
	for _, spelling := range p.spellings {
		if rel, ok := volume.Rel(spelling, dir); ok {
			dir = volume.Join(p.dir, path.Join(ownNames(rel)...))
			break
		}
	}
	dir, ok := resolve(dir)
	if !ok {
		return nil
	}
	rel, ok := volume.Rel(p.dir, dir)
	if !ok {
		return nil
	}
	var folders []string
	names := ownNames(rel)
	for i := range names {
		folders = append(folders, path.Join(names[:i+1]...))
	}
	return folders
}

func (p *monorepo) hasSkills(folder string) bool {
	names := slices.Concat(p.own, roots.ProjectFolders)
	for _, h := range roots.Harnesses {
		if h.Commands != "" {
			names = append(names, path.Join(h.Project, h.Commands))
		}
	}
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := volume.Disk.Lstat(volume.Join(p.dir, path.Join(folder, name)))
		return err == nil
	})
}

// nestedRoot returns the root for the skills of one subfolder.
func (p *monorepo) nestedRoot(folder string) Root {
	dir := volume.Join(p.dir, folder)
	isElsewhere := func(path string) bool { return !volume.Within(dir, path) }
	return newRoot(catalog.Disk, p.project.scope, p.project.label, func(vol *volume.Volume) *roots.Plan {
		if target, _ := vol.Resolve(dir, nil); target != dir { // a link, which may lead anywhere
			return &roots.Plan{}
		}
		plan := roots.Project(vol, dir, p.own, true)
		// The folders above it have roots of their own.
		plan.Folders = slices.DeleteFunc(plan.Folders, func(f walk.Folder) bool { return isElsewhere(cmp.Or(f.Via, f.Dir)) })
		plan.Absent = slices.DeleteFunc(plan.Absent, isElsewhere)
		plan.Notes = slices.DeleteFunc(plan.Notes, func(n diag.Note) bool { return n.Kind != diag.BadSettings && isElsewhere(n.Path) })
		for i, f := range plan.Folders {
			if f.Plugin == "" {
				plan.Folders[i].Fence = p.fence
			}
		}
		return plan
	})
}

// isOwnSubfolder reports whether folder is a clean relative path through none but the project's own folders.
func isOwnSubfolder(folder string) bool {
	isClean := fs.ValidPath(folder) && filepath.ToSlash(folder) == folder
	if !isClean || !filepath.IsLocal(folder) {
		return false
	}
	return confine.CheckLength(folder) == nil && path.Join(ownNames(folder)...) == folder
}

// ownNames returns the names in a relative path, up to the first that is not the project's own.
func ownNames(rel string) []string {
	names := strings.Split(rel, "/")
	if i := slices.IndexFunc(names, holdsOthersCode); i >= 0 {
		return names[:i]
	}
	return names
}

// holdsOthersCode reports whether a folder is one for dependencies, or a hidden one, where tools keep their caches.
func holdsOthersCode(name string) bool {
	name = strings.ToLower(name)
	switch name {
	case "vendor", "vendored", "third_party", "third-party", "thirdparty", "deps", "pods", "carthage", "jspm_packages", "dist-packages":
		return true
	}
	return strings.HasPrefix(name, ".") || walk.IsDependency(name)
}
