package walk

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/withhold"
)

// followFile resolves a linked SKILL.md. It may lead to another SKILL.md, whose
// folder then counts as the skill's, or to Markdown in the same skills folder.
// Anything else could put a private file in a prompt.
func (w *Walker[T]) followFile(top Folder, at Place) (Place, *diag.Note) {
	target, err := w.Volume.ResolveIn(at.Dir, path.Base(at.File))
	var refusal diag.Note
	switch {
	case err != nil:
		refusal = diag.BrokenLink.At(0, linkProblem(err))
	case !top.Allows(target, w.Roots):
		refusal = diag.LinkOutside.At(0, top.fenceName())
	case IsSkillFile(path.Base(target)):
		return Place{at.Via, volume.Parent(target), target}, nil
	case isPlainMarkdown(top.Dir, target), isPlainMarkdown(at.Dir, target):
		return Place{at.Via, at.Dir, target}, nil
	default:
		refusal = diag.LinkOutside.At(0, "the Markdown files of its skills folder")
	}
	return at, &refusal
}

// isPlainMarkdown reports whether target is a Markdown file in dir that is neither hidden nor withheld.
func isPlainMarkdown(dir, target string) bool {
	rel, inside := volume.Rel(dir, target)
	if !inside || !strings.EqualFold(path.Ext(rel), ".md") {
		return false
	}
	visible := strings.ReplaceAll("/"+rel, "/..", "/") // a ConfigMap keeps its files in ..data
	return !strings.Contains(visible, "/.") && !withhold.Credential(rel)
}

// followFolder follows a link in dir. The stop has no dir if it leads to none that may be entered.
func (w *Walker[T]) followFolder(vol *volume.Volume, top Folder, dir, name string) (stop, *diag.Note) {
	link := volume.Join(dir, name)
	target, err := vol.ResolveIn(dir, name)
	var refusal diag.Note
	switch {
	case err != nil:
		refusal = diag.BrokenLink.In(link, linkProblem(err))
	case volume.Within(target, dir):
		refusal = diag.LinkLoop.In(link, "")
	case top.Allows(target, w.Roots):
		return stop{link, target}, nil // if it is a file, the visit finds that out
	case isFile(vol, target):
		return stop{via: link}, nil
	default:
		refusal = diag.LinkOutside.In(link, top.fenceName())
	}
	return stop{via: link}, &refusal
}

// linkProblem says why a link cannot be followed. A model may be told this, so it has none of a backend's words.
func linkProblem(err error) string { return cmp.Or(volume.Answer(err), diag.ErrUnavailable).Error() }

// Allows reports whether a link in f may lead to target, given the other roots.
func (f Folder) Allows(target string, roots []string) bool {
	if f.Fence == "" || volume.Within(f.Fence, target) {
		return true
	}
	return slices.ContainsFunc(roots, func(root string) bool { return volume.Within(root, target) })
}

func (f Folder) fenceName() string {
	if f.Plugin != "" {
		return "the plugin"
	}
	return "the project"
}
