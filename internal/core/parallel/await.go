package parallel

import (
	"context"
	"runtime"
)

// Await returns what do returns, or the context's error as soon as that ends.
//
// A file system or a source may ignore a context, and a call into it cannot be
// interrupted. So do runs on a goroutine of its own, which is left to finish
// by itself. It must therefore change nothing that the caller goes on to use.
func Await[T any](ctx context.Context, do func() (T, error)) (T, error) {
	var none T
	if ctx.Done() == nil {
		return do()
	}
	if err := ctx.Err(); err != nil {
		return none, err
	}
	done := make(chan outcome[T], 1)
	go func() {
		var result outcome[T]
		defer func() {
			result.panicked = recover()
			done <- result
		}()
		growStack()
		result.value, result.err = do()
	}()
	select {
	case result := <-done:
		if result.panicked != nil {
			panic(result.panicked) // on the caller's goroutine, where a server can recover
		}
		return result.value, result.err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// growStack gives a new goroutine at once the stack that reading a skill needs. Left
// to itself the stack doubles several times, and each time every frame on it is moved.
//
//go:noinline
func growStack() {
	var frame [10 << 10]byte
	runtime.KeepAlive(&frame)
}

type outcome[T any] struct {
	value    T
	err      error
	panicked any
}

// A Lock is a mutex that a context can give up on.
type Lock chan struct{}

// NewLock returns a lock that is free.
func NewLock() Lock { return make(Lock, 1) }

// Acquire takes the lock, or returns the context's error.
func (l Lock) Acquire(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case l <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Release frees the lock.
func (l Lock) Release() { <-l }
