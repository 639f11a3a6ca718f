// Package wellknown publishes skills over plain HTTP by the Agent Skills discovery
// draft 0.2.0, from a [Handler] or as static files, and reads such sites.
package wellknown

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"net/http"
	"path"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/parallel"
	"github.com/skills/skills/internal/publish"
	"github.com/skills/skills/internal/spec"
	"github.com/skills/skills/internal/text"
	"github.com/skills/skills/internal/walk"
)

// Prefix is the path below which skills are published.
const Prefix = "/.well-known/agent-skills/"

const (
	schema    = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
	indexFile = "index.json"

	typeMarkdown, typeArchive = "skill-md", "archive"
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
type Handler struct {
	catalog *publish.Catalog[Entry]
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
	return &Handler{catalog: &publish.Catalog[Entry]{Registry: r, Logger: opts.Logger, ManualOnly: opts.ManualOnly, Derive: derive}}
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
	editions := make([]*publish.Edition[Entry], len(listing.Slots))
	parallel.For(len(editions), runtime.GOMAXPROCS(0), func(i int) { editions[i] = h.catalog.Current(listing.Slots[i]) })
	x.data, x.version = encode(editions), listing.Version
	x.etag, x.expires = `"`+publish.Digest(x.data)+`"`, time.Now().Add(min(10*time.Since(x.started), time.Minute))
	h.index.Store(x)
	return x
}

func encode(editions []*publish.Edition[Entry]) []byte {
	all := indexJSON{schema, make([]Entry, 0, len(editions))}
	for _, e := range editions {
		if e != nil {
			all.Skills = append(all.Skills, e.Value)
		}
	}
	data, _ := json.Marshal(all) // only strings
	return append(data, '\n')
}

// artifact returns the bytes at a path below Prefix: as they are now, or as they were just before.
func (h *Handler) artifact(at string) (publish.Blob, bool) {
	name, _, _ := strings.Cut(at, "/")
	slot, ok := h.catalog.Find(name)
	if !ok {
		return publish.Blob{}, false
	}
	editions, _ := slot.Editions()
	for _, e := range editions {
		if blob := e.Blobs[0]; blob.Path == at && blob.Data != nil {
			return blob, true
		}
	}
	if e := h.catalog.Whole(slot); e != nil && e.Blobs[0].Path == at { // another replica may have listed it
		return e.Blobs[0], true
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
	var data []byte
	var etag, kind string
	if _, at, _ := strings.Cut(r.URL.Path, Prefix); at == indexFile {
		x := h.current()
		data, etag, kind = x.data, x.etag, "application/json"
	} else if blob, ok := h.artifact(at); !ok {
		http.NotFound(w, r)
		return
	} else if data, etag, kind = blob.Data, `"`+blob.Digest+`"`, "application/gzip"; path.Base(at) == walk.FileName {
		kind = "text/markdown; charset=utf-8"
	}
	head := w.Header()
	head.Set("Content-Type", kind)
	head.Set("X-Content-Type-Options", "nosniff") // a skill is never a page
	head.Set("ETag", etag)
	head.Set("Cache-Control", "no-cache") // a withdrawn skill must not live on in a cache
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
}
