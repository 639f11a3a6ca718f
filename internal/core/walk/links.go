package walk

import (
	"path"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/withhold"
)

// follow resolves a linked SKILL.md. It may lead to another SKILL.md, whose
// folder then counts as the skill's, or to Markdown in the same skills folder.
// Anything else could put a private file in a prompt.
func (w *Walker[T]) follow(src Source, at Place) (Place, *diag.Note) {
	target, err := w.Volume.ResolveIn(at.Dir, path.Base(at.File))
	rel, inside := volume.Rel(src.Dir, target)
	if !inside {
		rel, inside = volume.Rel(at.Dir, target)
	}
	var note diag.Note
	switch {
	case err != nil:
		note = diag.BrokenLink.At(0, err.Error())
	case !w.allowed(src, target):
		note = diag.LinkOutside.At(0, src.fenceName())
	case strings.EqualFold(path.Base(target), FileName):
		return Place{at.Via, volume.Parent(target), target}, nil
	case inside && strings.EqualFold(path.Ext(target), ".md") && !withhold.Credential(rel) &&
		!strings.Contains(strings.ReplaceAll("/"+rel, "/..", "/"), "/."): // hidden, though not a ConfigMap's ..data
		return Place{at.Via, at.Dir, target}, nil
	default:
		note = diag.LinkOutside.At(0, "the Markdown files of its skills folder")
	}
	return at, &note
}

// link follows a link in dir. The folder has no dir if it leads to none that may be entered.
func (w *Walker[T]) link(src Source, dir, name string) (f folder, why diag.Note) {
	f.via = volume.Join(dir, name)
	target, err := w.Volume.ResolveIn(dir, name)
	switch {
	case err != nil:
		why = diag.BrokenLink.In(f.via, err.Error())
	case volume.Within(target, dir):
		why = diag.LinkLoop.In(f.via, "")
	case w.allowed(src, target):
		f.dir = target // if it is a file, the visit finds that out
	default:
		if info, err := w.Volume.Lstat(target); err == nil && info.IsDir() {
			why = diag.LinkOutside.In(f.via, src.fenceName())
		}
	}
	return f, why
}

func (w *Walker[T]) allowed(src Source, target string) bool { return src.Allows(target, w.Roots) }

// Allows reports whether a link of src may lead to target, given the other roots.
func (src Source) Allows(target string, roots []string) bool {
	return src.Fence == "" || volume.Within(src.Fence, target) ||
		slices.ContainsFunc(roots, func(root string) bool { return volume.Within(root, target) })
}

func (src Source) fenceName() string {
	if src.Plugin != "" {
		return "the plugin"
	}
	return "the project"
}
