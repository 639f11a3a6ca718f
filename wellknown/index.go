package wellknown

import (
	"context"
	"encoding/json"
	"runtime"
	"slices"
	"time"

	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/support/publish"
)

// An index is index.json at one moment. It lacks no skill that can be served.
type index struct {
	data    []byte
	etag    string
	stamp   uint64 // of its listing
	edits   uint64 // that the catalog had found when it was started
	started time.Time
	sweep   publish.Sweep // the last one, which may be older than the index
}

// currentIndex fails only if there is no whole index to give. While one request
// sweeps a large catalog, the others get the last index, unless the catalog has changed.
func (h *Handler) currentIndex(ctx context.Context) (*index, error) {
	asked := time.Now()
	listing := h.catalog.List()
	last := h.index.Load()
	sameSkills := last != nil && last.stamp == listing.Stamp
	if sameSkills && publish.IsLarge(len(listing.Slots)) {
		// A download may have found an edit, after which the listed URL may not answer.
		stands := last.sweep.Stands(len(listing.Slots)) && last.edits == h.catalog.Edits()
		if stands || !h.refreshing.CompareAndSwap(false, true) {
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
	last := h.index.Load()
	if last != nil && last.started.After(asked) { // made while this request waited
		return last, nil
	}
	x := &index{started: time.Now(), edits: h.catalog.Edits()}
	listing := h.catalog.List()
	sweeps := last == nil || !last.sweep.Stands(len(listing.Slots))
	read := h.catalog.Known
	if sweeps {
		read = h.catalog.Current
	}
	entries, err := readEntries(ctx, listing.Slots, read)
	if err != nil {
		return nil, err
	}
	x.data = joinEntries(entries)
	x.etag = `"` + publish.Digest(x.data) + `"`
	x.stamp = listing.Stamp
	if sweeps {
		x.sweep = publish.SweepFrom(x.started)
	} else {
		x.sweep = last.sweep
	}
	h.index.Store(x)
	return x, nil
}

// readEntries leaves out the skills that cannot be served, which the catalog logs. It fails if that is not known of one.
func readEntries(ctx context.Context, slots []publish.Slot[json.RawMessage], read readFunc) ([]json.RawMessage, error) {
	entries := make([]json.RawMessage, len(slots))
	errs := make([]error, len(slots))
	parallel.For(len(slots), runtime.GOMAXPROCS(0), func(i int) {
		e, err := read(ctx, slots[i])
		if err != nil {
			errs[i] = err
			return
		}
		entries[i] = e.Value
	})
	if i := slices.IndexFunc(errs, publish.IsUnavailable); i >= 0 {
		return nil, errs[i]
	}
	return slices.DeleteFunc(entries, func(e json.RawMessage) bool { return e == nil }), nil
}

func (e Entry) encode() json.RawMessage {
	data, _ := json.Marshal(e) // only strings
	return data
}

// joinEntries returns an index's text. Package json would check each entry again, which takes longer than all the rest.
func joinEntries(entries []json.RawMessage) []byte {
	const (
		start = `{"$schema":"` + schema + `","skills":[`
		end   = "]}\n"
	)
	size := len(start) + len(end)
	for _, e := range entries {
		size += len(e) + len(",")
	}
	data := append(make([]byte, 0, size), start...)
	for i, e := range entries {
		if i > 0 {
			data = append(data, ',')
		}
		data = append(data, e...)
	}
	return append(data, end...)
}
