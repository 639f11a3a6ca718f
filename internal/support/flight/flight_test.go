package flight_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skills/skills/internal/support/flight"
	. "github.com/skills/skills/internal/testkit"
)

func TestBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := flight.NewBudget(4 << 20)
		release := Must(budget.Take(t.Context(), 9<<20)) // more than there is, so it goes alone
		if _, err := budget.Take(t.Context(), 1<<20); !errors.Is(err, flight.ErrBusy) {
			t.Errorf("a second large message got %v", err)
		}
		Must(budget.Take(t.Context(), 1<<10))
		time.AfterFunc(time.Second, release)
		Must(budget.Take(t.Context(), 1<<20))
	})
}

func TestSharedCountsEqualBytesOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shared := flight.NewShared(4 << 20)
		loads := 0
		use := func(digest string, meanwhile func()) error {
			load := func(context.Context) ([]byte, error) {
				loads++
				return nil, nil
			}
			return shared.Use(t.Context(), digest, 3<<20, load, func([]byte) { meanwhile() })
		}
		OK(t, use("a", func() {
			OK(t, use("a", func() {}))
			if err := use("b", func() {}); !errors.Is(err, flight.ErrBusy) {
				t.Errorf("other bytes got %v", err)
			}
		}))
		Equal(t, loads, 1)
		OK(t, use("b", func() {}))
	})
}

func TestSharedEndsOnlyTheWaitWhoseContextEnded(t *testing.T) {
	const loading = 2 * time.Second
	type outcome struct {
		Sent  string
		Ended bool
		After time.Duration
	}
	for name, c := range map[string]struct {
		full     bool // other bytes have all the room for the first two seconds
		patience [2]time.Duration
		want     [2]outcome
	}{
		"a waiter leaves": {
			patience: [2]time.Duration{time.Hour, time.Second},
			want:     [2]outcome{{Sent: "kite", After: loading}, {Ended: true, After: time.Second}},
		},
		"the loader leaves": {
			patience: [2]time.Duration{time.Second, time.Hour},
			want:     [2]outcome{{Ended: true, After: time.Second}, {Sent: "kite", After: time.Second + loading}},
		},
		"the first leaves before there is room": {
			full:     true,
			patience: [2]time.Duration{time.Second, time.Hour},
			want:     [2]outcome{{Ended: true, After: time.Second}, {Sent: "kite", After: 2 * loading}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				shared := flight.NewShared(4 << 20)
				load := func(ctx context.Context) ([]byte, error) {
					select {
					case <-time.After(loading):
						return []byte("kite"), nil
					case <-ctx.Done():
						return nil, ctx.Err()
					}
				}
				var wg sync.WaitGroup
				if c.full {
					wg.Go(func() { OK(t, shared.Use(t.Context(), "other", 3<<20, load, func([]byte) {})) })
				}
				start := time.Now()
				var got [2]outcome
				for i, patience := range c.patience {
					synctest.Wait() // so that they come in order
					wg.Go(func() {
						ctx, cancel := context.WithTimeout(t.Context(), patience)
						defer cancel()
						err := shared.Use(ctx, "a", 3<<20, load, func(data []byte) { got[i].Sent = string(data) })
						got[i].Ended = errors.Is(err, context.DeadlineExceeded)
						got[i].After = time.Since(start)
					})
				}
				wg.Wait()
				Equal(t, got, c.want)
			})
		})
	}
}

type pipeWriter struct {
	net.Conn
	header http.Header
}

func (w pipeWriter) Header() http.Header { return w.header }
func (w pipeWriter) WriteHeader(int)     {}

func TestDropStalled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		go func() { // slow, and then stalled
			for range 3 {
				time.Sleep(20 * time.Second)
				Must(far.Read(make([]byte, 64<<10)))
			}
		}()
		n, err := flight.DropStalled(pipeWriter{Conn: near}).Write(make([]byte, 1<<20))
		Equal(t, n, 3*64<<10)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}
