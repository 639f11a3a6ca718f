package skills

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/notify"
)

// A Change is how [Registry.List] differs from before. Each list is sorted by name.
type Change struct {
	Added   []Info `json:"added,omitempty"`
	Updated []Info `json:"updated,omitempty"` // its SKILL.md was edited, or another skill has won its name
	Removed []Info `json:"removed,omitempty"` // as they were
}

// Empty reports whether nothing changed.
func (c Change) Empty() bool { return len(c.Added)+len(c.Updated)+len(c.Removed) == 0 }

// Reload resolves the roots again and reads the files that changed, for the
// registry and all its views. It returns what that changed in this view, and
// every running [Registry.Watch] hears of it too. Readers carry on meanwhile.
//
// An outage is not a deletion. Only "does not exist" and "permission denied"
// remove a skill, and they do so at once. After any other failure a root keeps what it
// had, the other roots are applied, and Reload returns their change with
// [ErrUnavailable]. If ctx ends, the roots that were not done stay as they were.
// A skill or manifest that looks half-written keeps its last good state for a second.
func (r *Registry) Reload(ctx context.Context) (Change, error) {
	own := r.levels[0]
	if own.frozen != nil {
		return Change{}, nil
	}
	before := r.view()
	err := own.Reload(ctx)
	after := slices.Clone(before) // what happened to the levels below is not this call's doing
	after[0] = own.now()
	change := changeBetween(before, after)
	if err != nil {
		return change, fmt.Errorf("skills: %w", err)
	}
	return change, nil
}

func changeBetween(before, after catalog.View) (c Change) {
	for _, p := range catalog.Diff(before, after) {
		switch {
		case p.Old.Entry == nil:
			c.Added = append(c.Added, infoOf(p.New.Entry, p.New.ID))
		case p.New.Entry == nil:
			c.Removed = append(c.Removed, infoOf(p.Old.Entry, p.Old.ID))
		default:
			c.Updated = append(c.Updated, infoOf(p.New.Entry, p.New.ID))
		}
	}
	return c
}

// Watch keeps the registry up to date until ctx ends, and then returns nil,
// leaving no goroutine or descriptor but for a call that a source has yet to
// return from. It starts with whatever changed since the last load. Where it has
// no events to go by it polls, and says so in a diagnostic. After an outage it tries
// again soon, backing off.
//
// notify, if not nil, is called on the caller's goroutine with each change to
// this view. It may be slow and may call the registry: reloads go on, and the
// changes of that time arrive as one. Any number of Watch calls, on the registry
// and its views, share one set of watches.
func (r *Registry) Watch(ctx context.Context, notify func(Change)) error {
	seen := r.view()
	ctx, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel()
	if own := r.levels[0]; own.frozen == nil {
		wg.Go(func() { own.watch(ctx, r.settings) })
	}
	if notify == nil {
		<-ctx.Done()
		return nil
	}
	for r.awaitReload(ctx, seen) {
		now := r.view()
		if c := changeBetween(seen, now); !c.Empty() {
			notify(c)
		}
		seen = now
	}
	return nil
}

// awaitReload waits until some level has moved on from what was seen. It reports false once ctx has ended.
func (r *Registry) awaitReload(ctx context.Context, seen catalog.View) bool {
	receive := func(c <-chan struct{}) reflect.SelectCase {
		return reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(c)}
	}
	cases := []reflect.SelectCase{receive(ctx.Done())}
	for i, l := range r.levels {
		if l.frozen == nil {
			cases = append(cases, receive(seen[i].Replaced()))
		}
	}
	reflect.Select(cases)
	return ctx.Err() == nil
}

// watch does the watching for every Watch of t, once no other is doing it.
func (t *tier) watch(ctx context.Context, s *settings) {
	if t.watching.Acquire(ctx) != nil {
		return
	}
	defer t.watching.Release()
	defer t.polling.Store(nil)
	watcher := notify.Watcher{
		Catalog:  t.Catalog,
		Interval: s.PollInterval,
		Polling: func(reason string) {
			d := diagnosticOf(diag.Polling.At(0, reason))
			t.polling.Store(&d)
			t.log.write(ctx, d)
		},
	}
	watcher.Run(ctx)
}
