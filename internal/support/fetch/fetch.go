// Package fetch brings the files of a source to the disk: from git, over HTTP, or out of an archive.
package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/download"
	"github.com/skills/skills/internal/support/spec"
	"github.com/skills/skills/wellknown"
)

// MaxBytes is the most that one source may take on disk.
const MaxBytes = 1 << 30

// A Checkout is a source's files on disk.
type Checkout struct {
	Dir     string // without links
	Commit  string
	Digests map[string]string // from a well-known index, by folder
	// Skipped says what the source has that is not in Dir, and why.
	Skipped []string
	// Failed has the skills of a well-known index that could not be downloaded, by name.
	Failed map[string]error
}

// Options are those of the same names in store.Options.
type Options struct {
	Client   *http.Client
	Timeout  time.Duration
	Progress func(source string, bytes int64)
}

// A Fetcher fetches each source once, into a scratch folder. It is not safe for concurrent use.
type Fetcher struct {
	opts      Options
	temp      string
	checkouts memo[Source, Checkout]
	indexes   memo[string, *siteIndex] // by address
	refs      memo[string, refs]       // by address
}

// A memo keeps answers, and failures too: a server that is down is not asked again for each of its skills.
type memo[K comparable, V any] map[K]answer[V]

type answer[V any] struct {
	value V
	err   error
}

func (m memo[K, V]) get(key K, ask func() (V, error)) (V, error) {
	a, known := m[key]
	if !known {
		a.value, a.err = ask()
		m[key] = a
	}
	return a.value, a.err
}

// New returns a fetcher, which the caller must close.
func New(opts Options) *Fetcher {
	opts.Client = download.Retrying(opts.Client)
	opts.Timeout = cmp.Or(opts.Timeout, 5*time.Minute)
	if opts.Progress == nil {
		opts.Progress = func(string, int64) {}
	}
	return &Fetcher{
		opts:      opts,
		checkouts: memo[Source, Checkout]{},
		indexes:   memo[string, *siteIndex]{},
		refs:      memo[string, refs]{},
	}
}

// Close removes all that was fetched.
func (f *Fetcher) Close() { _ = os.RemoveAll(f.temp) }

// Resolve settles what [Parse] cannot tell without asking the server: what a
// plain URL leads to, and where the branch ends in the URL of a folder's page.
func (f *Fetcher) Resolve(ctx context.Context, src Source) (Source, error) {
	switch {
	case src.page != "":
		return f.resolvePage(ctx, src)
	case src.Kind == WellKnown:
		return f.resolveURL(ctx, src)
	}
	return src, nil
}

// resolveURL tries a URL as a site, as a file, and as a git repository.
func (f *Fetcher) resolveURL(ctx context.Context, src Source) (Source, error) {
	_, asSite := f.index(ctx, src)
	if !errors.Is(asSite, wellknown.ErrNoIndex) {
		return src, asSite
	}
	file := src
	file.Kind = Download
	_, asFile := f.Fetch(ctx, file)
	if asFile == nil {
		return file, nil
	}
	repo := Source{Kind: Git, Ref: src.fragment, Skill: src.Skill}
	repo.Address, repo.Folder = cutFolder(src.Address)
	listed, asRepo := f.listRefs(ctx, repo)
	if len(listed) > 0 {
		return repo, nil
	}
	asRepo = cmp.Or(asRepo, errNoBranch)
	return src, fmt.Errorf("%w; and as a download: %w; and as a repository: %w", asSite, asFile, asRepo)
}

// Unchanged reports whether src is still at a commit, or for a skill of a site
// at a digest, without fetching its files. It is false whenever that cannot be told.
func (f *Fetcher) Unchanged(ctx context.Context, src Source, commit, digest string) bool {
	switch src.Kind {
	case Local, Download:
		return false
	case WellKnown:
		return digest != "" && f.listedDigest(ctx, src) == digest
	}
	return commit != "" && f.isAt(ctx, src, commit)
}

// Fetch returns the files of src. Of a site that is only src.Skill, if it is set.
func (f *Fetcher) Fetch(ctx context.Context, src Source) (Checkout, error) {
	whole := Source{Kind: src.Kind, Address: src.Address, Ref: src.Ref}
	if src.Kind == WellKnown {
		whole.Skill = src.Skill
		whole.Digest = src.Digest
	}
	return f.checkouts.get(whole, func() (Checkout, error) { return f.fetch(ctx, whole) })
}

func (f *Fetcher) fetch(ctx context.Context, src Source) (Checkout, error) {
	ctx, cancel := f.begin(ctx, src)
	defer cancel()
	dir, err := f.scratch()
	if err != nil {
		return Checkout{}, err
	}
	dir = filepath.Join(dir, topName(src))
	var c Checkout
	switch src.Kind {
	case Local:
		c, err = openLocal(src.Address, dir)
	case WellKnown:
		c, err = f.downloadSite(ctx, src, dir)
	case Download:
		c, err = f.downloadFile(ctx, src, dir)
	default:
		c, err = f.clone(ctx, src, dir)
	}
	if err != nil {
		return Checkout{}, err
	}
	c.Dir, err = filepath.EvalSymlinks(c.Dir)
	return c, err
}

// begin says that a wait for src starts, and limits it.
func (f *Fetcher) begin(ctx context.Context, src Source) (context.Context, context.CancelFunc) {
	if src.Kind != Local {
		f.opts.Progress(src.Shown(), 0)
	}
	return context.WithTimeout(ctx, f.opts.Timeout)
}

// scratch returns a new, empty folder.
func (f *Fetcher) scratch() (string, error) {
	if f.temp == "" {
		temp, err := os.MkdirTemp("", "skills")
		if err != nil {
			return "", err
		}
		f.temp = temp
	}
	return os.MkdirTemp(f.temp, "")
}

// topName names a checkout's folder, and with it a skill at its top that has no other name.
func topName(src Source) string {
	name, _, _ := strings.Cut(filepath.ToSlash(src.Public()), "?")
	if walk.IsSkillFile(path.Base(name)) {
		name = path.Dir(name)
	}
	name, _, _ = strings.Cut(path.Base(name), ".")
	return spec.Slug(name)
}

// sizeOf returns about how much of the disk dir takes.
func sizeOf(dir string) (size int64) {
	const blockSize = 4096
	_ = filepath.WalkDir(dir, func(_ string, d fs.DirEntry, err error) error { // files come and go meanwhile
		if err != nil {
			return nil //nolint:nilerr // the rest still counts
		}
		if info, err := d.Info(); err == nil {
			size += max(info.Size(), blockSize)
		}
		return nil
	})
	return size
}
