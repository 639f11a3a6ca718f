// Package catalog takes roots to an immutable snapshot of the skills in them.
package catalog

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/roots"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

// A Root is a place to look, planned anew at each scan.
type Root struct {
	Volume       *volume.Volume
	Plan         func() *roots.Plan
	Scope, Label string
	Fixed        bool   // its files never change
	Named        string // the folder that the user named, which must be readable if it exists
}

// A Config is what stays the same from scan to scan.
type Config struct {
	Roots          []Root
	FileBytes      int64
	Depth, Entries int
	// Unmet, if not nil, hides a skill by saying what it lacks.
	Unmet func(header.Requirements) string
}

// A Scan is what one root gave.
type Scan struct {
	Root
	Sources []*Source
	Absent  []string
	Entries []*Entry
	walk.Trail
	Err error // the named folder cannot be read

	heldUntil time.Time
	byVia     func() map[string]*Entry
}

// Load scans the roots. It reads only what changed since last, which may be nil,
// and returns last itself if stamps show that nothing did. whole asks for checksums of whole files.
func Load(ctx context.Context, c *Config, last *Snapshot, whole bool) (*Snapshot, error) {
	now := time.Now()
	plans := make([]*roots.Plan, len(c.Roots))
	var allowed []string
	for i, root := range c.Roots {
		plans[i] = root.Plan()
		for _, src := range plans[i].Sources {
			if root.Volume == volume.Disk && src.Allows(src.Dir, nil) {
				allowed = append(allowed, src.Dir)
			}
		}
	}
	scans := make([]*Scan, len(c.Roots))
	for i := range c.Roots {
		var old *Scan
		if last != nil {
			old = last.Scans[i]
		}
		scans[i] = c.scan(ctx, i, plans[i], allowed, old, loader{Config: c, now: now, whole: whole}).settle(old, now)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if last != nil && slices.Equal(scans, last.Scans) {
		return last, nil
	}
	return newSnapshot(c, scans, allowed), nil
}

func (c *Config) scan(ctx context.Context, rank int, plan *roots.Plan, allowed []string, old *Scan, l loader) *Scan {
	root := c.Roots[rank]
	s := &Scan{Root: root, Absent: plan.Absent, Err: plan.Err}
	known := map[Source]*Source{}
	if old != nil {
		l.previous = old.byVia()
		for _, src := range old.Sources {
			known[*src] = src
		}
	}
	w := walk.Walker[*Entry]{
		Volume: root.Volume, Roots: allowed, Depth: c.Depth, Entries: c.Entries, Trail: plan.Trail,
		Load: l.load,
		Fail: func(at walk.Place, why diag.Note) *Entry { return skipped(l.src, at, why) },
	}
	for _, planned := range plan.Sources {
		src := Source{planned, root.Volume, root.Scope, root.Label, rank}
		if l.src = known[src]; l.src == nil {
			l.src = &src
		}
		s.Sources = append(s.Sources, l.src)
		if found := w.Walk(ctx, planned); s.Entries == nil {
			s.Entries = found
		} else {
			s.Entries = append(s.Entries, found...)
		}
	}
	s.Trail = w.Trail
	for _, n := range s.Notes {
		if n.Kind == diag.Unreadable && root.Named != "" && len(s.Sources) == 1 && n.Path == s.Sources[0].Dir {
			s.Err = errors.New(n.Detail)
		}
	}
	s.byVia = sync.OnceValue(func() map[string]*Entry {
		m := make(map[string]*Entry, len(s.Entries))
		for _, e := range s.Entries {
			m[e.Via()] = e
		}
		return m
	})
	return s
}

// settle returns old in place of s if they are equal, or for a moment if a
// folder or manifest has just become unreadable.
func (s *Scan) settle(old *Scan, now time.Time) *Scan {
	if old == nil {
		return s
	}
	i := slices.IndexFunc(s.Notes, func(n diag.Note) bool {
		return (n.Kind == diag.Unreadable || n.Kind == diag.BadManifest) &&
			!slices.ContainsFunc(old.Notes, func(o diag.Note) bool { return o.Kind == n.Kind && o.Path == n.Path })
	})
	switch {
	case i >= 0 && old.heldUntil.IsZero():
		held := *old
		held.heldUntil, held.Notes = now.Add(Grace), append(slices.Clip(old.Notes), diag.Held.In(s.Notes[i].Path, ""))
		return &held
	case i >= 0 && now.Before(old.heldUntil):
		return old
	case slices.Equal(s.Entries, old.Entries) && slices.Equal(s.Sources, old.Sources) && slices.Equal(s.Notes, old.Notes) &&
		slices.Equal(s.Paths, old.Paths) && slices.Equal(s.Folders, old.Folders) && slices.Equal(s.Absent, old.Absent):
		return old
	}
	return s
}
