package eval

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"github.com/skills/skills/internal/core/parallel"
)

// A tally counts runs as they end.
type tally struct {
	total    int
	progress func(done, total int)

	mu           sync.Mutex
	done, failed int
	first        error
}

// spread does n pieces of work in parallel, each of which adds its runs to t. It
// goes on past a failed run, unless the first few all fail.
func (t *tally) spread(ctx context.Context, n, workers int, work func(i int)) {
	parallel.For(n, workers, func(i int) {
		if ctx.Err() == nil && !t.hopeless() {
			work(i)
		}
	})
}

func (t *tally) add(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.done++
	if err != nil {
		t.first = cmp.Or(t.first, err)
		t.failed++
	}
	if t.progress != nil {
		t.progress(t.done, t.total)
	}
}

// hopeless reports whether the first few runs have all failed.
func (t *tally) hopeless() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.failed >= 5 && t.failed == t.done
}

// err says, once the runs are over, why some did not finish.
func (t *tally) err(ctx context.Context) error {
	finished := t.done - t.failed
	if finished == t.total {
		return nil
	}
	return fmt.Errorf("eval: %d of %d runs finished: %w", finished, t.total, cmp.Or(ctx.Err(), t.first))
}
