package notify

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/parallel"
)

// Each group of roots has a loop of its own: reload, then wait. How it waits is up
// to its hints: file events (events.go), a source that tells (waiter.go), or
// nothing but the clock. Hints cut a wait short, and file events may narrow the reload
// to some folders. The whole comparison still runs at its own pace, however many hints
// come, so a lost or false one does no lasting harm.

// hints tell a loop that its roots may have changed.
type hints interface {
	// follow makes the hints cover layers. missed says that those have changed
	// without a hint. It reports whether a change may have slipped through meanwhile.
	follow(ctx context.Context, layers []*catalog.Layer, missed bool) (again bool)
	// wait returns after the timeout, or sooner after a hint, and reports which. cost is that of the last reload.
	wait(ctx context.Context, timeout, cost time.Duration) (hinted bool)
	// take returns what the hints since its last call tell of where the changes are.
	take() catalog.Hint
	// complete reports whether every change should give a hint.
	complete() bool
	close()
}

// A Watcher keeps a catalog up to date.
type Watcher struct {
	Catalog *catalog.Catalog
	// Interval, if positive, is how often to poll, in place of events.
	Interval time.Duration
	// Polling is called once, if the watcher has to poll without being asked to.
	Polling func(reason string)

	saidPolling sync.Once
}

// Run reloads whenever something may have changed, until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	var wg sync.WaitGroup
	for _, g := range w.Catalog.Groups {
		if !g.Storage.Traits().Fixed {
			wg.Go(func() { w.loop(ctx, g) })
		}
	}
	wg.Wait()
	<-ctx.Done()
}

func (w *Watcher) hintsFor(traits catalog.Traits) hints {
	switch {
	case traits.Waiter != nil:
		return &waiter{source: traits.Waiter}
	case w.Interval > 0:
		return clock{}
	case traits.Events:
		return newEvents(w.sayPolling)
	}
	w.sayPolling("a root that is not on disk sends no events")
	return clock{}
}

func (w *Watcher) sayPolling(reason string) { w.saidPolling.Do(func() { w.Polling(reason) }) }

func (w *Watcher) loop(ctx context.Context, g *catalog.Group) {
	h := w.hintsFor(g.Storage.Traits())
	defer h.close()
	p := newPace(w.Interval)
	layers := g.Layers(w.Catalog.Snapshot())
	h.follow(ctx, layers, false)
	hinted := true // it starts with whatever changed since the last load
	wholeIsDue := true
	for {
		start := time.Now()
		hint := h.take()
		hint.Complete = hint.Complete && !wholeIsDue
		err := w.Catalog.Refresh(ctx, g, hint, p.patience)
		if ctx.Err() != nil {
			return
		}
		cost := time.Since(start)
		if !hint.Complete {
			p.lastWhole = time.Now()
		}
		next := g.Layers(w.Catalog.Snapshot())
		changed := !slices.EqualFunc(layers, next, (*catalog.Layer).SameSkills)
		layers = next
		p.record(changed, err)
		if h.follow(ctx, layers, changed && !hinted) {
			hinted = true
			wholeIsDue = true
			continue
		}
		timeout := p.timeout(layers, h.complete())
		due := time.Now().Add(timeout)
		hinted = h.wait(ctx, timeout, cost)
		wholeIsDue = !hinted || time.Now().After(due)
	}
}

// clock gives no hints.
type clock struct{}

func (clock) follow(context.Context, []*catalog.Layer, bool) bool { return false }
func (clock) take() catalog.Hint                                  { return catalog.Hint{} }
func (clock) complete() bool                                      { return false }
func (clock) close()                                              {}

func (clock) wait(ctx context.Context, timeout, _ time.Duration) bool {
	_ = parallel.Sleep(ctx, timeout) // the loop asks ctx
	return false
}

const (
	firstPoll  = 250 * time.Millisecond // after a change; each idle poll waits half as long again
	firstRetry = 100 * time.Millisecond // after an outage; each further one doubles it
	lastRetry  = 5 * time.Second
)

// A pace decides how long a loop goes without a whole comparison.
type pace struct {
	interval  time.Duration // as the user set it
	poll      time.Duration
	retry     time.Duration // 0 outside an outage
	lastWhole time.Time
	// patience is how long a reload may take. It doubles when one runs out, so that a slow root gets through in the end.
	patience time.Duration
}

func newPace(interval time.Duration) *pace {
	return &pace{interval: interval, poll: firstPoll, patience: 30 * time.Second}
}

func (p *pace) record(changed bool, outage error) {
	p.poll = min(p.poll+p.poll/2, time.Hour)
	if changed {
		p.poll = firstPoll
	}
	if outage == nil {
		p.retry = 0
		return
	}
	p.retry = min(max(2*p.retry, firstRetry), lastRetry)
	if errors.Is(outage, context.DeadlineExceeded) {
		p.patience = min(2*p.patience, time.Hour)
	}
}

// timeout grows with the number of skills, so that an idle process spends under a thousandth of a core.
func (p *pace) timeout(layers []*catalog.Layer, hintsAreComplete bool) time.Duration {
	skills := time.Duration(countSkills(layers))
	var d time.Duration
	switch {
	case p.interval > 0:
		d = p.interval
	case hintsAreComplete: // a poll for safety only
		d = max(30*time.Second, skills*30*time.Millisecond)
	default:
		shortest := skills * 100 * time.Microsecond
		longest := max(2*time.Second, min(skills*10*time.Millisecond, time.Minute))
		d = min(max(p.poll, shortest), longest)
	}
	if p.retry > 0 {
		d = min(d, p.retry)
	}
	d -= time.Since(p.lastWhole)
	for _, l := range layers {
		if end := l.GraceEnds(); !end.IsZero() {
			d = min(d, max(time.Until(end), quiet))
		}
	}
	return d
}

func countSkills(layers []*catalog.Layer) (n int) {
	for _, l := range layers {
		n += len(l.Entries)
	}
	return n
}
