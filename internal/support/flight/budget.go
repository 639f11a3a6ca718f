// Package flight bounds the bytes that a server holds for its clients.
package flight

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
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

type holding struct {
	users int // guarded by Shared.mu

	once    sync.Once
	data    []byte
	release func()
	err     error
}

// NewShared is [NewBudget] for a Shared.
func NewShared(large int) *Shared {
	return &Shared{budget: NewBudget(large), held: map[string]*holding{}}
}

// Use calls send with the bytes that have the given digest and size. It calls load
// for them once there is room, unless they are in flight already.
func (s *Shared) Use(ctx context.Context, digest string, size int, load func() ([]byte, error), send func([]byte)) error {
	h := s.join(digest)
	defer s.leave(digest, h)
	h.once.Do(func() {
		// Other clients may be waiting for this, so it outlasts the one who came first.
		h.release, h.err = s.budget.Take(context.WithoutCancel(ctx), size)
		if h.err == nil {
			h.data, h.err = load()
		}
	})
	if h.err != nil {
		return h.err
	}
	send(h.data)
	return nil
}

func (s *Shared) join(digest string) *holding {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.held[digest]
	if h == nil {
		h = &holding{}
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
