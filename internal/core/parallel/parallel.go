// Package parallel spreads a loop or a sort over goroutines, and lets a context end a wait.
package parallel

import (
	"sync"
	"sync/atomic"
)

// For calls do(i) for each i below n on at most workers goroutines, the
// caller's among them, and returns when all are done.
func For(n, workers int, do func(i int)) {
	if n == 0 {
		return
	}
	// Batches keep workers off each other's cache lines, and are small enough
	// that slow items still overlap.
	batch := min(max(n/(16*workers), 1), 32)
	var next atomic.Int64
	work := func() {
		for {
			start := int(next.Add(int64(batch))) - batch
			if start >= n {
				return
			}
			for i := start; i < min(start+batch, n); i++ {
				do(i)
			}
		}
	}
	var wg sync.WaitGroup
	for range min(workers, n) - 1 {
		wg.Go(work)
	}
	work()
	wg.Wait()
}
