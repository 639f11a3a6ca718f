package wellknown

import (
	"context"
	"encoding/json"
	"runtime"
	"time"

	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/support/publish"
)

// A small catalog's files are checked at each request for the index. For a large
// one that takes a while, so the result stands for ten times as long, and one request
// renews it while the others get the last. A change to the catalog ends that at once.

const smallCatalog = 200

// An index is index.json at one moment. It lacks no skill that can be served.
type index struct {
	data    []byte
	etag    string
	stamp   uint64 // of its listing
	started time.Time
	expires time.Time
}

// currentIndex fails only if there is no whole index to give.
func (h *Handler) currentIndex(ctx context.Context) (*index, error) {
	asked := time.Now()
	listing := h.catalog.List()
	last := h.index.Load()
	sameSkills := last != nil && last.stamp == listing.Stamp
	if sameSkills && len(listing.Slots) > smallCatalog {
		if asked.Before(last.expires) || !h.refreshing.CompareAndSwap(false, true) {
			return last, nil
		}
		defer h.refreshing.Store(false)
	}
	x, err := h.renewIndex(ctx, asked)
	if err != nil && sameSkills { // a source that has stalled is an outage too
		return last, nil
	}
	return x, err
}

// renewIndex returns an index that was started after asked.
func (h *Handler) renewIndex(ctx context.Context, asked time.Time) (*index, error) {
	if err := h.renewing.Acquire(ctx); err != nil {
		return nil, err
	}
	defer h.renewing.Release()
	if x := h.index.Load(); x != nil && x.started.After(asked) { // made while this request waited
		return x, nil
	}
	x := &index{started: time.Now()}
	listing := h.catalog.List()
	entries, err := h.entries(ctx, listing.Slots)
	if err != nil {
		return nil, err
	}
	x.data = encode(entries)
	x.etag = `"` + publish.Digest(x.data) + `"`
	x.stamp = listing.Stamp
	x.expires = time.Now().Add(min(10*time.Since(x.started), time.Minute))
	h.index.Store(x)
	return x, nil
}

// entries leaves out the skills that cannot be served, which the catalog logs. It fails if that is not known of one.
func (h *Handler) entries(ctx context.Context, slots []publish.Slot[Entry]) ([]Entry, error) {
	editions := make([]*publish.Edition[Entry], len(slots))
	errs := make([]error, len(slots))
	parallel.For(len(slots), runtime.GOMAXPROCS(0), func(i int) {
		editions[i], errs[i] = h.catalog.Current(ctx, slots[i])
	})
	entries := make([]Entry, 0, len(slots))
	for i, err := range errs {
		if publish.IsUnavailable(err) {
			return nil, err
		}
		if err == nil {
			entries = append(entries, editions[i].Value)
		}
	}
	return entries, nil
}

func encode(entries []Entry) []byte {
	data, _ := json.Marshal(indexJSON{schema, entries}) // only strings
	return append(data, '\n')
}
