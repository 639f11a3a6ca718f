// Package catalog takes roots to the skills in them, and keeps those up to date.
//
// A [Layer] is what one root gave at one moment. A [Snapshot] is a layer for each
// of a catalog's roots, with their clashes settled. A [View] is one or more
// snapshots, each with a filter, and answers every question. All three are
// immutable: a reload makes the next snapshot from the last (delta.go) and swaps a pointer,
// so readers take no lock, and any number of views share one layer.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/parallel"
)

// A Config is what stays the same from scan to scan.
type Config struct {
	FileBytes      int64
	Depth, Entries int
	// Unmet, if not nil, hides a skill by saying what it lacks.
	Unmet func(header.Requirements) string
	// Published, if not nil, is told of each new snapshot. before is nil for a catalog's first.
	Published func(ctx context.Context, before, after *Snapshot)
}

// A Catalog is some roots, and the latest snapshot of them.
type Catalog struct {
	Groups []*Group

	config     *Config
	current    atomic.Pointer[Snapshot]
	publishing sync.Mutex
}

// A Group is the roots that share a storage. They are scanned together, since
// links may lead from one to another. Groups never wait for each other, so one
// that stalls delays no other.
type Group struct {
	Storage Storage

	roots    []*Root
	scanning parallel.Lock
}

// Layers returns the group's part of a snapshot.
func (g *Group) Layers(s *Snapshot) []*Layer {
	layers := make([]*Layer, len(g.roots))
	for i, root := range g.roots {
		layers[i] = s.Layers[root.Rank]
	}
	return layers
}

// Load scans the roots for the first time. It fails only if ctx ends: see [Layer.Err].
func Load(ctx context.Context, config *Config, roots []Root) (*Catalog, error) {
	c := &Catalog{config: config, Groups: group(config, roots)}
	layers := make([]*Layer, len(roots))
	parallel.For(len(c.Groups), len(c.Groups), func(i int) {
		g := c.Groups[i]
		scanned, _ := g.scan(ctx, make([]*Layer, len(g.roots)), nil) // ctx is asked below
		for _, l := range scanned {
			layers[l.Root.Rank] = l
		}
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c.current.Store(newSnapshot(layers, nil))
	return c, nil
}

func group(config *Config, roots []Root) (groups []*Group) {
	byStorage := map[Storage]*Group{}
	for rank, root := range roots {
		root.Rank = rank
		root.config = config
		g := byStorage[root.Storage]
		if g == nil {
			g = &Group{Storage: root.Storage, scanning: parallel.NewLock()}
			byStorage[root.Storage] = g
			groups = append(groups, g)
		}
		g.roots = append(g.roots, &root)
	}
	return groups
}

// A Hint is what a watcher knows of a change. The zero Hint is nothing.
type Hint struct {
	Complete bool     // all that changed is in Folders
	Folders  []string // each a skill's folder, or a name in a folder that was listed
}

// scan returns the layers that follow last, which has a nil for a root that is new. hint is nil unless a watcher asks.
func (g *Group) scan(ctx context.Context, last []*Layer, hint *Hint) ([]*Layer, error) {
	watched := hint != nil
	return parallel.Await(ctx, func() ([]*Layer, error) {
		if watched && hint.Complete {
			if layers := revise(ctx, last, hint.Folders); layers != nil {
				return layers, ctx.Err()
			}
		}
		now := time.Now()
		scans := make([]*scan, len(g.roots))
		for i, root := range g.roots {
			scans[i] = newScan(root, last[i], now, watched)
		}
		g.Storage.scan(ctx, scans)
		layers := make([]*Layer, len(scans))
		for i, s := range scans {
			layers[i] = s.finish()
		}
		return layers, ctx.Err()
	})
}

// Snapshot returns the catalog as it is now.
func (c *Catalog) Snapshot() *Snapshot { return c.current.Load() }

// Reload scans every group again, and publishes each as soon as it is done. The
// error tells of the roots that are unavailable, and of the end of ctx.
func (c *Catalog) Reload(ctx context.Context) error {
	errs := make([]error, len(c.Groups))
	parallel.For(len(c.Groups), len(c.Groups), func(i int) {
		errs[i] = c.reload(ctx, c.Groups[i], nil)
	})
	return errors.Join(errs...)
}

// Refresh is Reload for one group, on behalf of a watcher. It reads no more than a
// complete hint calls for, and checksums whole files, to tell a later edit from a touch.
// If the storage has not answered within
// patience, that counts as an outage, and the error is also context.DeadlineExceeded.
func (c *Catalog) Refresh(ctx context.Context, g *Group, hint Hint, patience time.Duration) error {
	attempt, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := c.reload(attempt, g, &hint)
	outOfPatience := attempt.Err() != nil && ctx.Err() == nil
	if err == nil || !outOfPatience {
		return err
	}
	silence := fmt.Errorf("no answer within %v", patience)
	before, after := c.replace(g, func(last []*Layer) (next []*Layer) {
		for _, l := range last {
			s := newScan(l.Root, l, time.Now(), false)
			s.failed("", silence)
			next = append(next, s.finish())
		}
		return next
	})
	c.announce(ctx, before, after)
	return errors.Join(diag.ErrUnavailable, err)
}

func (c *Catalog) reload(ctx context.Context, g *Group, hint *Hint) error {
	if err := g.scanning.Acquire(ctx); err != nil {
		return err
	}
	unlock := sync.OnceFunc(g.scanning.Release)
	defer unlock()
	layers, err := g.scan(ctx, g.Layers(c.Snapshot()), hint)
	if err != nil {
		return err
	}
	before, after := c.replace(g, func([]*Layer) []*Layer { return layers })
	unlock() // whoever is told may reload
	c.announce(ctx, before, after)

	var outages []error
	for _, l := range layers {
		outages = append(outages, l.Outage())
	}
	return errors.Join(outages...)
}

// replace swaps in a snapshot with the next layers of g, unless it would be the same.
func (c *Catalog) replace(g *Group, next func(last []*Layer) []*Layer) (before, after *Snapshot) {
	c.publishing.Lock()
	defer c.publishing.Unlock()
	before = c.Snapshot()
	layers := slices.Clone(before.Layers)
	for _, l := range next(g.Layers(before)) {
		layers[l.Root.Rank] = l
	}
	if slices.Equal(layers, before.Layers) {
		return before, before
	}
	after = newSnapshot(layers, before)
	c.current.Store(after)
	close(before.replaced)
	return before, after
}

func (c *Catalog) announce(ctx context.Context, before, after *Snapshot) {
	if before != after && c.config.Published != nil {
		c.config.Published(ctx, before, after)
	}
}
