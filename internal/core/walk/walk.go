// Package walk finds the skills below a folder, and decides which links to follow.
package walk

import (
	"context"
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

// FileName is the file that makes a folder a skill, in any letter case.
const FileName = "SKILL.md"

// A Source is one folder to search.
type Source struct {
	Dir       string // without links
	Via       string // Dir as it was named
	Fence     string // the project or plugin that links must stay in; "" for none
	Plugin    string // the plugin's name
	PluginDir string
	Leaf      bool // a SKILL.md in Dir hides the folders beside it
	Shallow   bool // only the folders directly in Dir can be skills
}

// A Place is where a skill is. Dir and File hold no links.
type Place struct {
	Via  string // the folder as it was come upon, which may be a link
	Dir  string
	File string
}

// A Trail is what a search depended on, beyond the skills' own folders.
type Trail struct {
	Notes   []diag.Note
	Paths   []string // looked up by name, whether or not they exist
	Folders []string // listed
}

// A Walker searches the sources of one root, and visits no folder twice.
type Walker[T any] struct {
	Volume  *volume.Volume
	Roots   []string // folders that any link may lead into
	Depth   int      // levels below a source
	Entries int      // files and folders listed, over all sources
	// Load reads the skill at a place. It returns the volume's error for a file
	// that is missing or a link, and keeps any other failure in its result.
	Load func(*volume.Volume, Place) (T, error)
	// Fail stands in for a skill that cannot be reached.
	Fail func(Place, diag.Note) T

	Trail
	seen   map[string]bool
	listed int
}

type folder struct{ via, dir string }

// A visit is what one folder turned out to be.
type visit[T any] struct {
	skill T
	dir   string // the skill's; "" if there is none
	more  *detour
}

// A detour is what is rare about a folder.
type detour struct {
	children []folder
	entries  int
	Trail
}

// Walk returns the skills of src, level by level and by name within a level.
func (w *Walker[T]) Walk(ctx context.Context, src Source) []T {
	if !w.allowed(src, src.Dir) {
		w.Notes = append(w.Notes, diag.LinkOutside.In(src.Via, src.fenceName()))
		return nil
	}
	vol, done := w.Volume.Near(src.Dir)
	defer done()
	var skills []T
	level := []folder{{src.Dir, src.Dir}}
	for depth := 0; len(level) > 0 && ctx.Err() == nil; depth++ {
		if len(w.seen) < len(level) {
			grown := make(map[string]bool, len(w.seen)+len(level))
			for dir := range w.seen {
				grown[dir] = true
			}
			w.seen = grown
		}
		level = slices.DeleteFunc(level, func(f folder) bool { return !w.first(f.dir) })
		visits := make([]visit[T], len(level))
		parallel.For(len(level), vol.Workers(), func(i int) {
			if ctx.Err() == nil {
				visits[i] = w.visit(vol, src, level[i], depth == 0 && !src.Leaf)
			}
		})
		skills = slices.Grow(skills, len(level))
		var next []folder
		for i, v := range visits {
			if v.dir != "" && (v.dir == level[i].dir || w.first(v.dir)) {
				skills = append(skills, v.skill)
			}
			if v.more != nil {
				next = append(next, w.take(src, level[i].dir, v.more, depth)...)
			}
		}
		// A folder is known by its own name before that of a link to it.
		slices.SortStableFunc(next, func(a, b folder) int { return a.linked() - b.linked() })
		level = next
	}
	return skills
}

func (f folder) linked() int {
	if f.via != f.dir {
		return 1
	}
	return 0
}

func (w *Walker[T]) first(dir string) bool {
	n := len(w.seen)
	w.seen[dir] = true
	return len(w.seen) > n
}

// take records what was found in dir, and returns the children that are within the limits.
func (w *Walker[T]) take(src Source, dir string, d *detour, depth int) []folder {
	w.Notes = append(w.Notes, d.Notes...)
	w.Paths = append(w.Paths, d.Paths...)
	w.Folders = append(w.Folders, d.Folders...)
	limit := w.Depth
	if src.Shallow {
		limit = 1
	}
	before := w.listed
	w.listed += d.entries
	switch {
	case w.listed > w.Entries:
		if before <= w.Entries {
			w.Notes = append(w.Notes, diag.TooMany.In(dir, strconv.Itoa(w.Entries)))
		}
		return nil
	case depth >= limit && len(d.children) > 0:
		w.Notes = append(w.Notes, diag.TooDeep.In(dir, strconv.Itoa(limit)))
		return nil
	}
	return d.children
}

// Revisit finds again the skill that was come upon at via, following links as they are now.
func (w *Walker[T]) Revisit(src Source, via string) (skill T, err error) {
	dir, err := w.Volume.Resolve(via, nil)
	if err != nil {
		return skill, err
	}
	if !w.allowed(src, dir) {
		return skill, diag.ErrOutside
	}
	if v := w.visit(w.Volume, src, folder{via, dir}, false); v.dir != "" {
		return v.skill, nil
	}
	return skill, fs.ErrNotExist
}

// visit guesses that f is a skill, which saves listing it.
func (w *Walker[T]) visit(vol *volume.Volume, src Source, f folder, top bool) (v visit[T]) {
	w.try(vol, src, f, FileName, &v)
	if v.dir != "" && !top {
		return v
	}
	if v.more == nil {
		v.more = &detour{}
	}
	entries, err := vol.ReadDir(f.dir, w.Entries)
	if err != nil && f.via != f.dir {
		if info, e := vol.Lstat(f.dir); e == nil && !info.IsDir() {
			return visit[T]{} // a link to a file
		}
	}
	switch {
	case errors.Is(err, diag.ErrTooLarge):
		v.more.Notes = append(v.more.Notes, diag.TooMany.In(f.dir, strconv.Itoa(w.Entries)))
	case err != nil && !volume.Missing(err):
		v.dir = ""
		v.more.Notes = append(v.more.Notes, diag.Unreadable.In(f.dir, err.Error()))
	}
	name := ""
	for _, e := range entries {
		if len(e.Name()) == len(FileName) && strings.EqualFold(e.Name(), FileName) {
			name = max(name, e.Name())
		}
	}
	if v.dir == "" && name != "" {
		w.try(vol, src, f, name, &v)
		if v.dir != "" && !top {
			return v
		}
	}
	for _, e := range entries {
		if ending := path.Ext(e.Name()); name == "" && slices.Contains([]string{".txt", ".rtf", ".md"}, ending) && strings.EqualFold(e.Name(), FileName+ending) {
			v.more.Notes = append(v.more.Notes, diag.FileEnding.In(volume.Join(f.dir, e.Name()), ending))
		}
	}
	v.more.Folders = []string{f.dir}
	v.more.entries = len(entries)
	v.more.children = w.children(src, f.dir, entries, v.more)
	return v
}

// try loads the skill file called name in f, if there is one.
func (w *Walker[T]) try(vol *volume.Volume, src Source, f folder, name string, v *visit[T]) {
	at := Place{f.via, f.dir, volume.Join(f.dir, name)}
	if f.via == f.dir { // one string serves all three
		at.Dir = at.File[:len(f.dir)]
		at.Via = at.Dir
	}
	skill, err := w.Load(vol, at)
	if errors.Is(err, volume.ErrLink) {
		if v.more == nil {
			v.more = &detour{}
		}
		v.more.Paths = append(v.more.Paths, at.File)
		var refusal *diag.Note
		if at, refusal = w.follow(src, at); refusal != nil {
			skill, err = w.Fail(at, *refusal), nil
		} else {
			skill, err = w.Load(vol, at)
		}
	}
	if err == nil {
		v.skill, v.dir = skill, at.Dir
	}
}

func (w *Walker[T]) children(src Source, dir string, entries []fs.DirEntry, d *detour) []folder {
	var names, links []string
	for _, e := range entries {
		switch name := e.Name(); {
		case name[0] == '.', IsDependency(name) && !w.holdsSkill(volume.Join(dir, name)):
		case e.IsDir() && !volume.MayLink(e.Type()):
			names = append(names, name)
		case volume.MayLink(e.Type()) && !strings.EqualFold(name, FileName):
			links = append(links, name)
		}
	}
	slices.Sort(names)
	slices.Sort(links)
	children := make([]folder, len(names)+len(links))
	for i, name := range names {
		via := volume.Join(dir, name)
		children[i] = folder{via, via}
	}
	linked, notes := children[len(names):], make([]diag.Note, len(links))
	parallel.For(len(links), w.Volume.Workers(), func(i int) { linked[i], notes[i] = w.link(src, dir, links[i]) })
	for i, f := range linked {
		d.Paths = append(d.Paths, f.via)
		if notes[i].Kind != nil {
			d.Notes = append(d.Notes, notes[i])
		}
	}
	return slices.DeleteFunc(children, func(f folder) bool { return f.dir == "" })
}

// holdsSkill tells a skill about venv from a folder called venv.
func (w *Walker[T]) holdsSkill(dir string) bool {
	_, err := w.Volume.Stat(volume.Join(dir, FileName))
	return err == nil
}

// IsDependency reports whether a folder of this name holds installed packages or caches.
func IsDependency(name string) bool {
	switch name {
	case "node_modules", "bower_components", "venv", ".venv", "site-packages", "__pycache__", "__pypackages__", "__MACOSX":
		return true
	}
	return false
}
