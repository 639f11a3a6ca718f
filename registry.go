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
	"sync/atomic"
	"time"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/parallel"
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

const (
	defaultFileBytes = 16 << 20
	mostFileBytes    = 1 << 30
	defaultDepth     = 8
	defaultEntries   = 1_000_000

	// A page is measured in tokens.
	defaultPage = 10_000
	leastPage   = 100
	mostPage    = 1 << 26
)

// withDefaults returns l with each zero replaced, or an error for a limit that is out of range.
func (l Limits) withDefaults() (Limits, error) {
	filled := Limits{
		FileBytes:  cmp.Or(l.FileBytes, defaultFileBytes),
		Depth:      cmp.Or(l.Depth, defaultDepth),
		Entries:    cmp.Or(l.Entries, defaultEntries),
		PageTokens: cmp.Or(l.PageTokens, defaultPage),
	}
	tooLow := filled.FileBytes < 0 || min(filled.Depth, filled.Entries) < 0 || filled.PageTokens < leastPage
	tooHigh := filled.FileBytes > mostFileBytes || filled.PageTokens > mostPage
	if tooLow || tooHigh {
		return Limits{}, fmt.Errorf("a limit is out of range: %+v", l)
	}
	return filled, nil
}

// settings is how skills are read and shown. It never changes, so views share it.
type settings struct {
	Options         // checked, with its defaults, and without its roots
	project project // the first Project root
	remote  bool    // the model is on another machine
}

func newSettings(opts Options) (*settings, error) {
	var err error
	if opts.Limits, err = opts.Limits.withDefaults(); err != nil {
		return nil, err
	}
	if opts.PollInterval < 0 {
		return nil, errors.New("the poll interval is negative")
	}
	if f := opts.Index.Format; f != FormatCompact && f != FormatXML {
		return nil, fmt.Errorf("unknown index format %d", f)
	}
	opts.Index.Pinned = slices.Clone(opts.Index.Pinned)
	opts.Roots = nil
	return &settings{Options: opts}, nil
}

func (s *settings) catalogConfig() *catalog.Config {
	config := &catalog.Config{FileBytes: s.Limits.FileBytes, Depth: s.Limits.Depth, Entries: s.Limits.Entries}
	if s.HideUnmet {
		config.Unmet = func(r header.Requirements) string { return text.Some(s.Host.unmet(Requirements(r)), 5) }
	}
	return config
}

// A Registry is a catalog of skills. It is safe for concurrent use, its readers
// take no lock, and there is nothing to close.
type Registry struct {
	settings *settings
	levels   []level // its own roots first, then those of each registry that it is layered over
	memo     atomic.Pointer[memo]
	live     *Registry // for a snapshot, the registry that it was taken of
}

// A tier is the roots of one call to New or Layer, which all views of them share.
type tier struct {
	*catalog.Catalog
	log      *logbook
	watching parallel.Lock // held by the one Watch that does the work for all
	polling  atomic.Pointer[Diagnostic]
}

// New finds the skills in opts.Roots, reading only their headers. It fails for a
// bad option, a finished context, or a [Dir], [Plugin], [FS] or [From] root that
// exists and cannot be read, which in an outage is [ErrUnavailable]. Every other
// problem is a [Diagnostic].
func New(ctx context.Context, opts Options) (*Registry, error) {
	s, err := newSettings(opts)
	if err != nil {
		return nil, fmt.Errorf("skills: %w", err)
	}
	return load(ctx, s, opts.Roots, nil)
}

// load returns a registry of roots, above the given levels.
func load(ctx context.Context, s *settings, roots []Root, below []level) (*Registry, error) {
	planned, err := unwrapRoots(roots)
	if err != nil {
		return nil, fmt.Errorf("skills: %w", err)
	}
	t := &tier{watching: parallel.NewLock()}
	s = s.withProject(roots, t)
	t.log = &logbook{settings: s, withBudget: below == nil}
	config := s.catalogConfig()
	config.Published = t.log.published
	if t.Catalog, err = catalog.Load(ctx, config, planned); err != nil {
		return nil, fmt.Errorf("skills: %w", err)
	}
	for _, layer := range t.Snapshot().Layers {
		if layer.Err != nil {
			return nil, &Error{Op: "read root", Path: shownRootPath(layer.Root, layer.Root.Named), Err: layer.Err}
		}
	}
	t.log.published(ctx, nil, t.Snapshot())
	return &Registry{settings: s, levels: slices.Concat([]level{{tier: t}}, below)}, nil
}

// List returns every skill that won its name, sorted by name. It includes
// manual-only skills, which the index does not.
func (r *Registry) List() []Info {
	members, _ := r.view().List()
	return infosOf(members)
}

// Lookup returns the skill that name stands for. It tries the exact name; then
// ignores case and treats space, _ and - alike; then tries a plugin skill's short
// name and the folder's name, where only one skill has it. Otherwise the error
// is [ErrNotFound], with near names or the reason that the skill was skipped.
func (r *Registry) Lookup(name string) (Info, error) {
	m, err := r.view().Find(name)
	if err != nil {
		return Info{}, &Error{Op: "look up", Skill: name, Err: err}
	}
	return infoOf(m.Entry, m.ID), nil
}

// Version identifies the catalog: the names, descriptions, hints and invocation
// rules of [Registry.List]. It is equal for equal catalogs, in any process and
// wherever their files are. A body is identified by [Skill.Digest].
func (r *Registry) Version() string {
	if known := r.memoFor(r.stamp()).version.Load(); known != nil {
		return *known
	}
	members, stamp := r.view().List()
	return *r.memoFor(stamp).version.get(func() string { return version(members) })
}

func version(members []catalog.Member) string {
	sum := sha256.New()
	var buf []byte
	for _, m := range members {
		extras := m.Extras()
		buf = strconv.AppendBool(buf[:0], m.ManualOnly)
		buf = strconv.AppendBool(buf, m.ModelOnly)
		if m.NameOnly {
			buf = append(buf, "name-only"...)
		}
		for _, field := range append([]string{m.Name, m.Description, extras.WhenToUse, extras.ArgumentHint}, extras.Paths...) {
			buf = strconv.AppendInt(buf, int64(len(field)), 10)
			buf = append(buf, ':')
			buf = append(buf, field...)
		}
		sum.Write(buf)
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}
