package wellknown

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"

	"github.com/skills/skills/internal/support/download"
	"github.com/skills/skills/internal/support/publish"
)

// A siteIndex is a site's index at one moment. Nothing changes it.
type siteIndex struct {
	*Index
	byName  map[string]*Entry
	place   *url.URL // where it was asked for, before any redirect
	etag    string
	version string // of its content, since not every site sends an ETag
}

// known returns the latest index, and asks the site only if there is none.
func (s *Source) known(ctx context.Context) (*siteIndex, error) {
	if x := s.latest.Load(); x != nil {
		return x, nil
	}
	return s.refresh(ctx, false)
}

// refresh asks the site for its index. fresh goes past any cache on the way.
func (s *Source) refresh(ctx context.Context, fresh bool) (*siteIndex, error) {
	ctx, cancel := context.WithTimeout(ctx, indexTimeout)
	defer cancel()
	if err := s.refreshing.Acquire(ctx); err != nil {
		return nil, err
	}
	defer s.refreshing.Release()
	x, err := s.follow(ctx, s.latest.Load(), fresh)
	if err != nil {
		return nil, err
	}
	s.latest.Store(x)
	return x, nil
}

// follow keeps to the place of the last index until the site says that it is not
// there. So a passing fault never moves a source to an older index, which has no digests.
func (s *Source) follow(ctx context.Context, last *siteIndex, fresh bool) (*siteIndex, error) {
	if last == nil {
		return s.locate(ctx)
	}
	x, err := s.readAt(ctx, last.place, last, fresh)
	if download.IsGone(err) || download.IsDenied(err) {
		return s.locate(ctx)
	}
	return x, err
}

// locate tries each place of an index. A page at any of them may hide one, so the site then counts as down.
func (s *Source) locate(ctx context.Context) (*siteIndex, error) {
	var page, denied error
	for _, place := range indexPlaces(s.site) {
		x, err := s.readAt(ctx, place, nil, false)
		switch {
		case errors.As(err, new(notAnIndex)):
			page = err
		case download.IsDenied(err):
			denied = err
		case !download.IsGone(err):
			return x, err
		}
	}
	switch {
	case page != nil:
		return nil, page
	case denied != nil:
		return nil, verdict{fs.ErrPermission, denied}
	}
	return nil, verdict{fs.ErrNotExist, ErrNoIndex}
}

// readAt returns the index at a place. last is the one that was there before, or nil.
func (s *Source) readAt(ctx context.Context, place *url.URL, last *siteIndex, fresh bool) (*siteIndex, error) {
	req := download.Request{URL: place.String(), Limit: download.Limit, Fresh: fresh}
	if last != nil {
		req.ETag = last.etag
	}
	resp, err := download.Fetch(ctx, s.client, req)
	if err != nil {
		return nil, err
	}
	if resp.Unchanged {
		// Its relative URLs start from wherever a redirect leads now.
		moved := *last
		moved.Index = &Index{Skills: last.Skills, Skipped: last.Skipped, url: resp.URL, client: s.client}
		return &moved, nil
	}
	index, err := parseIndex(resp.Data, resp.URL, s.client)
	if err != nil {
		return nil, fmt.Errorf("%s is no usable index: %w", place.Path, err)
	}
	x := &siteIndex{
		Index:   index,
		byName:  make(map[string]*Entry, len(index.Skills)),
		place:   place,
		etag:    resp.ETag,
		version: publish.Digest(resp.Data),
	}
	for i, e := range index.Skills {
		x.byName[e.Name] = &index.Skills[i]
	}
	return x, nil
}
