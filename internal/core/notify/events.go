package notify

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/skills/skills/internal/core/catalog"
)

const (
	quiet   = 10 * time.Millisecond  // without events, before a reload
	maxWait = 100 * time.Millisecond // however steadily events come
)

// events takes its hints from the system's file events.
type events struct {
	sayPolling func(reason string)
	wake       chan struct{}

	set     *Set
	armed   []*catalog.Layer // what set was built for
	touched []string         // the folders of the last hint
	partial bool             // some changes send no event
	reach   reach
}

// A reach is how much is watched. It shrinks each time that watches run out.
type reach int

const (
	everything  reach = iota
	foldersOnly       // but no skill's own folder: a skill that comes or goes shows at once, and an edit at the next poll
	nothing
)

func newEvents(sayPolling func(string)) *events {
	return &events{sayPolling: sayPolling, wake: make(chan struct{}, 1)}
}

func (e *events) complete() bool { return !e.partial }

func (e *events) pollToo(reason string) {
	e.partial = true
	e.sayPolling(reason)
}

func (e *events) wait(ctx context.Context, timeout, cost time.Duration) (hinted bool) {
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	var deadline time.Time
	for {
		select {
		case <-ctx.Done():
			return false
		case <-timer.C:
			return hinted
		case <-e.wake:
			if !hinted { // a stream of events may keep a large catalog busy for at most half the time
				hinted = true
				deadline = time.Now().Add(max(maxWait, cost))
			}
			timer.Reset(min(quiet, time.Until(deadline)))
		}
	}
}

func (e *events) take() catalog.Hint {
	if e.set == nil {
		return catalog.Hint{}
	}
	hint := e.set.Take()
	e.touched = hint.Folders
	return hint
}

func (e *events) follow(ctx context.Context, layers []*catalog.Layer, missed bool) bool {
	if e.reach == nothing {
		return false
	}
	if e.set != nil && slices.ContainsFunc(layers, isWhollyDown) { // new watches would fail too, and the loop is retrying anyway
		return false
	}
	lostWatch := missed && e.reach == everything
	if e.set != nil && !lostWatch && e.adjust(layers) {
		e.armed = layers // lets the old ones go
		return false
	}
	e.arm(ctx, layers)
	return true // what changed before its watch was in place has sent no event
}

// isWhollyDown reports whether an outage keeps all of a layer in its last good state.
func isWhollyDown(l *catalog.Layer) bool { return l.IsKeptWhole() && l.Outage() != nil }

// adjust moves the watches along with the skills that came, went or moved. It reports whether they now cover layers.
func (e *events) adjust(layers []*catalog.Layer) bool {
	stale, overflow := e.set.State()
	if overflow {
		e.pollToo("events came faster than they could be delivered")
	}
	if stale || !slices.EqualFunc(e.armed, layers, samePaths) {
		return false
	}
	moved := e.set.ForgetMoved()
	if e.reach != everything {
		return true
	}
	// A skill may need new watches though its entry is the same: its sidecar may have become a link.
	touched := slices.DeleteFunc(slices.Clone(e.touched), func(dir string) bool { return skillIn(layers, dir) == nil })
	dirs := slices.Concat(moved, touched, changedFolders(e.armed, layers))
	slices.Sort(dirs)
	dirs = slices.Compact(dirs)

	var wanted []*catalog.Entry
	for _, dir := range dirs {
		if skill := skillIn(layers, dir); skill != nil {
			wanted = append(wanted, skill)
			continue
		}
		if !e.set.editable {
			return false
		}
		e.set.Forget(agentsOf(dir))
		e.set.Forget(dir)
	}
	for _, skill := range wanted {
		e.set.Follow(skill.Dir(), skill.HasAgents())
	}
	return e.set.Err() == nil
}

func samePaths(a, b *catalog.Layer) bool {
	return a == b || slices.Equal(a.LookedUp, b.LookedUp) && slices.Equal(a.Listed, b.Listed)
}

// changedFolders returns the folders of the skills that differ between two states of some layers.
func changedFolders(before, after []*catalog.Layer) (dirs []string) {
	for i, l := range after {
		gone, come := l.Since(before[i])
		for _, entry := range slices.Concat(gone, come) {
			if !entry.IsCommand() {
				dirs = append(dirs, entry.Dir())
			}
		}
	}
	return dirs
}

// skillIn returns the entry that some layer has for a folder, or nil.
func skillIn(layers []*catalog.Layer, dir string) *catalog.Entry {
	for _, l := range layers {
		if entry := l.In(dir); entry != nil {
			return entry
		}
	}
	return nil
}

func (e *events) close() {
	if e.set != nil {
		e.set.Close()
		e.set = nil
		e.armed = nil
	}
}

// arm replaces the watches with ones on all that layers were read from, as far as there are watches to be had.
func (e *events) arm(ctx context.Context, layers []*catalog.Layer) {
	e.close()
	for e.reach != nothing {
		err := e.tryArm(ctx, layers)
		if err == nil {
			return
		}
		e.close() // other programs need watches too
		e.reach++
		e.pollToo(err.Error())
	}
}

func (e *events) tryArm(ctx context.Context, layers []*catalog.Layer) error {
	if limit := watchLimit(); e.reach == everything && countSkills(layers) > limit { // trying would take them all for a moment
		return fmt.Errorf("the system allows only %d watches (fs.inotify.max_user_watches)", limit)
	}
	set, err := New(e.wake)
	if err != nil {
		return err
	}
	e.set = set
	e.armed = layers
	for _, l := range layers {
		e.watch(ctx, l)
	}
	return set.Err()
}

// watch adds parents before children, so that a child replaced meanwhile is noticed.
func (e *events) watch(ctx context.Context, l *catalog.Layer) {
	for _, path := range l.LookedUp {
		if ctx.Err() != nil {
			return
		}
		e.set.Path(path)
	}
	for _, dir := range l.Listed {
		e.set.Folder(dir)
		if Remote(dir) {
			e.pollToo(dir + " is on a network file system")
		}
	}
	if e.reach != everything {
		return
	}
	for _, entry := range l.Entries {
		if ctx.Err() != nil {
			return
		}
		if !entry.IsCommand() { // its folder is listed, or its file looked up
			e.set.Skill(entry.Dir(), entry.HasAgents())
		}
	}
}
