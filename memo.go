package skills

import (
	"sync"
	"sync/atomic"

	"github.com/skills/skills/internal/core/catalog"
)

// A memo holds what a registry has worked out from its whole list, for as long as
// the list's stamp stays the same. It has no pointer to a snapshot, so an idle
// tenant keeps no old catalog alive.
type memo struct {
	stamp    catalog.Stamp
	index    lazy[writtenIndex]
	version  lazy[string]
	forModel lazy[int] // how many skills are not manual-only
}

// Stamp returns a number that changes whenever [Registry.List] or a listed
// SKILL.md does, as far as reloads have seen. It is a key for caching what is
// made from the list, and means nothing outside this process: see [Registry.Version].
// It costs next to nothing, beyond asking a filter about each skill.
func (r *Registry) Stamp() uint64 {
	if r.settings.remote { // its prompts differ
		return ^uint64(r.stamp())
	}
	return uint64(r.stamp())
}

func (r *Registry) stamp() (stamp catalog.Stamp) {
	for _, l := range r.levels {
		stamp = stamp.Add(l.now())
	}
	return stamp
}

// memoFor returns the memo of a stamp, which may be an empty one. A snapshot that
// is still up to date shares that of its registry, so one for each request is cheap.
func (r *Registry) memoFor(stamp catalog.Stamp) *memo {
	if m := r.memo.Load(); m != nil && m.stamp == stamp {
		return m
	}
	m := &memo{stamp: stamp}
	if r.live != nil && r.live.stamp() == stamp {
		m = r.live.memoFor(stamp)
	}
	r.memo.Store(m)
	return m
}

// A lazy is a value that is made once, by whoever needs it first.
type lazy[T any] struct {
	atomic.Pointer[T]
	making sync.Mutex
}

func (l *lazy[T]) get(compute func() T) *T {
	l.making.Lock()
	defer l.making.Unlock()
	if l.Load() == nil {
		value := compute()
		l.Store(&value)
	}
	return l.Load()
}
