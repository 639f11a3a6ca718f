package notify

import (
	"context"
	"time"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/source"
)

// waiter takes its hints from a source.
//
// Wait may fail, or keep returning when nothing has changed. Either would make
// the loop spin, so each return that brings no new version adds to a rest before the next.
type waiter struct {
	source   source.Waiter
	version  string
	returned bool // the last Wait did, before its timeout
	rest     time.Duration
}

const firstRest, longestRest = time.Millisecond, 2 * time.Second

func (w *waiter) complete() bool     { return true }
func (w *waiter) take() catalog.Hint { return catalog.Hint{} }
func (w *waiter) close()             {}

func (w *waiter) follow(_ context.Context, layers []*catalog.Layer, _ bool) bool {
	version := layers[0].Version()
	if fruitless := w.returned && version == w.version; fruitless {
		w.rest = min(max(2*w.rest, firstRest), longestRest)
	} else {
		w.rest = 0
	}
	w.version = version
	return false
}

func (w *waiter) wait(ctx context.Context, timeout, _ time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_ = parallel.Sleep(ctx, w.rest) // the loop asks ctx
	src := w.source
	version := w.version
	// A failure is a hint too: the reload finds out whether the source is down.
	_, _ = parallel.Await(ctx, func() (struct{}, error) { return struct{}{}, src.Wait(ctx, version) })
	w.returned = ctx.Err() == nil
	return w.returned
}
