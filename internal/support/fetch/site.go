package fetch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/download"
	"github.com/skills/skills/internal/support/spec"
	"github.com/skills/skills/wellknown"
)

// downloadsAtOnce lets a site's other skills pass one that stalls.
const downloadsAtOnce = 4

// A siteIndex is a well-known index, in which an update looks up each skill in turn.
type siteIndex struct {
	*wellknown.Index
	names  []string
	byName map[string]wellknown.Entry
}

// index reads a site's index, once.
func (f *Fetcher) index(ctx context.Context, src Source) (*siteIndex, error) {
	return f.indexes.get(src.Address, func() (*siteIndex, error) {
		ctx, cancel := f.begin(ctx, src)
		defer cancel()
		found, err := wellknown.Discover(ctx, f.opts.Client, src.Address)
		if err != nil {
			return nil, err
		}
		index := &siteIndex{Index: found, byName: map[string]wellknown.Entry{}}
		for _, e := range found.Skills {
			index.names = append(index.names, e.Name)
			index.byName[e.Name] = e
		}
		return index, nil
	})
}

// Listed returns the names in a site's index, without downloading any skill.
func (f *Fetcher) Listed(ctx context.Context, site Source) ([]string, error) {
	index, err := f.index(ctx, site)
	if err != nil {
		return nil, err
	}
	return slices.Clone(index.names), nil
}

// listedDigest returns the digest that a site's index has for src.Skill, or "".
func (f *Fetcher) listedDigest(ctx context.Context, src Source) string {
	index, err := f.index(ctx, src)
	if err != nil {
		return ""
	}
	return index.byName[spec.Slug(src.Skill)].Digest
}

// choose returns the entry called name, or all of them for "".
func (index *siteIndex) choose(name string) ([]wellknown.Entry, error) {
	if len(index.Skills) == 0 {
		return nil, fmt.Errorf("%w: its index lists no skill", skills.ErrNotFound)
	}
	if name == "" {
		return index.Skills, nil
	}
	e, listed := index.byName[spec.Slug(name)]
	if !listed {
		return nil, fmt.Errorf("%w: it has no such skill. It has: %s", skills.ErrNotFound, text.Some(index.names, 50))
	}
	return []wellknown.Entry{e}, nil
}

// downloadSite gets the skills of a site, or the one that src names. It fails only if none came.
func (f *Fetcher) downloadSite(ctx context.Context, src Source, dir string) (Checkout, error) {
	index, err := f.index(ctx, src)
	if err != nil {
		return Checkout{}, err
	}
	wanted, err := index.choose(src.Skill)
	if err != nil {
		return Checkout{}, err
	}
	results, err := f.downloadAll(ctx, src, index, wanted, dir)
	if err != nil {
		return Checkout{}, err
	}
	c := Checkout{Dir: dir, Digests: map[string]string{}, Failed: map[string]error{}}
	if src.Skill == "" {
		c.Skipped = slices.Clone(index.Skipped)
	}
	var failures []error
	for i, e := range wanted {
		if err := results[i].err; err != nil {
			c.Failed[e.Name] = download.Hide(stillListed{err}, src.Address)
			failures = append(failures, c.Failed[e.Name])
			continue
		}
		c.Digests[e.Name] = e.Digest
		for _, note := range results[i].value {
			c.Skipped = append(c.Skipped, e.Name+": "+note)
		}
	}
	if len(c.Digests) == 0 {
		return Checkout{}, errors.Join(failures...)
	}
	return c, nil
}

// downloadAll returns what downloadSkill did for each entry. Its own error is one that ends them all.
func (f *Fetcher) downloadAll(ctx context.Context, src Source, index *siteIndex, wanted []wellknown.Entry, dir string) ([]answer[[]string], error) {
	results := make([]answer[[]string], len(wanted))
	var mu sync.Mutex
	var total int64
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(downloadsAtOnce)
	for i, e := range wanted {
		group.Go(func() error {
			to := filepath.Join(dir, e.Name)
			results[i].value, results[i].err = index.downloadSkill(groupCtx, e, src.Digest, to)
			size := sizeOf(to)
			mu.Lock()
			defer mu.Unlock()
			total += size
			f.opts.Progress(src.Shown(), total)
			if total > MaxBytes {
				return fmt.Errorf("%w: its skills take over 1 GiB", skills.ErrTooLarge)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if errors.Is(ctx.Err(), context.Canceled) { // after a timeout, what has come is still of use
		return nil, ctx.Err()
	}
	return results, nil
}

// downloadSkill writes one skill to dir, or nothing if it fails. It returns a note for each file that it left out.
func (index *siteIndex) downloadSkill(ctx context.Context, e wellknown.Entry, pinned, dir string) ([]string, error) {
	files, err := index.downloadPinned(ctx, e, pinned)
	skipped, err := leftOut(files, err)
	if err != nil {
		return nil, err
	}
	if err := os.CopyFS(dir, files); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return skipped, nil
}

// downloadPinned prefers the pinned version. Most sites keep only the current one,
// whose files the caller may yet find to be the same.
func (index *siteIndex) downloadPinned(ctx context.Context, e wellknown.Entry, pinned string) (fs.FS, error) {
	if pinned != "" && pinned != e.Digest && e.Digest != "" {
		if files, err := index.DownloadVersion(ctx, e, pinned); err == nil {
			return files, nil
		}
	}
	return index.Download(ctx, e)
}

// stillListed is the failure of a skill that its index has. It is never
// [skills.ErrNotFound], even for a 404, so that nothing takes the skill for withdrawn.
type stillListed struct{ cause error }

func (e stillListed) Error() string      { return e.cause.Error() }
func (e stillListed) As(target any) bool { return errors.As(e.cause, target) }
func (e stillListed) Is(target error) bool {
	return !errors.Is(target, skills.ErrNotFound) && errors.Is(e.cause, target)
}
