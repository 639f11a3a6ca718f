package skills

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/text"
)

// Options configures a [Registry].
type Options struct {
	// Roots are where to look, highest precedence first. With none, there are no skills.
	Roots []Root
	// Index is what [Registry.IndexPrompt] renders.
	Index IndexOptions
	// Logger gets each diagnostic once, when it first appears. Nil discards.
	Logger *slog.Logger
	// Limits bounds the work that files can cause.
	Limits Limits
	// Host is what requirements are checked against. The zero Host is this process.
	Host Host
	// HideUnmet skips a skill whose requirements the host does not meet. Otherwise
	// it is listed, and its prompt states them.
	HideUnmet bool
	// MapPath turns a path of this machine into the one that the model's tools
	// see, say in a container. It applies to every path in a prompt. Returning ""
	// leaves the path out. Nil keeps paths as they are.
	MapPath func(path string) string
	// PollInterval, if positive, makes [Registry.Watch] poll at this pace and use
	// no file events, as on a mount that sends none. Zero lets it choose.
	PollInterval time.Duration
}

// Limits bounds the work that files can cause. Zero means the default.
// A header must end within 64 KiB.
type Limits struct {
	FileBytes int64 // of a file that is opened or read; 16 MiB, and at most 1 GiB
	Depth     int   // levels of folders below a skills folder; 8
	Entries   int   // files and folders listed for one root; 1,000,000
	// PageTokens is how much of a file a prompt shows at once, beside its outline:
	// 10,000, and at least 100. The pages of a skill's body are five times as long.
	PageTokens int
}

// A Registry is a catalog of skills. It is safe for concurrent use, its readers
// take no lock, and there is nothing to close.
type Registry struct {
	*shared
	keep   func(Info) bool // nil keeps all
	remote bool            // the model is on another machine
	cached atomic.Pointer[view]
}

// shared is what a registry has in common with its filtered views.
type shared struct {
	opts       Options
	config     catalog.Config
	project    string
	snapshot   atomic.Pointer[catalog.Snapshot]
	searcher   catalog.Searcher
	whole      *Registry   // the view with no filter
	overBudget atomic.Bool // as last logged

	reloading, leading chan struct{}                 // locks that a context can give up on
	published          atomic.Pointer[chan struct{}] // closed when the snapshot is replaced
	polling            atomic.Pointer[Diagnostic]
}

// New finds the skills in opts.Roots, reading only their headers. It fails for a
// bad option, a finished context, or a [Dir], [Plugin] or [FS] root that exists
// and cannot be read. Every other problem is a [Diagnostic].
func New(ctx context.Context, opts Options) (*Registry, error) {
	r := &Registry{shared: &shared{opts: opts, reloading: make(chan struct{}, 1), leading: make(chan struct{}, 1)}}
	r.whole = r
	published := make(chan struct{})
	r.published.Store(&published)
	if err := r.configure(); err != nil {
		return nil, fmt.Errorf("skills: %w", err)
	}
	snap, err := catalog.Load(ctx, &r.config, nil, false)
	if err != nil {
		return nil, fmt.Errorf("skills: %w", err)
	}
	for _, scan := range snap.Scans {
		if scan.Err != nil {
			return nil, &Error{Op: "read root", Path: scan.Volume.Native(scan.Named), Err: scan.Err}
		}
	}
	r.snapshot.Store(snap)
	r.log(ctx, nil, snap)
	return r, nil
}

func (s *shared) configure() error {
	limits := s.opts.Limits
	if limits.FileBytes < 0 || limits.FileBytes > 1<<30 || limits.Depth < 0 || limits.Entries < 0 ||
		limits.PageTokens != 0 && (limits.PageTokens < 100 || limits.PageTokens > 1<<26) {
		return fmt.Errorf("a limit is out of range: %+v", limits)
	}
	if s.opts.PollInterval < 0 {
		return errors.New("the poll interval is negative")
	}
	if f := s.opts.Index.Format; f != FormatCompact && f != FormatXML {
		return fmt.Errorf("unknown index format %d", f)
	}
	s.opts.Limits.PageTokens = cmp.Or(limits.PageTokens, defaultPage)
	s.opts.Index.Pinned = slices.Clone(s.opts.Index.Pinned)
	s.config = catalog.Config{
		FileBytes: cmp.Or(limits.FileBytes, 16<<20),
		Depth:     cmp.Or(limits.Depth, 8),
		Entries:   cmp.Or(limits.Entries, 1_000_000),
	}
	if s.opts.HideUnmet {
		s.config.Unmet = func(r header.Requirements) string { return text.Some(s.opts.Host.unmet(Requirements(r)), 5) }
	}
	for i, root := range s.opts.Roots {
		if root.root.Plan == nil || root.err != nil {
			return fmt.Errorf("root %d: %w", i, cmp.Or(root.err, errors.New("a zero Root; use Dir, FS or their kin")))
		}
		s.config.Roots = append(s.config.Roots, root.root)
		s.project = cmp.Or(s.project, root.project)
	}
	return nil
}

// Filter returns a live view with only the skills that keep accepts. Every
// method of the view covers only those, and filters intersect. keep is asked
// again at each call, so it may consult state that changes; it must be quick and
// safe for concurrent use. Clashes are settled before filtering, so tenants that
// must not shadow each other need a registry each.
func (r *Registry) Filter(keep func(Info) bool) *Registry {
	view := &Registry{shared: r.shared, keep: keep, remote: r.remote}
	if keep == nil {
		view.keep = r.keep
	} else if r.keep != nil {
		view.keep = func(info Info) bool { return r.keep(info) && keep(info) }
	}
	return view
}

// Remote returns a live view for a model on another machine. Its prompts have no
// path of this one and do not check requirements against it, and its
// [Registry.Read] takes only relative paths. Of a plugin's files outside its
// skills, it serves only those that the skill's body names.
func (r *Registry) Remote() *Registry { return &Registry{shared: r.shared, keep: r.keep, remote: true} }

func (r *Registry) shows(snap *catalog.Snapshot, e *catalog.Entry) bool {
	return r.keep == nil || r.keep(infoOf(e, snap.ID(e)))
}

// A view is the skills that a registry shows, with what is derived from them.
type view struct {
	snap    *catalog.Snapshot
	entries []*catalog.Entry
	index   func() Index
	version func() string
}

func (r *Registry) view() *view {
	snap := r.snapshot.Load()
	v := r.cached.Load()
	if v != nil && v.snap == snap && (r.keep == nil || r.stillShows(v)) {
		return v
	}
	entries := snap.Winners
	if r.keep != nil {
		entries = slices.DeleteFunc(slices.Clone(entries), func(e *catalog.Entry) bool { return !r.shows(snap, e) })
	}
	v = r.newView(snap, entries)
	r.cached.Store(v)
	return v
}

// stillShows reports whether the filter, whose answers may change, picks just the skills of v.
func (r *Registry) stillShows(v *view) bool {
	rest := v.entries
	for _, e := range v.snap.Winners {
		listed := len(rest) > 0 && rest[0] == e
		if listed != r.shows(v.snap, e) {
			return false
		} else if listed {
			rest = rest[1:]
		}
	}
	return true
}

func (r *Registry) newView(snap *catalog.Snapshot, entries []*catalog.Entry) *view {
	return &view{
		snap:    snap,
		entries: entries,
		index:   sync.OnceValue(func() Index { return r.index(snap, entries, r.opts.Index) }),
		version: sync.OnceValue(func() string { return version(entries) }),
	}
}

// List returns every skill that won its name, sorted by name. It includes
// manual-only skills, which the index does not.
func (r *Registry) List() []Info {
	entries := r.view().entries
	infos := make([]Info, len(entries))
	for i, e := range entries {
		infos[i] = infoOf(e, e.Name)
	}
	return infos
}

// Lookup returns the skill that name stands for. It tries the exact name; then
// ignores case and treats space, _ and - alike; then tries a plugin skill's short
// name and the folder's name, where only one skill has it. Otherwise the error
// is [ErrNotFound], with near names or the reason that the skill was skipped.
func (r *Registry) Lookup(name string) (Info, error) {
	snap := r.snapshot.Load()
	e, err := r.find(snap, name)
	if err != nil {
		return Info{}, &Error{Op: "look up", Skill: name, Err: err}
	}
	return infoOf(e, snap.ID(e)), nil
}

func (r *Registry) find(snap *catalog.Snapshot, name string) (*catalog.Entry, error) {
	return snap.Find(name, func(e *catalog.Entry) bool { return r.shows(snap, e) })
}

// Version identifies the catalog: the names, descriptions, hints and invocation
// rules of [Registry.List]. It is equal for equal catalogs, in any process and
// wherever their files are. A body is identified by [Skill.Digest].
func (r *Registry) Version() string { return r.view().version() }

func version(entries []*catalog.Entry) string {
	sum := sha256.New()
	var buf []byte
	for _, e := range entries {
		rare := e.Rare()
		buf = strconv.AppendBool(strconv.AppendBool(buf[:0], e.ManualOnly), e.ModelOnly)
		for _, s := range append([]string{e.Name, e.Description, rare.WhenToUse, rare.ArgumentHint}, rare.Paths...) {
			buf = append(append(strconv.AppendInt(buf, int64(len(s)), 10), ':'), s...)
		}
		sum.Write(buf)
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}
