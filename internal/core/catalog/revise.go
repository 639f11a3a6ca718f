package catalog

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/roots"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

// A watcher often knows which folders a change was in. A revision then reads only
// those, and takes the rest of the layer from the last one. It knows three cases: a
// skill was edited, was removed, or was added beside another. For anything else it
// gives up, and the whole group is scanned.
//
// The watcher vouches that nothing which a layer looked up has changed: no link, no
// link's target, no manifest and no settings.

// revise returns the layers that follow last if only the given folders have changed, or nil if it cannot tell.
func revise(ctx context.Context, last []*Layer, touched []string) []*Layer {
	layers := make([]*Layer, len(last))
	for i, l := range last {
		r := newRevision(ctx, l)
		if !r.apply(touched) {
			return nil
		}
		layers[i] = r.publishable(r.Layer)
	}
	return layers
}

type revision struct {
	*scan
	vol *volume.Volume
}

func newRevision(ctx context.Context, last *Layer) revision {
	next := *last
	next.Kept = nil
	s := &scan{Layer: &next, last: last, now: time.Now(), thorough: true}
	return revision{s, last.Root.Storage.begin(ctx, last)}
}

// apply reads the touched folders again, and reports whether the layer is now what a scan would give.
func (r revision) apply(touched []string) bool {
	cutShort := r.listed > r.Root.config.Entries
	if r.last.IsKeptWhole() || cutShort || r.outage != nil {
		return false
	}
	touched = slices.Clone(touched)
	for kept := range r.last.Kept { // only reading it tells whether it may stay
		touched = append(touched, kept.Dir())
	}
	slices.Sort(touched)
	r.Entries = slices.Clone(r.Entries)
	for _, dir := range slices.Compact(touched) {
		if !r.update(dir) {
			return false
		}
	}
	return r.outage == nil && r.vol.Err() == nil
}

// update reads one folder again. Like remove and add, it reports false if only a scan can tell.
func (r revision) update(dir string) bool {
	old := r.last.In(dir)
	isOurs := old != nil || slices.Contains(r.Listed, volume.Parent(dir))
	switch {
	case r.meansMore(dir):
		return false
	case !isOurs:
		return true
	}
	info, err := r.vol.Lstat(dir)
	switch {
	case volume.Missing(err):
		return r.remove(dir, old)
	case err != nil, !info.IsDir(), r.mayBePlugin(dir):
		return false
	case old == nil:
		return r.add(dir)
	}
	e := r.read(old.Folder, old.Via(), dir)
	if e == nil || e.File != old.File {
		return false
	}
	r.Entries[slices.Index(r.Entries, old)] = r.orLastGood(e)
	return true
}

// meansMore reports whether a path is or was more to the layer than a skill's folder:
// a category, a command, a near miss, or the subject of a note.
func (r revision) meansMore(p string) bool {
	isMarkdown := strings.Contains(strings.ToLower(path.Base(p)), ".md")
	isNoted := slices.ContainsFunc(r.Notes, func(n diag.Note) bool { return n.Path == p })
	return isMarkdown || isNoted || slices.Contains(r.Listed, p)
}

func (r revision) mayBePlugin(dir string) bool {
	_, err := r.vol.Lstat(volume.Join(dir, roots.ClaudeManifestFolder))
	return !volume.Missing(err)
}

// read returns the entry of a folder that is plainly a skill, or nil.
func (r revision) read(folder *Folder, via, dir string) *Entry {
	w := r.walker(r.vol)
	r.aim(w, folder)
	return w.Plain(folder.Folder, via, dir)
}

// remove drops the entry, if there is one, of a path that is gone. It gives up unless a skill is
// left beside it, since a scan searches a folder without skills for near misses.
func (r revision) remove(dir string, old *Entry) bool {
	if old != nil && !old.isPlainChild() {
		return false
	}
	if i := slices.Index(r.Entries, old); i >= 0 {
		r.Entries = slices.Delete(r.Entries, i, i+1)
		neighbours := r.Entries[max(i-1, 0):min(i+1, len(r.Entries))]
		return slices.ContainsFunc(neighbours, func(e *Entry) bool { return e.Folder == old.Folder })
	}
	return slices.ContainsFunc(r.Entries, func(e *Entry) bool { return e.isIn(volume.Parent(dir)) && e.isPlainChild() })
}

// add puts a new skill where a walk would have.
func (r revision) add(dir string) bool {
	name := path.Base(dir)
	r.listed++
	mayBePassedOver := strings.HasPrefix(name, ".") || walk.IsDependency(name)
	if mayBePassedOver || r.listed > r.Root.config.Entries {
		return false
	}
	parent := volume.Parent(dir)
	first := slices.Index(r.Listed, parent)
	if listedTwice := slices.Contains(r.Listed[first+1:], parent); listedTwice { // for commands too
		return false
	}
	i, sibling := r.position(parent, name)
	if sibling == nil {
		return false
	}
	e := r.read(sibling.Folder, dir, dir)
	if e == nil {
		return false
	}
	r.Entries = slices.Insert(r.Entries, i, e)
	return true
}

// position returns where a folder of parent belongs among the entries, and a skill
// beside it, which is nil if there is no telling. A walk has the folders of one parent
// together and by name, and its links after them.
func (r revision) position(parent, name string) (at int, sibling *Entry) {
	for i, e := range r.Entries {
		if !e.isIn(parent) {
			continue
		}
		if !e.isPlainChild() {
			if info, err := r.vol.Lstat(e.Via()); err != nil || info.IsDir() {
				return 0, nil
			}
			break // at the links
		}
		other := path.Base(e.Via())
		if strings.EqualFold(other, name) { // the file system may take them for one
			return 0, nil
		}
		if other > name {
			return i, e
		}
		at = i + 1
		sibling = e
	}
	return at, sibling
}

// isIn reports whether e was come upon directly in parent.
func (e *Entry) isIn(parent string) bool { return volume.Parent(e.Via()) == parent }

// isPlainChild reports whether e is a skill that was found by listing its parent, with no link.
func (e *Entry) isPlainChild() bool {
	return e.Extras().via == "" && !e.IsCommand() && e.Dir() != e.Folder.Dir
}
