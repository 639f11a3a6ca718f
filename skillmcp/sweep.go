package skillmcp

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"strings"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/support/publish"
	"github.com/skills/skills/internal/support/scan"
)

// Text that has not been checked is never listed, so a sweep over all skills comes
// before skills_list. For a large catalog that takes a while, so there the result stands
// for ten times as long. A skill that cannot be read just now keeps its last result.

const smallCatalog = 200

// A sweep is the skills that could be listed at one moment.
type sweep struct {
	stamp   uint64 // the registry's
	started time.Time
	expires time.Time
	passed  map[listing]bool // false for those that are left out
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
	stands := len(last.passed) > smallCatalog && asked.Before(last.expires)
	if stands && last.stamp == g.registry.Stamp() {
		return nil
	}
	next, err := g.sweepAfter(ctx, last)
	if err != nil {
		return err
	}
	g.lastSweep.Store(next)
	return nil
}

func (g *gate) sweepAfter(ctx context.Context, last *sweep) (*sweep, error) {
	now := g.registry.Snapshot()
	next := &sweep{stamp: now.Stamp(), started: time.Now(), passed: map[listing]bool{}}
	infos := now.List()
	passed := make([]bool, len(infos))
	errs := make([]error, len(infos))
	parallel.For(len(infos), min(runtime.GOMAXPROCS(0), maxToolCalls), func(i int) {
		passed[i], errs[i] = g.passes(ctx, infos[i], next.stamp, last)
	})
	if err := errors.Join(ctx.Err(), errors.Join(errs...)); err != nil {
		return nil, err
	}
	present := map[string]bool{}
	for i, info := range infos {
		present[info.ID] = true
		next.passed[listingOf(info)] = passed[i]
	}
	next.expires = time.Now().Add(min(10*time.Since(next.started), time.Minute))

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
