package walk

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/volume"
)

// A visit is what one folder turned out to be.
type visit[T any] struct {
	skill   T
	dir     string   // the skill's; "" if there is none
	listing *listing // nil for a plain skill, as nearly all are
}

func (v *visit[T]) found() bool { return v.dir != "" }

// more returns the visit's listing, for writing.
func (v *visit[T]) more() *listing {
	if v.listing == nil {
		v.listing = &listing{}
	}
	return v.listing
}

// A listing is what a folder held besides a plain SKILL.md.
type listing struct {
	children []stop
	entries  int
	passed   []Passed
	Record
}

func (l *listing) note(n diag.Note) { l.Notes = append(l.Notes, n) }

// visit guesses that the folder is a skill, which saves listing it. With
// lookBeside it is listed even so, for the skills beside its own SKILL.md.
func (w *Walker[T]) visit(vol *volume.Volume, top Folder, at stop, lookBeside bool) (v visit[T]) {
	w.try(vol, top, at, FileName, &v)
	if v.found() && !lookBeside {
		return v
	}
	entries, err := vol.ReadDir(at.dir, w.Entries)
	switch {
	case err == nil:
	case at.isLink() && isFile(vol, at.dir):
		return visit[T]{}
	case errors.Is(err, diag.ErrTooLarge):
		v.more().note(diag.TooMany.In(at.dir, strconv.Itoa(w.Entries)))
	case !volume.Missing(err):
		v.dir = ""
		v.more().note(diag.Unreadable.In(at.dir, err.Error()))
	}
	name := skillFileAmong(entries)
	if name == "" {
		noteAddedEndings(at.dir, entries, v.more())
	} else if !v.found() {
		w.try(vol, top, at, name, &v)
	}
	if v.found() && !lookBeside {
		return v
	}
	l := v.more()
	l.Listed = []string{strings.Clone(at.dir)} // it is a part of the paths of all beside it
	l.entries = len(entries)
	l.passed = passedAmong(at.dir, entries)
	l.children = w.children(vol, top, at.dir, entries, l)
	return v
}

func isFile(vol *volume.Volume, p string) bool {
	info, err := vol.Lstat(p)
	return err == nil && !info.IsDir()
}

// skillFileAmong returns how a folder spells its SKILL.md, or "". Of several spellings it always picks the same.
func skillFileAmong(entries []fs.DirEntry) (name string) {
	for _, e := range entries {
		if IsSkillFile(e.Name()) {
			name = max(name, e.Name())
		}
	}
	return name
}

// noteAddedEndings reports a SKILL.md that an editor has saved as SKILL.md.txt or the like.
func noteAddedEndings(dir string, entries []fs.DirEntry, l *listing) {
	for _, e := range entries {
		ending := path.Ext(e.Name())
		isAdded := ending == ".txt" || ending == ".rtf" || ending == ".md"
		if isAdded && IsSkillFile(strings.TrimSuffix(e.Name(), ending)) {
			l.note(diag.FileEnding.In(volume.Join(dir, e.Name()), ending))
		}
	}
}

// try loads the skill file called name, if the folder has one.
func (w *Walker[T]) try(vol *volume.Volume, top Folder, at stop, name string, v *visit[T]) {
	place := Place{at.via, at.dir, volume.Join(at.dir, name)}
	if !at.isLink() { // one string serves all three
		place.Dir = place.File[:len(at.dir)]
		place.Via = place.Dir
	}
	skill, err := w.Load(vol, place)
	if errors.Is(err, volume.ErrLink) {
		v.more().LookedUp = append(v.more().LookedUp, place.File)
		var refusal *diag.Note
		place, refusal = w.followFile(top, place)
		if refusal != nil {
			v.skill = w.Fail(place, *refusal)
			v.dir = place.Dir
			return
		}
		skill, err = w.Load(vol, place)
	}
	if err != nil {
		return
	}
	v.skill = skill
	v.dir = place.Dir
}

// children returns the folders in dir that may be or hold skills: by name, and links last.
func (w *Walker[T]) children(vol *volume.Volume, top Folder, dir string, entries []fs.DirEntry, l *listing) []stop {
	folders := make([]string, 0, len(entries))
	var links []string
	for _, e := range entries {
		name := e.Name()
		switch {
		case strings.HasPrefix(name, "."):
		case len(w.Skip) > 0 && slices.Contains(w.Skip, volume.Join(dir, name)):
		case IsDependency(name) && !w.isSkill(volume.Join(dir, name)): // a skill may be about venv
			l.LookedUp = append(l.LookedUp, volume.Join(dir, name+"/"+FileName))
		case volume.MayLink(e.Type()):
			if !IsSkillFile(name) {
				links = append(links, name)
			}
		case e.IsDir():
			folders = append(folders, name)
		}
	}
	parallel.Sort(folders, strings.Compare)
	children := stopsIn(dir, folders)
	if len(links) == 0 {
		return children
	}
	parallel.Sort(links, strings.Compare)
	targets := make([]stop, len(links))
	refusals := make([]*diag.Note, len(links))
	vol = vol.Remembering() // the links of one folder mostly lead into the same other one
	parallel.For(len(links), vol.Workers(), func(i int) {
		targets[i], refusals[i] = w.followFolder(vol, top, dir, links[i])
	})
	for i, target := range targets {
		l.LookedUp = append(l.LookedUp, target.via)
		if refusals[i] != nil {
			l.note(*refusals[i])
		}
		if target.dir != "" {
			children = append(children, target)
		}
	}
	return children
}

// stopsIn returns a stop for each of the named folders of dir. Their paths share one allocation.
func stopsIn(dir string, names []string) []stop {
	prefix := volume.Join(dir, "")
	size := len(names) * len(prefix)
	for _, name := range names {
		size += len(name)
	}
	var paths strings.Builder
	paths.Grow(size)
	stops := make([]stop, len(names))
	for i, name := range names {
		start := paths.Len()
		paths.WriteString(prefix)
		paths.WriteString(name)
		child := paths.String()[start:]
		stops[i] = stop{child, child}
	}
	return stops
}

func (w *Walker[T]) isSkill(dir string) bool {
	_, err := w.Volume.Stat(volume.Join(dir, FileName))
	return err == nil
}
