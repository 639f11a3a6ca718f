package parallel

import (
	"context"
	"time"
)

// Sleep waits for d, or returns the context's error as soon as that ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
