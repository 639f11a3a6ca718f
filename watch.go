package skills

import (
	"context"
	"fmt"
	"sync"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/notify"
	"github.com/skills/skills/internal/core/volume"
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
// every running [Registry.Watch] hears of it too. Readers carry on meanwhile. It
// fails only if ctx ends, and then changes nothing.
//
// A skill, folder or manifest that has just become unreadable or looks
// half-written keeps its last good state for a second. A deletion shows at once.
func (r *Registry) Reload(ctx context.Context) (Change, error) {
	before, after, err := r.reload(ctx, false)
	if err != nil {
		return Change{}, fmt.Errorf("skills: %w", err)
	}
	return r.change(before, after), nil
}

func (s *shared) reload(ctx context.Context, whole bool) (before, after *catalog.Snapshot, err error) {
	select {
	case s.reloading <- struct{}{}:
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	before = s.snapshot.Load()
	after, err = catalog.Load(ctx, &s.config, before, whole)
	changed := err == nil && after != before
	if changed {
		s.snapshot.Store(after)
		next := make(chan struct{})
		close(*s.published.Swap(&next))
	}
	<-s.reloading
	if changed {
		s.log(ctx, before, after)
	}
	return before, after, err
}

func (r *Registry) change(before, after *catalog.Snapshot) (c Change) {
	for _, p := range catalog.Diff(before, after) {
		was, is := p.Old != nil && r.shows(before, p.Old), p.New != nil && r.shows(after, p.New)
		switch {
		case was && is:
			c.Updated = append(c.Updated, infoOf(p.New, p.New.Name))
		case is:
			c.Added = append(c.Added, infoOf(p.New, p.New.Name))
		case was:
			c.Removed = append(c.Removed, infoOf(p.Old, p.Old.Name))
		}
	}
	return c
}

// Watch keeps the registry up to date until ctx ends, and then returns nil,
// leaving no goroutine or descriptor. It starts with whatever changed since the
// last load. Where file events cannot work it polls, and says so in a diagnostic.
//
// notify, if not nil, is called on the caller's goroutine with each change to
// this view. It may be slow and may call the registry: reloads go on, and the
// changes of that time arrive as one. Any number of Watch calls, on the registry
// and its views, share one set of watches.
func (r *Registry) Watch(ctx context.Context, notify func(Change)) error {
	seen := r.snapshot.Load()
	ctx, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel()
	wg.Go(func() { r.lead(ctx) })
	for ctx.Err() == nil {
		published := *r.published.Load()
		snap := r.snapshot.Load()
		if notify != nil {
			if c := r.change(seen, snap); !c.Empty() {
				notify(c)
			}
		}
		seen = snap
		select {
		case <-published:
		case <-ctx.Done():
		}
	}
	return nil
}

// lead does the watching for every Watch, once no other is doing it.
func (s *shared) lead(ctx context.Context) {
	select {
	case s.leading <- struct{}{}:
	case <-ctx.Done():
		return
	}
	defer func() {
		s.polling.Store(nil)
		<-s.leading
	}()
	loop := notify.Loop{
		Interval: s.opts.PollInterval,
		Reload: func(ctx context.Context) (*catalog.Snapshot, error) {
			_, after, err := s.reload(ctx, true)
			return after, err
		},
		Polling: func(reason string) {
			d := diagnosticOf(volume.Disk, "", "", diag.Polling.At(0, reason))
			s.polling.Store(&d)
			s.logOne(ctx, d)
		},
	}
	loop.Run(ctx, s.snapshot.Load())
}
