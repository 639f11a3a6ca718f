// Package publish keeps the portable form of a registry's skills, with their
// digests, for the servers.
//
// A digest must match the bytes served for it whatever is edited meanwhile, so an
// edition of a skill holds both. It is made again only when a file's stamp changes.
package publish

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/core/catalog"
)

const (
	// memory bounds the bytes that are kept. Past it they are read again when asked for.
	memory = 256 << 20
	// Editions of over large bytes may take only part of that, or a few of them would fill it.
	large, largeMemory = 1 << 20, 48 << 20
	// A replaced edition lingers, for a client that has only just seen its digest.
	linger, maxLingering = time.Minute, 16
	// maxBuilds is how many skills may be read into memory at once.
	maxBuilds = 4
)

// A Catalog publishes the skills of a registry. T is what a protocol derives from each.
type Catalog[T any] struct {
	Registry   *skills.Registry
	Logger     *slog.Logger // may be nil
	ManualOnly bool         // publish those too
	Shorten    bool         // as bundle.Options has it
	// Derive returns a skill's description in the protocol, and the bytes that it serves.
	Derive func(*bundle.Bundle) (T, []Blob, error)

	listing atomic.Pointer[Listing[T]]
	renew   sync.Mutex

	accounts  sync.Mutex
	kept      int64
	keptLarge int64

	setup  sync.Once
	builds chan struct{}
}

// A Blob is bytes that are served, with their digest.
type Blob struct {
	Path   string
	Digest string
	Size   int
	Data   []byte // nil if memory is short: see Catalog.Whole
}

// NewBlob returns the blob of data.
func NewBlob(path string, data []byte) Blob {
	return Blob{path, Digest(data), len(data), append([]byte{}, data...)}
}

// Digest returns the digest of data as both protocols write it.
func Digest(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// An Edition is one state of a skill. It never changes.
type Edition[T any] struct {
	Value T
	Blobs []Blob

	size  int64 // of the bytes that it keeps
	ended time.Time
}

func (e *Edition[T]) hasData() bool { return e.size > 0 }

// A Slot is a skill's place in the catalog, under its published name.
type Slot[T any] struct {
	Name string
	Info skills.Info

	*history[T]
}

type history[T any] struct {
	mu       sync.Mutex
	editions []*Edition[T] // the newest last
	stamp    uint64        // of the newest, or 0 if it must be checked
	checked  time.Time
	failing  time.Time // since when
	failure  string    // as last logged
	// recipe makes the newest edition again without a scan, if that is too large to keep.
	recipe  *bundle.Bundle
	refused error    // why the files of that stamp cannot be served, if only an edit can mend it
	notes   []string // likewise
}

// A Listing is the slots of one version of the registry, by name.
type Listing[T any] struct {
	Version string
	Slots   []Slot[T]
}

// After returns the slots whose names follow name.
func (l *Listing[T]) After(name string) []Slot[T] {
	i, found := l.search(name)
	if found {
		i++
	}
	return l.Slots[i:]
}

func (l *Listing[T]) search(name string) (int, bool) {
	return slices.BinarySearchFunc(l.Slots, name, func(s Slot[T], name string) int { return strings.Compare(s.Name, name) })
}

// List returns the skills that the registry has now.
func (c *Catalog[T]) List() *Listing[T] {
	if l := c.listing.Load(); l != nil && l.Version == c.Registry.Version() {
		return l
	}
	c.renew.Lock()
	defer c.renew.Unlock()
	old, next := c.listing.Load(), &Listing[T]{Version: c.Registry.Version()}
	if old == nil {
		old = &Listing[T]{}
	} else if old.Version == next.Version {
		return old
	}
	infos := c.Registry.List()
	names := bundle.Names(infos)
	stays := make([]bool, len(old.Slots))
	for _, info := range infos {
		slot := Slot[T]{names[info.ID], info, &history[T]{}}
		if i, ok := old.search(slot.Name); ok && old.Slots[i].Info.ID == info.ID {
			slot.history, stays[i] = old.Slots[i].history, true
		}
		next.Slots = append(next.Slots, slot)
	}
	for i, slot := range old.Slots {
		if !stays[i] {
			slot.mu.Lock()
			c.drop(slot, len(slot.editions))
			slot.mu.Unlock()
		}
	}
	slices.SortFunc(next.Slots, func(a, b Slot[T]) int { return strings.Compare(a.Name, b.Name) })
	c.listing.Store(next)
	return next
}

// Find returns the slot of a published name, if the view offers that skill now.
func (c *Catalog[T]) Find(name string) (Slot[T], bool) {
	l := c.listing.Load()
	for tries := 0; tries < 2; tries, l = tries+1, nil {
		if l == nil { // asking a filtered view for its version costs a pass over all its skills
			l = c.List()
		}
		if i, ok := l.search(name); ok {
			if info, err := c.Registry.Lookup(l.Slots[i].Info.ID); err == nil && info.ID == l.Slots[i].Info.ID {
				return l.Slots[i], c.ManualOnly || !info.ManualOnly
			}
		}
	}
	return Slot[T]{}, false
}

func (c *Catalog[T]) drop(slot Slot[T], n int) {
	for _, e := range slot.editions[:n] {
		c.account(e.size, -1)
	}
	slot.editions = slices.Delete(slot.editions, 0, n)
	if len(slot.editions) == 0 {
		slot.recipe = nil
	}
}

// account counts an edition of size bytes in (sign 1) or out (-1). It reports false if there is no room.
func (c *Catalog[T]) account(size, sign int64) bool {
	c.accounts.Lock()
	defer c.accounts.Unlock()
	kept := c.kept + sign*size
	keptLarge := c.keptLarge
	if size > large {
		keptLarge += sign * size
	}
	if kept > memory || keptLarge > largeMemory {
		return false
	}
	c.kept = kept
	c.keptLarge = keptLarge
	return true
}

// Editions returns those that a slot has, newest first, and when its files were last checked.
func (s Slot[T]) Editions() (editions []*Edition[T], checked time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range slices.Backward(s.editions) {
		if e.ended.IsZero() || time.Since(e.ended) < linger {
			editions = append(editions, e)
		}
	}
	return editions, s.checked
}

// Current returns the edition of a skill as its files are now, or why it cannot be
// served. That is logged once, and takes no other skill with it.
func (c *Catalog[T]) Current(slot Slot[T]) (*Edition[T], error) { return c.current(slot, false) }

// Whole is Current with the data of every blob.
func (c *Catalog[T]) Whole(slot Slot[T]) (*Edition[T], error) { return c.current(slot, true) }

// IsWithdrawn reports whether an error of Current means that the skill was
// deleted, filtered out or made manual-only, and not that it cannot be read.
func IsWithdrawn(err error) bool {
	gone := errors.Is(err, skills.ErrNotFound) && !errors.Is(err, skills.ErrDamaged)
	return gone || errors.Is(err, skills.ErrManualOnly)
}

// newest returns the slot's last edition, or nil if it has none or whole asks for data that it lacks.
func (h *history[T]) newest(whole bool) *Edition[T] {
	if len(h.editions) == 0 {
		return nil
	}
	e := h.editions[len(h.editions)-1]
	if whole && !e.hasData() {
		return nil
	}
	return e
}

func (c *Catalog[T]) current(slot Slot[T], whole bool) (*Edition[T], error) {
	asked := time.Now()
	slot.mu.Lock()
	defer slot.mu.Unlock()
	if e := slot.newest(whole); e != nil && slot.checked.After(asked) { // while this call waited
		return e, nil
	}
	now := time.Now()
	for len(slot.editions) > maxLingering || len(slot.editions) > 1 && now.Sub(slot.editions[0].ended) > linger {
		c.drop(slot, 1)
	}
	e, passing, err := c.check(slot, whole, now)
	// With no edition to fall back on, give a save in progress a moment to finish.
	firstFailure := len(slot.editions) == 0 && slot.failing.IsZero()
	for pause := time.Millisecond; passing && firstFailure && pause < catalog.Grace/2; pause *= 2 {
		time.Sleep(pause)
		e, passing, err = c.check(slot, whole, now)
	}
	if err == nil {
		slot.checked = now
		slot.failing = time.Time{}
		slot.failure = ""
		return e, nil
	}
	if slot.failing.IsZero() {
		slot.failing = now
	}
	if last := slot.newest(true); last != nil && passing && now.Sub(slot.failing) < catalog.Grace {
		return last, nil // it may be in the middle of a save
	}
	c.drop(slot, len(slot.editions))
	switch {
	case slot.failure == err.Error() || c.Logger == nil:
	case errors.Is(err, skills.ErrManualOnly):
		c.Logger.Info("a skill is not served", "skill", slot.Info.ID, "cause", "it is manual-only, and those are not being published")
	default:
		c.Logger.Warn("a skill is not served", "skill", slot.Info.ID, "cause", err.Error())
	}
	slot.failure = err.Error()
	return nil, err
}

// check returns the newest edition, after making one if the files have changed.
// passing says that an error may be gone in a moment.
func (c *Catalog[T]) check(slot Slot[T], whole bool, now time.Time) (e *Edition[T], passing bool, err error) {
	open := c.Registry.Open
	if c.ManualOnly {
		open = c.Registry.OpenAsUser
	}
	s, err := open(slot.Info.ID)
	if err != nil {
		return nil, errors.Is(err, skills.ErrDamaged), err
	}
	stamp, settled := Stamp(s)
	if stamp == slot.stamp && slot.refused != nil {
		return nil, false, slot.refused
	}
	if e := slot.newest(whole); e != nil && stamp == slot.stamp {
		return e, false, nil
	}
	recipe := slot.recipe
	slot.recipe = nil
	if stamp != slot.stamp {
		recipe = nil
	}
	e, b, err := c.build(s, slot.Name, recipe)
	if err != nil && !isRefusal(err) {
		return nil, !errors.Is(err, fs.ErrPermission), err
	}
	slot.refused = err
	slot.stamp = 0
	if settled {
		slot.stamp = stamp
	}
	if err != nil {
		return nil, false, err
	}
	if c.Logger != nil && b.Notes != nil && !slices.Equal(b.Notes, slot.notes) {
		c.Logger.Info("a skill is served with changes", "skill", slot.Info.ID, "changes", strings.Join(b.Notes, "; "))
	}
	slot.notes = b.Notes
	e = c.retain(slot, e, now)
	// A bundle holds its SKILL.md, so it is worth keeping only where the other files are the bulk.
	worthKeeping := sizeOf(e.Blobs) > large && len(s.Body) < large/8
	if slot.newest(true) == nil && worthKeeping {
		slot.recipe = b
	}
	return e, false, nil
}

func sizeOf(blobs []Blob) (size int64) {
	for _, blob := range blobs {
		size += int64(blob.Size)
	}
	return size
}

// isRefusal reports whether err is about what a skill holds, so that reading it again would not help.
func isRefusal(err error) bool {
	return errors.Is(err, skills.ErrTooLarge) || errors.Is(err, bundle.ErrSecret)
}

// Stamp returns a number that changes with any file of s. settled is false if it may miss a change.
func Stamp(s *skills.Skill) (stamp uint64, settled bool) { return s.Stamp() }

// build reads s into a new edition, by way of b if it already has a bundle, and returns that too.
func (c *Catalog[T]) build(s *skills.Skill, name string, b *bundle.Bundle) (*Edition[T], *bundle.Bundle, error) {
	c.setup.Do(func() { c.builds = make(chan struct{}, maxBuilds) })
	c.builds <- struct{}{}
	defer func() { <-c.builds }()

	if b == nil {
		var err error
		// For Claude Code, the header says manual-only even where only Codex's sidecar did.
		b, err = bundle.New(s, bundle.Options{Name: name, Target: bundle.ClaudeCode, Shorten: c.Shorten})
		if err != nil {
			return nil, nil, err
		}
	}
	value, blobs, err := c.Derive(b)
	if err != nil {
		return nil, nil, err
	}
	return &Edition[T]{Value: value, Blobs: blobs}, b, nil
}

// retain makes e the slot's newest edition, unless it equals that, and returns one with all its data.
func (c *Catalog[T]) retain(slot Slot[T], e *Edition[T], now time.Time) *Edition[T] {
	var last *Edition[T]
	if n := len(slot.editions); n > 0 {
		last = slot.editions[n-1]
	}
	if last != nil && slices.EqualFunc(last.Blobs, e.Blobs, func(a, b Blob) bool { return a.Path == b.Path && a.Digest == b.Digest }) {
		if last.hasData() {
			return last
		}
		return e
	} else if last != nil {
		slot.editions[len(slot.editions)-1] = &Edition[T]{last.Value, last.Blobs, last.size, now}
	}
	kept := *e
	kept.size = sizeOf(e.Blobs)
	if !c.account(kept.size, 1) {
		kept.size, kept.Blobs = 0, slices.Clone(e.Blobs)
		for i := range kept.Blobs {
			kept.Blobs[i].Data = nil
		}
	}
	slot.editions = append(slot.editions, &kept)
	return e
}
