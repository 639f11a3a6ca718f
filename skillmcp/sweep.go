package skillmcp

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/support/publish"
	"github.com/skills/skills/internal/support/scan"
)

// Text that has not been checked is never listed, so a sweep over all skills comes
// before skills_list, as often as publish.Sweep says. A skill that cannot be read just
// now keeps its last result.

// A sweep is the skills that could be listed at one moment.
type sweep struct {
	registry *skills.Registry // a snapshot
	stamp    uint64
	started  time.Time
	whole    publish.Sweep    // the last one that checked every skill
	passed   map[listing]bool // false for those that are left out
}

// A listing is what a list shows of a skill. The registry may have it from an older file than was checked.
type listing struct{ id, description, whenToUse, argumentHint string }

func listingOf(info skills.Info) listing {
	return listing{info.ID, info.Description, info.WhenToUse, info.ArgumentHint}
}

func (l listing) hasSecret() bool {
	text := strings.Join([]string{l.id, l.description, l.whenToUse, l.argumentHint}, "\n")
	return len(scan.Secrets([]byte(text))) > 0
}

// renewListable brings g.listable up to date. It fails rather than leave a skill out because of an outage.
func (g *gate) renewListable(ctx context.Context) error {
	asked := time.Now()
	if err := g.sweeping.Acquire(ctx); err != nil {
		return err
	}
	defer g.sweeping.Release()
	last := g.lastSweep.Load()
	if last.started.After(asked) { // made while this request waited
		return nil
	}
	stands := last.whole.Stands(len(last.passed))
	if stands && last.stamp == g.registry.Stamp() {
		return nil
	}
	next, err := g.sweepAfter(ctx, last, stands)
	if err != nil {
		return err
	}
	g.lastSweep.Store(next)
	return nil
}

// sweepAfter checks every skill, or if the last sweep stands, those that are new to it or have been edited.
func (g *gate) sweepAfter(ctx context.Context, last *sweep, stands bool) (*sweep, error) {
	now := g.registry.Snapshot()
	infos := now.List()
	next := &sweep{registry: now, stamp: now.Stamp(), started: time.Now(), whole: last.whole, passed: make(map[listing]bool, len(infos))}
	edited := map[string]bool{}
	if stands {
		change := now.Since(last.registry)
		for _, info := range slices.Concat(change.Added, change.Updated) {
			edited[info.ID] = true
		}
	}
	passed := make([]bool, len(infos))
	errs := make([]error, len(infos))
	parallel.For(len(infos), min(runtime.GOMAXPROCS(0), maxToolCalls), func(i int) {
		passedLast, known := last.passed[listingOf(infos[i])]
		if stands && known && !edited[infos[i].ID] {
			passed[i] = passedLast
			return
		}
		passed[i], errs[i] = g.passes(ctx, infos[i], next.stamp, last)
	})
	if err := errors.Join(ctx.Err(), errors.Join(errs...)); err != nil {
		return nil, err
	}
	present := make(map[string]bool, len(infos))
	for i, info := range infos {
		present[info.ID] = true
		next.passed[listingOf(info)] = passed[i]
	}
	if !stands {
		next.whole = publish.SweepFrom(next.started)
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.verdicts, func(id string, _ *verdict) bool { return !present[id] })
	return next, nil
}

// passes reports whether a skill may be listed, and fails if that cannot be told.
func (g *gate) passes(ctx context.Context, info skills.Info, stamp uint64, last *sweep) (bool, error) {
	if info.ManualOnly {
		return false, nil
	}
	l := listingOf(info)
	passedLast, known := last.passed[l]
	err := g.checkListed(ctx, info.ID, stamp)
	switch {
	case err == nil:
		return passedLast || !l.hasSecret(), nil
	case publish.IsUnavailable(err) && !known:
		return false, err
	case publish.IsUnavailable(err), errors.Is(err, skills.ErrDamaged):
		return passedLast, nil
	}
	return false, nil
}
