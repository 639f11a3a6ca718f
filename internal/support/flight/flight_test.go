package flight_test

import (
	"errors"
	"net"
	"net/http"
	"os"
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
			load := func() ([]byte, error) {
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
