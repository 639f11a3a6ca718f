// Package walk finds the skills below a folder, and decides which links to follow.
package walk

import (
	"context"
	"io/fs"
	"slices"
	"strconv"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/volume"
)

// A Folder is a skills folder to search.
type Folder struct {
	Dir       string // without links
	Via       string // Dir as it was named
	Fence     string // the project or plugin that links must stay in; "" for none
	Plugin    string // the plugin's name
	PluginDir string
	Leaf      bool // a SKILL.md in Dir hides the folders beside it
	Shallow   bool // only the folders directly in Dir can be skills
	Commands  bool // it holds commands and not skills; Dir may then be one command's file
}

// A Place is where a skill is. Dir and File hold no links.
type Place struct {
	Via  string // the folder as it was come upon, which may be a link
	Dir  string
	File string
}

// A Record is what a search came upon besides skills: its problems, and the
// paths that its result depends on, which are the ones to watch.
type Record struct {
	Notes    []diag.Note
	LookedUp []string // by name, whether or not they exist
	Listed   []string
}

// Add appends other to r.
func (r *Record) Add(other Record) {
	r.Notes = append(r.Notes, other.Notes...)
	r.LookedUp = append(r.LookedUp, other.LookedUp...)
	r.Listed = append(r.Listed, other.Listed...)
}

// Equal reports whether r and other say the same.
func (r Record) Equal(other Record) bool {
	return slices.Equal(r.Notes, other.Notes) && slices.Equal(r.LookedUp, other.LookedUp) && slices.Equal(r.Listed, other.Listed)
}

// A Walker searches the folders of one root, and visits none twice.
type Walker[T any] struct {
	Volume  *volume.Volume
	Roots   []string // folders that any link may lead into
	Skip    []string // entries of a folder that are not to be entered
	Depth   int      // levels below a skills folder
	Entries int      // files and folders listed, over all of them
	// Load reads the skill at a place. It returns the volume's error for a file
	// that is missing or a link, and keeps any other failure in its result.
	Load func(*volume.Volume, Place) (T, error)
	// Fail stands in for a skill that cannot be reached.
	Fail func(Place, diag.Note) T

	Record
	// Passed is what the latest Walk passed over that may have been meant as a skill.
	Passed []Passed

	commands map[string]bool // the folders and files of those that were come upon
	levels   [][]stop
	seen     map[string]bool
	listed   int
}

// A stop is a folder to visit: as it was come upon, and without links.
type stop struct{ via, dir string }

func (s stop) isLink() bool { return s.via != s.dir }

// Walk returns the skills below top, level by level and by name within a level.
// The folders of a level are visited in parallel, and their results are then taken
// in order, so that the outcome never depends on timing.
func (w *Walker[T]) Walk(ctx context.Context, top Folder) []T {
	w.Passed = nil
	if !top.Allows(top.Dir, w.Roots) {
		w.Notes = append(w.Notes, diag.LinkOutside.In(top.Via, top.fenceName()))
		return nil
	}
	if top.Commands {
		return w.walkCommands(ctx, top)
	}
	vol, done := w.Volume.Near(top.Dir)
	defer done()
	var skills []T
	level := []stop{{top.Dir, top.Dir}}
	for depth := 0; len(level) > 0; depth++ {
		level = w.unseen(level, depth)
		lookBeside := depth == 0 && !top.Leaf
		visits := make([]visit[T], len(level))
		parallel.For(len(level), vol.Workers(), func(i int) {
			if ctx.Err() == nil {
				visits[i] = w.visit(vol, top, level[i], lookBeside)
			}
		})
		skills = slices.Grow(skills, len(level))
		var next []stop
		for i, v := range visits {
			// A linked SKILL.md can lead to a folder that has been seen.
			if v.found() && (v.dir == level[i].dir || w.firstSight(v.dir)) {
				skills = append(skills, v.skill)
			}
			if v.listing != nil {
				next = joined(next, w.take(top, level[i].dir, v.listing, depth))
			}
		}
		level = linksLast(next)
	}
	return skills
}

// joined is append, which spares the first list a copy. It is often the only one, and long.
func joined(stops, more []stop) []stop {
	if stops == nil {
		return more
	}
	return append(stops, more...)
}

// linksLast orders stops so that a folder is known by its own name before that of a link to it.
func linksLast(stops []stop) []stop {
	var links []stop
	direct := stops[:0]
	for _, s := range stops {
		if s.isLink() {
			links = append(links, s)
		} else {
			direct = append(direct, s)
		}
	}
	return append(direct, links...)
}

// A folder can be come upon twice only through a link, or from a second skills
// folder. Most walks meet neither, so the levels are merely remembered, and are put
// in a set when one of those first turns up.

// unseen returns the stops of a level that have not been visited, and marks them.
func (w *Walker[T]) unseen(stops []stop, depth int) []stop {
	secondFolder := depth == 0 && len(w.levels) > 0
	if w.seen == nil && !secondFolder && !slices.ContainsFunc(stops, stop.isLink) {
		w.levels = append(w.levels, stops)
		return stops
	}
	return slices.DeleteFunc(stops, func(s stop) bool { return !w.firstSight(s.dir) })
}

func (w *Walker[T]) firstSight(dir string) bool {
	if w.seen == nil {
		w.seen = make(map[string]bool, w.listed)
		for _, level := range w.levels {
			for _, s := range level {
				w.seen[s.dir] = true
			}
		}
	}
	known := len(w.seen)
	w.seen[dir] = true
	return len(w.seen) > known
}

// take records what was found in dir, and returns the children that are within the limits.
func (w *Walker[T]) take(top Folder, dir string, l *listing, depth int) []stop {
	w.Add(l.Record)
	w.Passed = append(w.Passed, l.passed...)
	wasOver := w.listed > w.Entries
	w.listed += l.entries
	if w.listed > w.Entries {
		if !wasOver {
			w.Notes = append(w.Notes, diag.TooMany.In(dir, strconv.Itoa(w.Entries)))
		}
		return nil
	}
	limit := w.Depth
	if top.Shallow {
		limit = 1
	}
	if depth >= limit && len(l.children) > 0 {
		w.Notes = append(w.Notes, diag.TooDeep.In(dir, strconv.Itoa(limit)))
		return nil
	}
	return l.children
}

// Count returns how many files and folders have been listed, which Entries limits.
func (w *Walker[T]) Count() int { return w.listed }

// Plain returns the skill in dir, which was come upon at via. It returns the zero
// value if dir is no skill, or if a walk would have recorded anything about it.
func (w *Walker[T]) Plain(top Folder, via, dir string) (skill T) {
	v := w.visit(w.Volume, top, stop{via, dir}, false)
	if v.listing != nil {
		return skill
	}
	return v.skill
}

// Revisit finds again the skill that was come upon at via, following links as they are now.
func (w *Walker[T]) Revisit(top Folder, via string) (skill T, err error) {
	if top.Commands {
		return w.revisitCommand(top, via)
	}
	dir, err := w.Volume.Resolve(via, nil)
	if err != nil {
		return skill, err
	}
	if !top.Allows(dir, w.Roots) {
		return skill, diag.ErrOutside
	}
	v := w.visit(w.Volume, top, stop{via, dir}, false)
	if !v.found() {
		return skill, fs.ErrNotExist
	}
	return v.skill, nil
}
