package wellknown

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/download"
	"github.com/skills/skills/internal/support/publish"
	"github.com/skills/skills/source"
)

const (
	indexTimeout = 30 * time.Second
	skillTimeout = 2 * time.Minute
)

// SourceOptions says how to reach a site.
type SourceOptions struct {
	// Token is sent as a bearer token to the site's own scheme, host and port, and nowhere else.
	Token string
	// Client makes the requests. Nil is [http.DefaultClient].
	Client *http.Client
}

// A Source is a site as a live root: pass it to skills.From. It is a [source.Remote].
//
// A load or reload is one request for the index, which may have 100 MiB and take 30
// seconds. A skill is downloaded when it is opened, and may have 100 MiB and take two
// minutes. Up to 16 MiB of them are kept. A site that sends Retry-After is left alone until then.
//
// The skills are gone if the index answers 404, 410, 401 or 403. Any other failure is an outage.
type Source struct {
	site   *url.URL
	token  string
	client *http.Client

	latest     atomic.Pointer[siteIndex] // nil until the site has given one
	refreshing parallel.Lock             // keeps an older index from replacing a newer one
	downloads  cache
}

// NewSource returns the source for a site, of version 0.2.0 or 0.1.0. address is
// the site, with any base path, or the index itself. It makes no request.
func NewSource(address string, opts SourceOptions) (*Source, error) {
	site, err := url.Parse(address)
	if err != nil {
		return nil, download.ErrBadURL
	}
	isWeb := site.Scheme == "https" || site.Scheme == "http"
	if !isWeb || site.Hostname() == "" {
		return nil, errors.New("a site's URL starts with https:// or http://, and a host")
	}
	token := strings.TrimSpace(opts.Token) // one from a file ends in a line break
	return &Source{
		site:       site,
		token:      token,
		client:     download.ForSite(opts.Client, site, token),
		refreshing: parallel.NewLock(),
	}, nil
}

// Host implements [source.Remote].
func (s *Source) Host() string { return s.site.Host }

// Close drops the skills that were downloaded, and returns nil. A source holds nothing else that needs closing.
func (s *Source) Close() error {
	s.downloads.clear()
	return nil
}

// List implements [source.Source]. A key is a skill's name, and a head has only the name and description that the index gives.
// An entry that cannot be used is among the problems.
func (s *Source) List(ctx context.Context, since string) (source.Listing, error) {
	x, err := s.refresh(ctx, false)
	if err != nil {
		return source.Listing{}, s.report(err)
	}
	if x.version == since {
		return source.Listing{}, source.ErrUnchanged
	}
	items := make([]source.Item, len(x.Skills))
	for i, e := range x.Skills {
		// An entry without a description has no head, so the registry reads the skill itself.
		head, _ := source.Skill{Name: e.Name, Description: e.Description}.Markdown()
		revision := publish.Digest(fmt.Appendf(nil, "%s %q %q", e.Digest, e.Description, e.Files))
		items[i] = source.Item{Key: e.Name, Revision: revision, Head: head}
	}
	listing := source.Listing{Version: x.version, Items: items}
	for _, why := range x.Skipped {
		listing.Problems = append(listing.Problems, source.Problem{Message: s.withoutToken(why)})
	}
	return listing, nil
}

// Files implements [source.Source]. A site keeps no revisions, so it returns the skill
// of the latest index. It fails with [ErrDigest] unless the download matches that.
func (s *Source) Files(ctx context.Context, key, _ string) (fs.FS, error) {
	ctx, cancel := context.WithTimeout(ctx, skillTimeout)
	defer cancel()
	files, err := s.files(ctx, key)
	if err != nil {
		return nil, s.report(err)
	}
	return files, nil
}

// A site may have replaced a skill since its index was read. The old URL then has
// nothing, or other bytes. Only a fresh index tells that from a deletion or a lie.

func (s *Source) files(ctx context.Context, name string) (fs.FS, error) {
	x, err := s.known(ctx)
	if err != nil {
		return nil, err
	}
	const maxAttempts = 3
	for attempt := 1; ; attempt++ {
		e, ok := x.byName[name]
		if !ok {
			return nil, verdict{fs.ErrNotExist, fmt.Errorf("the index has no skill %q", name)}
		}
		files, failure := s.fetch(ctx, x, *e)
		if !mayBeReplaced(failure) || attempt == maxAttempts {
			return files, failure
		}
		fresh, err := s.refresh(ctx, true)
		if err != nil {
			return nil, errors.Join(failure, err)
		}
		if fresh.version == x.version {
			return nil, failure
		}
		x = fresh
	}
}

// mayBeReplaced takes a refusal too, which is how a bucket that cannot be listed answers for a missing key.
func mayBeReplaced(err error) bool {
	return errors.Is(err, ErrDigest) || download.IsGone(err) || download.IsDenied(err)
}

// fetch returns an entry's files, checked. Without a digest nothing tells when they change, so those are not kept.
func (s *Source) fetch(ctx context.Context, x *siteIndex, e Entry) (fs.FS, error) {
	key := e.Name + " " + e.Type + " " + e.Digest
	if files, ok := s.downloads.get(key); ok {
		return files, nil
	}
	files, err := x.Download(ctx, e)
	if err != nil {
		return nil, err
	}
	if err := checkName(files, e.Name); err != nil {
		return nil, err
	}
	if e.Digest != "" {
		s.downloads.put(key, files)
	}
	return files, nil
}

// checkName refuses a skill that was chosen under one name, and would load under another.
func checkName(files fs.FS, listed string) error {
	data, err := fs.ReadFile(files, source.SkillFile)
	if err != nil {
		return fmt.Errorf("download %s: %w", listed, err)
	}
	name := header.Parse(text.Borrow(data)).Name
	if name != "" && name != listed { // one without a name takes its folder's
		return fmt.Errorf("download %s: its SKILL.md has another name than its entry in the index", listed)
	}
	return nil
}
