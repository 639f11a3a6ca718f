package publish

import (
	"slices"
	"sync"
	"time"

	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/core/parallel"
)

// A replaced edition lingers, for a client that has only just seen its digest.
const (
	linger       = time.Minute
	maxLingering = 16
)

// A history is what is known of one skill. It has two locks, so that what is in
// memory can be served while a slow source is being read.
type history[T any] struct {
	turn    parallel.Lock // held by the request that reads the skill, and guards the next two
	warned  string        // the trouble that was last logged
	changes string        // likewise, the bundle's notes

	mu       sync.Mutex // never held while a file is read
	memory   *memory
	editions []dated[T] // the newest last
	last     finding
	retired  bool // the registry no longer lists the skill
}

type dated[T any] struct {
	*Edition[T]
	replaced time.Time // zero for the newest
}

func (d dated[T]) expired() bool { return !d.replaced.IsZero() && time.Since(d.replaced) > linger }

// A finding is what the last check that came to an answer found.
type finding struct {
	started time.Time
	mark    Mark
	// asListed says that the skill's header was as its slot has it, so the filters judge that very header.
	asListed bool
	err      error // why the skill is not served
	// recipe makes the newest edition again without a scan, if that is too large to keep.
	recipe *bundle.Bundle
}

func newHistory[T any](m *memory) *history[T] {
	return &history[T]{turn: parallel.NewLock(), memory: m}
}

// Editions returns those that a slot has, newest first, and when its files were last checked.
func (h *history[T]) Editions() (editions []*Edition[T], checked time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, d := range slices.Backward(h.editions) {
		if !d.expired() {
			editions = append(editions, d.Edition)
		}
	}
	return editions, h.last.started
}

// latest returns the newest edition, which is nil if there is none, and the last finding.
func (h *history[T]) latest() (*Edition[T], finding) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.editions) == 0 {
		return nil, h.last
	}
	return h.editions[len(h.editions)-1].Edition, h.last
}

func (h *history[T]) isTimeless() bool {
	_, last := h.latest()
	return last.mark.timeless
}

// record makes e the newest edition, and returns it as it is kept: without its
// data, if there is no room for that. A nil e takes all editions away.
func (h *history[T]) record(e *Edition[T], found finding) *Edition[T] {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.retired && e == nil {
		return nil
	}
	if h.retired {
		return e.withoutData()
	}
	h.last = found
	if e == nil {
		h.drop(len(h.editions))
		return nil
	}
	for len(h.editions) > 1 && (len(h.editions) > maxLingering || h.editions[0].expired()) {
		h.drop(1)
	}
	kept := h.add(e)
	if kept.HasData() {
		h.last.recipe = nil
	}
	return kept
}

// add appends e, unless it equals the newest edition, and returns the one that is kept.
func (h *history[T]) add(e *Edition[T]) *Edition[T] {
	if n := len(h.editions); n > 0 {
		newest := &h.editions[n-1]
		if newest.equals(e) {
			return newest.Edition
		}
		newest.replaced = time.Now()
	}
	if !h.memory.take(e.size()) {
		e = e.withoutData()
	}
	h.editions = append(h.editions, dated[T]{Edition: e})
	return e
}

// retire frees the editions, and keeps a check that is still running from adding one.
func (h *history[T]) retire() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.retired = true
	h.last = finding{}
	h.drop(len(h.editions))
}

// drop frees the oldest n editions.
func (h *history[T]) drop(n int) {
	for _, d := range h.editions[:n] {
		if d.HasData() {
			h.memory.free(d.size())
		}
	}
	h.editions = slices.Delete(h.editions, 0, n)
}
