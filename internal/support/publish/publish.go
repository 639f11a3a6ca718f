// Package publish keeps the portable form of a registry's skills, with their
// digests, for the servers.
//
// A digest must match the bytes served for it whatever is edited meanwhile, so an
// edition of a skill holds both. It is made again only when the skill's files change.
package publish

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
)

// maxBuilds is how many skills may be read into memory at once.
const maxBuilds = 4

// Options says what a catalog publishes.
type Options struct {
	Logger     *slog.Logger // nil discards
	ManualOnly bool         // publish those too
	Shorten    bool         // as bundle.Options has it
	// RefuseBroken fails a skill with a dead link, which is otherwise published without it.
	RefuseBroken bool
}

// A DeriveFunc returns a skill's description in a protocol, and the bytes that it serves.
type DeriveFunc[T any] func(*bundle.Bundle) (T, []Blob, error)

// A Catalog publishes the skills of a registry. T is what a protocol derives from each.
type Catalog[T any] struct {
	registry *skills.Registry
	opts     Options
	derive   DeriveFunc[T]

	listing   atomic.Pointer[Listing[T]]
	relisting sync.Mutex // never held while a file is read
	memory    memory
	builds    chan struct{}
	edits     atomic.Uint64
}

// New returns a catalog of r. It reads nothing until a skill is asked for.
func New[T any](r *skills.Registry, opts Options, derive DeriveFunc[T]) *Catalog[T] {
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	return &Catalog[T]{registry: r, opts: opts, derive: derive, builds: make(chan struct{}, maxBuilds)}
}

// IsWithdrawn reports whether err means that a skill was deleted, filtered
// out or made manual-only, and not that it cannot be read.
func IsWithdrawn(err error) bool {
	gone := errors.Is(err, skills.ErrNotFound) && !errors.Is(err, skills.ErrDamaged)
	return gone || errors.Is(err, skills.ErrManualOnly)
}

// IsUnavailable reports whether err tells nothing about a skill: there is an
// outage, or the request ran out of time. The client should ask again.
func IsUnavailable(err error) bool {
	ended := errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
	return ended || errors.Is(err, skills.ErrUnavailable)
}

// isRefusal reports whether err is about what a skill holds, so that reading it again would not help.
func isRefusal(err error) bool {
	return errors.Is(err, skills.ErrTooLarge) || IsBarred(err)
}

// IsBarred reports whether err says that a skill has a secret, or a file that could hide one. Its text names no path of this machine.
func IsBarred(err error) bool {
	return errors.Is(err, bundle.ErrSecret) || errors.Is(err, bundle.ErrNotScanned)
}
