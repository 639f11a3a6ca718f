// Package wellknown publishes skills over plain HTTP by the Agent Skills discovery
// draft 0.2.0, from a [Handler] or as static files, and reads such sites.
package wellknown

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"net/http"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/flight"
	"github.com/skills/skills/internal/support/publish"
	"github.com/skills/skills/internal/support/spec"
)

// Prefix is the path below which skills are published.
const Prefix = "/.well-known/agent-skills/"

const (
	schema    = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
	indexFile = "index.json"

	typeMarkdown, typeArchive = "skill-md", "archive"

	// largeResponses is the room for the distinct large files that are being sent.
	largeResponses = 64 << 20
	maxPath        = 4 << 10
)

// An Entry is one skill of an index.
type Entry struct {
	Name        string `json:"name"`
	Type        string `json:"type"` // "skill-md" or "archive"; "" in version 0.1.0
	Description string `json:"description"`
	URL         string `json:"url"`    // relative to the index
	Digest      string `json:"digest"` // of the bytes at URL; "" in version 0.1.0
	// Files is what a skill has in version 0.1.0.
	Files []string `json:"files,omitempty"`
}

type indexJSON struct {
	Schema string  `json:"$schema"`
	Skills []Entry `json:"skills"`
}

// Options says what to publish.
type Options struct {
	// Logger is told once of each skill that cannot be served. Nil discards.
	Logger *slog.Logger
	// ManualOnly publishes those skills too, with the flag in their header.
	// By default they are left out, since a client may not honour it.
	ManualOnly bool
}

// A Handler serves a registry's skills, in their portable form, below [Prefix],
// which may follow a base path. It follows reloads and edits. A skill's URL holds
// its digest, so the bytes there always match it, and replicas with equal skills
// give equal bytes. It checks no credentials.
//
// It has up to 80 MiB of distinct files in flight, or one larger file, and answers 503
// with Retry-After past that. A client that stops reading for 30 seconds is dropped.
type Handler struct {
	catalog *publish.Catalog[Entry]
	sending *flight.Shared
	index   atomic.Pointer[index]
	renew   sync.Mutex
}

type index struct {
	data             []byte
	etag             string
	version          string
	started, expires time.Time
}

// NewHandler returns a handler for the skills of r, which may be a filtered view.
func NewHandler(r *skills.Registry, opts Options) *Handler {
	return &Handler{catalog: newCatalog(r, opts), sending: flight.NewShared(largeResponses)}
}

func newCatalog(r *skills.Registry, opts Options) *publish.Catalog[Entry] {
	return &publish.Catalog[Entry]{Registry: r, Logger: opts.Logger, ManualOnly: opts.ManualOnly, Derive: derive}
}

// derive makes a skill's one artifact.
func derive(b *bundle.Bundle) (Entry, []publish.Blob, error) {
	e := Entry{Name: b.Name, Type: typeMarkdown, Description: text.Clip(b.Description, spec.MaxDescription)}
	file := walk.FileName
	data, err := b.ReadFile(file)
	if err == nil && len(b.Files) > 1 {
		var archive bytes.Buffer
		err = b.Write(&archive, bundle.ArchiveOptions{Format: bundle.TarGz, Flat: true})
		e.Type, file, data = typeArchive, b.Name+".tar.gz", archive.Bytes()
	}
	blob := publish.NewBlob("", data)
	blob.Path = path.Join(b.Name, strings.TrimPrefix(blob.Digest, "sha256:")[:16], file)
	e.URL, e.Digest = blob.Path, blob.Digest
	return e, []publish.Blob{blob}, err
}

// current returns the index. Checking every file of a large catalog takes a
// while, so there the result stands for ten times as long, and one request
// renews it while the others get the last. A change to the catalog ends that at once.
func (h *Handler) current() *index {
	const small = 200
	asked, listing := time.Now(), h.catalog.List()
	old := h.index.Load()
	if stands := old != nil && old.version == listing.Version && len(listing.Slots) > small; stands && (asked.Before(old.expires) || !h.renew.TryLock()) {
		return old
	} else if !stands {
		h.renew.Lock()
	}
	defer h.renew.Unlock()
	if x := h.index.Load(); x != nil && x.started.After(asked) { // made while this request waited
		return x
	}
	x := &index{started: time.Now()}
	listing = h.catalog.List()
	entries := make([]Entry, len(listing.Slots))
	parallel.For(len(entries), runtime.GOMAXPROCS(0), func(i int) {
		if e, err := h.catalog.Current(listing.Slots[i]); err == nil { // the catalog logs the others
			entries[i] = e.Value
		}
	})
	x.data = encode(slices.DeleteFunc(entries, func(e Entry) bool { return e.Name == "" }))
	x.version = listing.Version
	x.etag, x.expires = `"`+publish.Digest(x.data)+`"`, time.Now().Add(min(10*time.Since(x.started), time.Minute))
	h.index.Store(x)
	return x
}

func encode(entries []Entry) []byte {
	data, _ := json.Marshal(indexJSON{schema, entries}) // only strings
	return append(data, '\n')
}

// A file is a response whose bytes need not be in memory until there is room to send them.
type file struct {
	etag, mediaType string
	size            int
	load            func() ([]byte, error)
}

// find returns the file at a path below Prefix: as it is now, or as it was just before.
func (h *Handler) find(at string) (file, bool) {
	if at == indexFile {
		x := h.current()
		return file{x.etag, "application/json", len(x.data), func() ([]byte, error) { return x.data, nil }}, true
	}
	name, _, _ := strings.Cut(at, "/")
	slot, ok := h.catalog.Find(name)
	if !ok {
		return file{}, false
	}
	blob, ok := blobAt(slot, at)
	if !ok { // another replica may have listed it
		e, err := h.catalog.Current(slot)
		if err != nil || e.Blobs[0].Path != at {
			return file{}, false
		}
		blob = e.Blobs[0]
	}
	f := file{etag: `"` + blob.Digest + `"`, mediaType: "application/gzip", size: blob.Size}
	if path.Base(at) == walk.FileName {
		f.mediaType = "text/markdown; charset=utf-8"
	}
	f.load = func() ([]byte, error) {
		if kept, ok := blobAt(slot, at); ok {
			return kept.Data, nil
		}
		e, err := h.catalog.Whole(slot)
		if err != nil || e.Blobs[0].Path != at {
			return nil, fs.ErrNotExist
		}
		return e.Blobs[0].Data, nil
	}
	return f, true
}

// blobAt returns the artifact at a path, if the slot has its bytes in memory.
func blobAt(slot publish.Slot[Entry], at string) (publish.Blob, bool) {
	editions, _ := slot.Editions()
	for _, e := range editions {
		if blob := e.Blobs[0]; blob.Path == at && blob.Data != nil {
			return blob, true
		}
	}
	return publish.Blob{}, false
}

// ServeHTTP answers GET and HEAD, with ETags and ranges.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "only GET and HEAD", http.StatusMethodNotAllowed)
		return
	}
	if len(r.URL.Path) > maxPath {
		http.Error(w, "a path may have 4 KiB", http.StatusRequestURITooLong)
		return
	}
	_, at, _ := strings.Cut(r.URL.Path, Prefix)
	f, ok := h.find(at)
	if !ok {
		http.NotFound(w, r)
		return
	}
	err := h.sending.Use(r.Context(), f.etag, f.size, f.load, func(data []byte) {
		head := w.Header()
		head.Set("Content-Type", f.mediaType)
		head.Set("X-Content-Type-Options", "nosniff") // a skill is never a page
		head.Set("ETag", f.etag)
		head.Set("Cache-Control", "no-cache") // a withdrawn skill must not live on in a cache
		http.ServeContent(flight.DropStalled(w), r, "", time.Time{}, bytes.NewReader(data))
	})
	if errors.Is(err, flight.ErrBusy) {
		flight.Retry(w)
	} else if err != nil {
		http.NotFound(w, r)
	}
}
