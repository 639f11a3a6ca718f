package notify

import (
	"context"
	"slices"
	"time"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/source"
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
	partial bool             // some changes send no event
	givenUp bool             // no watches are to be had
}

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

func (e *events) follow(ctx context.Context, layers []*catalog.Layer, missed bool) bool {
	if e.givenUp {
		return false
	}
	inOutage := slices.ContainsFunc(layers, func(l *catalog.Layer) bool { return l.Kept[nil].Kind != nil && l.Outage() != nil })
	if e.set != nil && inOutage { // new watches would fail too, and the loop is retrying anyway
		return false
	}
	if e.set != nil && !missed && e.covers(layers) {
		e.armed = layers // lets the old ones go
		return false
	}
	e.arm(ctx, layers)
	return true // what changed before its watch was in place has sent no event
}

// covers reports whether the watches are still on all that layers were read from.
func (e *events) covers(layers []*catalog.Layer) bool {
	stale, overflow := e.set.State()
	if overflow {
		e.pollToo("events came faster than they could be delivered")
	}
	return !stale && slices.EqualFunc(e.armed, layers, samePlaces)
}

func samePlaces(a, b *catalog.Layer) bool {
	if a == b {
		return true
	}
	if !slices.Equal(a.LookedUp, b.LookedUp) || !slices.Equal(a.Listed, b.Listed) {
		return false
	}
	return slices.EqualFunc(a.Entries, b.Entries, func(a, b *catalog.Entry) bool {
		return a == b || a.Dir() == b.Dir() && a.HasAgents() == b.HasAgents()
	})
}

func (e *events) close() {
	if e.set != nil {
		e.set.Close()
		e.set = nil
		e.armed = nil
	}
}

// arm replaces the watches with ones on all that layers were read from, and no more.
func (e *events) arm(ctx context.Context, layers []*catalog.Layer) {
	e.close()
	set, err := New(e.wake)
	if err != nil {
		e.giveUp(err)
		return
	}
	e.set = set
	e.armed = layers
	for _, l := range layers {
		e.watch(ctx, l)
	}
	if err := set.Err(); err != nil {
		e.giveUp(err)
	}
}

func (e *events) giveUp(cause error) {
	e.close() // other programs need watches too
	e.givenUp = true
	e.pollToo(cause.Error())
}

var skillFiles = []string{walk.FileName, "agents", ".claude-plugin"}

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
	for _, entry := range l.Entries {
		if ctx.Err() != nil {
			return
		}
		if entry.IsCommand() { // its folder is listed, or its file looked up
			continue
		}
		e.set.Files(entry.Dir(), skillFiles...)
		if entry.HasAgents() {
			e.set.Path(volume.Join(entry.Dir(), source.SidecarFile))
		}
	}
}
