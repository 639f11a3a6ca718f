// Package wellknown publishes skills over plain HTTP by the Agent Skills discovery
// draft 0.2.0, from a [Handler] or as static files, and reads such sites.
package wellknown

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"path"
	"strings"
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

	archiveSuffix = ".tar.gz"

	typeMarkdown = "skill-md"
	typeArchive  = "archive"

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
	// Prune has [Export] remove the earlier versions of the skills that it publishes.
	Prune bool
	// OnLoad, if not nil, is called when a [Handler] has sent a skill to its last byte: not
	// for the index, a HEAD, a 304 or a failure. It must be quick and safe for concurrent use.
	OnLoad func(skills.Info)
}

// A Handler serves a registry's skills, in their portable form, below [Prefix],
// which may follow a base path. It follows reloads and edits. A skill's URL holds
// its digest, so the bytes there always match it, and replicas with equal skills
// give equal bytes. It checks no credentials.
//
// It has up to 80 MiB of distinct files in flight, or one larger file, and answers 503
// with Retry-After past that. A client that stops reading for 30 seconds is dropped.
//
// A request's context reaches the skills' sources, and ends its wait. In an outage
// it serves what it last published. What it does not have in memory gets 503, and
// so does an index that would lack a skill.
type Handler struct {
	catalog *publish.Catalog[json.RawMessage] // of entries
	sending *flight.Shared
	onLoad  func(skills.Info)

	index      atomic.Pointer[index]
	renewing   parallel.Lock
	refreshing atomic.Bool // a request is renewing an index that the others may still use
}

// NewHandler returns a handler for the skills of r, which may be a filtered view.
func NewHandler(r *skills.Registry, opts Options) *Handler {
	return &Handler{
		catalog:  publish.New(r, publish.Options{Logger: opts.Logger, ManualOnly: opts.ManualOnly}, deriveEncoded),
		sending:  flight.NewShared(largeResponses),
		onLoad:   opts.OnLoad,
		renewing: parallel.NewLock(),
	}
}

// derive makes a skill's one artifact.
func derive(b *bundle.Bundle) (Entry, []publish.Blob, error) {
	kind, file, data, err := pack(b)
	if err != nil {
		return Entry{}, nil, err
	}
	blob := publish.NewBlob("", data)
	blob.Path = path.Join(versionFolder(b.Name, blob.Digest), file)
	e := Entry{Name: b.Name, Type: kind, Description: text.Clip(b.Description, spec.MaxDescription), URL: blob.Path, Digest: blob.Digest}
	return e, []publish.Blob{blob}, nil
}

// deriveEncoded is derive with the entry as JSON, so that the next index encodes only what has changed.
func deriveEncoded(b *bundle.Bundle) (json.RawMessage, []publish.Blob, error) {
	e, blobs, err := derive(b)
	return e.encode(), blobs, err
}

// pack returns a skill's SKILL.md if that is all it has, and otherwise an archive.
func pack(b *bundle.Bundle) (kind, file string, data []byte, err error) {
	if len(b.Files) == 1 {
		data, err = b.ReadFile(walk.FileName)
		return typeMarkdown, walk.FileName, data, err
	}
	var archive bytes.Buffer
	err = b.Write(&archive, bundle.ArchiveOptions{Format: bundle.TarGz, Flat: true})
	return typeArchive, b.Name + archiveSuffix, archive.Bytes(), err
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
	f, err := h.find(r.Context(), at)
	if err != nil {
		fail(w, r, err)
		return
	}
	sent := &delivery{ResponseWriter: flight.DropStalled(w)}
	err = h.hold(r.Context(), f, func(data []byte) { send(sent, r, f, data) })
	if err != nil {
		fail(w, r, err)
		return
	}
	isLoad := f.skill != nil && sent.reachedEnd(f.size)
	if isLoad && h.onLoad != nil {
		h.onLoad(*f.skill)
	}
}

// send answers with data, the bytes of f.
func send(w http.ResponseWriter, r *http.Request, f file, data []byte) {
	head := w.Header()
	head.Set("Content-Type", f.mediaType)
	head.Set("X-Content-Type-Options", "nosniff") // a skill is never a page
	head.Set("ETag", f.etag)
	head.Set("Cache-Control", "no-cache") // a withdrawn skill must not live on in a cache
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
}

// fail answers without the text of err, which may tell of the host.
func fail(w http.ResponseWriter, r *http.Request, err error) {
	switch {
	case errors.Is(err, flight.ErrBusy):
		flight.Retry(w)
	case publish.IsUnavailable(err):
		w.Header().Set("Retry-After", "1")
		http.Error(w, "the skills cannot be reached just now; try again", http.StatusServiceUnavailable)
	default:
		http.NotFound(w, r)
	}
}
