package store_test

import (
	"context"
	"io/fs"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

// A watchedFS is empty, and calls itself whenever it is opened.
type watchedFS func()

func (opened watchedFS) Open(name string) (fs.File, error) {
	opened()
	return fstest.MapFS{}.Open(name)
}

func TestNeighboursAreLoadedWithoutTheLock(t *testing.T) {
	other, _ := project(t, nil)
	approve(t, other, creation("kite"))
	var opens atomic.Int32
	neighbours := watchedFS(func() {
		opens.Add(1)
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		if _, err := other.Prune(ctx, store.PruneOptions{}); err != nil {
			t.Errorf("another writer had to wait: %v", err)
		}
	})
	s := Must(store.Open(other.Dir(), store.Options{Neighbours: []skills.Root{skills.FS(neighbours)}}))
	approve(t, s, creation("tea"))
	Equal(t, opens.Load() > 0, true)
}
