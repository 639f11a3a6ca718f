// Package flight bounds the bytes that a server holds for its clients.
package flight

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/skills/skills/internal/core/parallel"
)

// Patience is how long a request waits for room before it is told to retry.
const Patience = 5 * time.Second

// ErrBusy says that there was no room in time. Its text is for the client.
var ErrBusy = errors.New("the server is busy: retry in a moment")

// A Pool is a number of bytes, or of turns, that are lent in the order of asking.
type Pool struct {
	size int64
	free *semaphore.Weighted
}

// NewPool returns a pool of the given size.
func NewPool(size int) *Pool { return &Pool{int64(size), semaphore.NewWeighted(int64(size))} }

// Take borrows n until release is called, or fails with [ErrBusy]. A request for
// more than the pool has takes all of it, and so goes alone.
func (p *Pool) Take(ctx context.Context, n int) (release func(), err error) {
	weight := min(int64(n), p.size)
	if !p.free.TryAcquire(weight) {
		ctx, cancel := context.WithTimeout(ctx, Patience)
		defer cancel()
		if p.free.Acquire(ctx, weight) != nil {
			return nil, ErrBusy
		}
	}
	return func() { p.free.Release(weight) }, nil
}

// Messages of up to small bytes have a pool of their own, so that clients who
// stall on large files keep nobody from a listing or a SKILL.md.
const (
	small     = 512 << 10
	smallPool = 16 << 20
)

// A Budget is the room for messages in flight.
type Budget struct{ small, large *Pool }

// NewBudget returns a budget with that many bytes for large messages.
func NewBudget(large int) *Budget { return &Budget{NewPool(smallPool), NewPool(large)} }

// Take is [Pool.Take] for a message of n bytes.
func (b *Budget) Take(ctx context.Context, n int) (release func(), err error) {
	if n <= small {
		return b.small.Take(ctx, n)
	}
	return b.large.Take(ctx, n)
}

// Shared is a budget for responses that are sent as they are. However many
// clients are getting the same bytes, they are held and counted once.
type Shared struct {
	budget *Budget
	mu     sync.Mutex
	held   map[string]*holding
}

// A holding is the bytes of one digest. Its users take turns, and the first loads
// them under its own context. The others share the outcome, unless that context
// ended: then the next in turn loads them.
type holding struct {
	users int // guarded by Shared.mu

	turn    parallel.Lock // guards the rest
	data    []byte
	release func() // of the room, once data is loaded
	err     error
}

// A LoadFunc returns the bytes of a response. It must return when ctx ends.
type LoadFunc func(ctx context.Context) ([]byte, error)

// NewShared is [NewBudget] for a Shared.
func NewShared(large int) *Shared {
	return &Shared{budget: NewBudget(large), held: map[string]*holding{}}
}

// Use calls send with the bytes that have the given digest and size. It calls load
// for them once there is room, unless they are in flight already. If ctx ends
// first, it returns the context's error, and no other caller is failed by that.
func (s *Shared) Use(ctx context.Context, digest string, size int, load LoadFunc, send func([]byte)) error {
	h := s.join(digest)
	defer s.leave(digest, h)
	data, err := h.get(ctx, s.budget, size, load)
	if err != nil {
		return err
	}
	send(data)
	return nil
}

// get returns the bytes, and loads them if no user has yet.
func (h *holding) get(ctx context.Context, budget *Budget, size int, load LoadFunc) ([]byte, error) {
	if err := h.turn.Acquire(ctx); err != nil {
		return nil, err
	}
	defer h.turn.Release()
	if h.release != nil || h.err != nil {
		return h.data, h.err
	}
	err := h.fill(ctx, budget, size, load)
	if err != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	h.err = err
	return h.data, err
}

// fill takes room and loads the bytes into it.
func (h *holding) fill(ctx context.Context, budget *Budget, size int, load LoadFunc) error {
	release, err := budget.Take(ctx, size)
	if err != nil {
		return err
	}
	defer func() {
		if h.release == nil { // load failed, or panicked
			release()
		}
	}()
	data, err := load(ctx)
	if err != nil {
		return err
	}
	h.data = data
	h.release = release
	return nil
}

func (s *Shared) join(digest string) *holding {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.held[digest]
	if h == nil {
		h = &holding{turn: parallel.NewLock()}
		s.held[digest] = h
	}
	h.users++
	return h
}

func (s *Shared) leave(digest string, h *holding) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h.users--
	if h.users > 0 {
		return
	}
	delete(s.held, digest)
	if h.release != nil {
		h.release()
	}
}
