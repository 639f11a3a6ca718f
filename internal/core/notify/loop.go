package notify

import (
	"context"
	"slices"
	"time"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

const (
	quiet     = 10 * time.Millisecond  // without events, before a reload
	maxWait   = 100 * time.Millisecond // however steadily events come
	firstPoll = 250 * time.Millisecond // after a change; each idle poll waits half as long again
)

// A Loop keeps a catalog up to date.
type Loop struct {
	// Reload scans again. It fails only when the context has ended.
	Reload func(context.Context) (*catalog.Snapshot, error)
	// Polling is called once, if the loop has to poll without being asked to.
	Polling func(reason string)
	// Interval, if positive, is how often to poll, in place of events.
	Interval time.Duration

	wake    chan struct{}
	set     *Set
	armed   *catalog.Snapshot // what set was built for
	blind   bool              // events are not used
	polling bool
}

// Run reloads whenever something may have changed since snap, until ctx ends.
func (l *Loop) Run(ctx context.Context, snap *catalog.Snapshot) {
	l.wake = make(chan struct{}, 1)
	l.blind = l.Interval > 0
	defer l.disarm()
	l.arm(ctx, snap)
	for pause, hinted := firstPoll, true; ; {
		start := time.Now()
		next, err := l.Reload(ctx)
		if err != nil {
			return
		}
		cost := time.Since(start)
		changed := len(catalog.Diff(snap, next)) > 0
		pause = min(pause+pause/2, time.Hour)
		if changed {
			pause = firstPoll
		}
		snap = next
		// A change that no event announced means that a watch is missing.
		if l.outdated(snap) || changed && !hinted && !l.blind {
			l.arm(ctx, snap)
			hinted = true
			continue // what changed before its watch was in place has sent no event
		}
		hinted = l.wait(ctx, l.timeout(snap, pause), cost)
	}
}

// timeout returns how long to go without a reload if no event comes. It grows
// with the catalog, so that an idle process spends under a thousandth of a core.
func (l *Loop) timeout(snap *catalog.Snapshot, pause time.Duration) time.Duration {
	n := time.Duration(len(snap.All))
	d := max(30*time.Second, n*30*time.Millisecond)
	if l.Interval > 0 {
		d = l.Interval
	} else if l.polling {
		d = min(max(pause, n*100*time.Microsecond), max(2*time.Second, min(n*10*time.Millisecond, time.Minute)))
	}
	if until := snap.HeldUntil(); !until.IsZero() {
		d = min(d, max(time.Until(until), quiet))
	}
	return d
}

// wait returns after the timeout, or after a burst of events, and reports which.
func (l *Loop) wait(ctx context.Context, timeout, cost time.Duration) (hinted bool) {
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	var deadline time.Time
	for {
		select {
		case <-ctx.Done():
			return false
		case <-timer.C:
			return hinted
		case <-l.wake:
			if !hinted { // a stream of events may keep a large catalog busy for at most half the time
				hinted, deadline = true, time.Now().Add(max(maxWait, cost))
			}
			timer.Reset(min(quiet, time.Until(deadline)))
		}
	}
}

func (l *Loop) poll(reason string) {
	if !l.polling && l.Interval <= 0 {
		l.polling = true
		l.Polling(reason)
	}
}

// outdated reports whether the watches no longer cover what snap was read from.
func (l *Loop) outdated(snap *catalog.Snapshot) bool {
	if l.set == nil {
		return false
	}
	stale, overflow := l.set.State()
	if overflow {
		l.poll("events came faster than they could be delivered")
	}
	if stale || !slices.EqualFunc(l.armed.Scans, snap.Scans, sameFolders) {
		return true
	}
	l.armed = snap // lets the old one go
	return false
}

func sameFolders(a, b *catalog.Scan) bool {
	return a == b || a.Volume != volume.Disk || slices.Equal(a.Paths, b.Paths) && slices.Equal(a.Folders, b.Folders) &&
		slices.EqualFunc(a.Entries, b.Entries, func(a, b *catalog.Entry) bool {
			return a == b || a.Dir() == b.Dir() && a.HasAgents() == b.HasAgents()
		})
}

func (l *Loop) disarm() {
	if l.set != nil {
		l.set.Close()
		l.set, l.armed = nil, nil
	}
}

var skillFiles = []string{walk.FileName, "agents"}

// arm replaces the watches with ones on all that snap was read from, and no more.
func (l *Loop) arm(ctx context.Context, snap *catalog.Snapshot) {
	l.disarm()
	var scans []*catalog.Scan
	for _, scan := range snap.Scans {
		if scan.Volume == volume.Disk {
			scans = append(scans, scan)
		} else if !scan.Fixed {
			l.poll("an FS root sends no events")
		}
	}
	if l.blind || len(scans) == 0 {
		return
	}
	set, err := New(l.wake)
	if err == nil {
		l.set, l.armed = set, snap
		for _, scan := range scans {
			l.watch(ctx, scan)
		}
		err = set.Err()
	}
	if err != nil {
		l.disarm() // other programs need watches too
		l.blind = true
		l.poll(err.Error())
	}
}

// watch adds parents before children, so that a child replaced meanwhile is noticed.
func (l *Loop) watch(ctx context.Context, scan *catalog.Scan) {
	for _, path := range scan.Paths {
		if ctx.Err() == nil {
			l.set.Path(path)
		}
	}
	for _, dir := range scan.Folders {
		l.set.Folder(dir)
		if Remote(dir) {
			l.poll(dir + " is on a network file system")
		}
	}
	for _, e := range scan.Entries {
		if ctx.Err() != nil {
			return
		}
		l.set.Files(e.Dir(), skillFiles...)
		if e.HasAgents() {
			l.set.Path(volume.Join(e.Dir(), catalog.SidecarFile))
		}
	}
}
