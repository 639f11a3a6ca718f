package parallel

import (
	"context"
	"fmt"
	"time"
)

// Within makes one call under a timeout, and names the timeout if that is why the call failed.
func Within[T any](ctx context.Context, timeout time.Duration, call func(context.Context) (T, error)) (T, error) {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	result, err := call(limited)
	ranOut := limited.Err() != nil && ctx.Err() == nil
	if err != nil && ranOut {
		return result, fmt.Errorf("no answer within the timeout of %v: %w", timeout, err)
	}
	return result, err
}
