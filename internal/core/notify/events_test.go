package notify

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skills/skills/internal/core/parallel"
)

// Real writes pause now and then, which ends the wait too. Only on the simulated clock can they be steady.
func TestSteadyWritesDoNotDelayReloads(t *testing.T) {
	for name, test := range map[string]struct{ cost, want time.Duration }{
		"a quick reload": {time.Millisecond, 100 * time.Millisecond},
		"a slow reload":  {time.Second, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
				defer cancel()
				e := newEvents(nil)
				set := &Set{wake: e.wake}
				go func() {
					for ctx.Err() == nil {
						set.signal()
						_ = parallel.Sleep(ctx, 3*time.Millisecond) // the loop asks ctx
					}
				}()
				start := time.Now()
				hinted := e.wait(ctx, time.Hour, test.cost)
				if took := time.Since(start); !hinted || took != test.want {
					t.Errorf("waited %v, hinted %v; want %v, hinted", took, hinted, test.want)
				}
			})
		})
	}
}

func TestHintsDoNotPutOffTheWholeComparison(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPace(0)
		p.lastWhole = time.Now()
		time.Sleep(20 * time.Second)
		p.record(true, nil)
		if got := p.timeout(nil, true); got != 10*time.Second {
			t.Errorf("the next is in %v, want 10s", got)
		}
	})
}
