package wellknown

import (
	"context"
	"encoding/json"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/flight"
	"github.com/skills/skills/internal/support/publish"
)

// A file is a response whose bytes need not be in memory until there is room to send them.
type file struct {
	etag      string
	mediaType string
	size      int
	load      flight.LoadFunc
	skill     *skills.Info // nil for the index
}

// find returns the file at a path below Prefix: as it is now, or as it was just before.
func (h *Handler) find(ctx context.Context, at string) (file, error) {
	if at == indexFile {
		x, err := h.currentIndex(ctx)
		if err != nil {
			return file{}, err
		}
		load := func(context.Context) ([]byte, error) { return x.data, nil }
		return file{etag: x.etag, mediaType: "application/json", size: len(x.data), load: load}, nil
	}

	name, _, _ := strings.Cut(at, "/")
	slot, err := h.catalog.Find(name)
	if err != nil {
		return file{}, err
	}
	blob, err := artifact(ctx, slot, at, h.catalog.Check)
	if err != nil {
		return file{}, err
	}
	f := file{etag: `"` + blob.Digest + `"`, mediaType: "application/gzip", size: blob.Size, skill: slot.Info}
	if path.Base(at) == walk.FileName {
		f.mediaType = "text/markdown; charset=utf-8"
	}
	f.load = func(ctx context.Context) ([]byte, error) {
		blob, err := artifact(ctx, slot, at, h.catalog.Whole)
		return blob.Data, err
	}
	return f, nil
}

type readFunc func(context.Context, publish.Slot[json.RawMessage]) (*publish.Edition[json.RawMessage], error)

// artifact returns the blob at a path from memory. Failing that it reads the skill, since another replica may have listed it.
func artifact(ctx context.Context, slot publish.Slot[json.RawMessage], at string, read readFunc) (publish.Blob, error) {
	editions, _ := slot.Editions()
	for _, e := range editions {
		if e.HasData() && e.Blobs[0].Path == at {
			return e.Blobs[0], nil
		}
	}
	e, err := read(ctx, slot)
	if err != nil {
		return publish.Blob{}, err
	}
	if e.Blobs[0].Path != at {
		return publish.Blob{}, fs.ErrNotExist
	}
	return e.Blobs[0], nil
}

// lastChance is how long a request that has run out of time waits for room, to send what is in memory.
const lastChance = 100 * time.Millisecond

// hold calls send with the bytes of f once there is room for them, and keeps that room until it returns.
func (h *Handler) hold(ctx context.Context, f file, send func([]byte)) error {
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), lastChance)
		defer cancel()
	}
	return h.sending.Use(ctx, f.etag, f.size, f.load, send)
}
