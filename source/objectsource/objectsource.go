// Package objectsource reads skills from an object store, such as S3, GCS or Azure
// Blob Storage. It needs two calls of the store's own client, and imports none.
//
// The keys are laid out like a skills folder: "pdf/SKILL.md", "office/docx/references/api.md".
package objectsource

import (
	"context"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/skills/skills/source"
)

// An Object is one key of a store.
type Object struct {
	// Key is its path below the skills folder, with slashes.
	Key string
	// ETag is any text that changes when the object's content does. With "", its skill is read at every reload.
	ETag string
	// Size is in bytes.
	Size int64
}

// A ListFunc returns one page of all keys, at every depth and in any order. token is ""
// for the first page, and after that the last page's next. An empty next ends the listing.
type ListFunc func(ctx context.Context, token string) (page []Object, next string, err error)

// An OpenFunc returns the content of a key that was listed, to be read under ctx. Its error
// should be [fs.ErrNotExist] for a key that has gone since. See [source.Source] for other errors.
type OpenFunc func(ctx context.Context, key string) (io.ReadCloser, error)

// New returns the source of the skills in a store. Both functions are called from several goroutines at once.
//
// A reload lists every key, and reads only the skills that have changed. Which
// files a skill has, and their sizes, are answered from the latest listing. Their
// content always comes from the store.
//
// Any error of list is an outage, which removes no skill. So is a listing
// of over 1,000,000 keys or 10,000 pages, or one that repeats a token.
func New(list ListFunc, open OpenFunc) source.Source {
	return &store{list: list, open: open}
}

type store struct {
	list ListFunc
	open OpenFunc

	started atomic.Uint64 // counts listings, so that a slow one cannot replace a later one

	mu     sync.Mutex
	latest *contents // nil before the first listing
	number uint64    // of the listing that gave latest
}

func (s *store) List(ctx context.Context, since string) (source.Listing, error) {
	found, err := s.refresh(ctx)
	if err != nil {
		return source.Listing{}, err
	}
	listing := found.listing()
	if since != "" && since == listing.Version {
		return source.Listing{}, source.ErrUnchanged
	}
	return listing, nil
}

// Files ignores the revision, since a store has only the latest.
func (s *store) Files(ctx context.Context, key, _ string) (fs.FS, error) {
	found, err := s.current(ctx)
	if err != nil {
		return nil, err
	}
	f, ok := found.folders[key]
	if !ok || !source.ValidPath(key) {
		return nil, &fs.PathError{Op: "open", Path: key, Err: fs.ErrNotExist}
	}
	return newFiles(f, func(name string) (io.ReadCloser, error) { return s.open(ctx, f.prefix+name) }), nil
}

// current returns the latest listing, and makes the first if there is none.
func (s *store) current(ctx context.Context) (*contents, error) {
	s.mu.Lock()
	latest := s.latest
	s.mu.Unlock()
	if latest != nil {
		return latest, nil
	}
	return s.refresh(ctx)
}

// refresh lists the store, and returns the latest listing.
func (s *store) refresh(ctx context.Context) (*contents, error) {
	number := s.started.Add(1)
	objects, err := listAll(ctx, s.list)
	if err != nil {
		return nil, err
	}
	found := findSkills(objects)

	s.mu.Lock()
	defer s.mu.Unlock()
	if number > s.number {
		s.latest = found
		s.number = number
	}
	return s.latest, nil
}
