package skillmcp

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/source"
)

const (
	// These leave room for twice a catalog of 100,000 skills, whose entries take about 1.3 KB each.
	maxEntries      = 200_000
	maxPages        = maxEntries / pageSize
	maxListingBytes = 256 << 20
	// A listing may take as long as this many requests may.
	listingTimeouts = 4

	// A server is polled when its listing's time to live is over, within these bounds.
	// One that sends notifications is polled too, at the slowest rate, in case one is lost.
	fastestPoll = 5 * time.Second
	slowestPoll = time.Minute

	maxSidecar     = 64 << 10
	sidecarReaders = 8
)

// A remoteListing is the server's skills at one moment.
type remoteListing struct {
	version  string
	skills   []*slot // by URI
	byKey    map[string]*slot
	problems []source.Problem // the invalid entries
	outdated <-chan struct{}
	expires  time.Time
}

// A slot is one skill of a listing.
type slot struct {
	key    string
	listed *manifest
	latest atomic.Pointer[manifest] // listed, or what skills/get has said since
}

// list asks for every page. What last has of an entry that has not changed is used again.
func (p *peer) list(ctx context.Context, last *remoteListing) (*remoteListing, error) {
	limit := listingTimeouts * p.timeout
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("its listing takes over %v", limit))
	defer cancel()
	p.retireIfDeaf()
	l := &remoteListing{outdated: p.nextChange(), byKey: map[string]*slot{}}
	entries, poll, err := p.pages(ctx)
	if err != nil {
		return nil, err
	}
	l.expires = time.Now().Add(poll)

	version := sha256.New()
	for _, m := range p.manifests(ctx, entries, last) {
		_, _ = fmt.Fprintln(version, m.revision, m.lacksSidecar()) // a hash takes any write
		if m.fault != nil {
			message := "the skill's entry is invalid: " + m.fault.Error()
			l.problems = append(l.problems, source.Problem{Key: p.redact(m.key), Message: p.redact(message)})
			continue
		}
		l.add(m)
	}
	l.version = fmt.Sprintf("%.16x", version.Sum(nil))
	return l, nil
}

// pages returns all entries, and how soon to ask again. It never returns a part of
// them, since a registry would take the rest for deleted.
func (p *peer) pages(ctx context.Context) (entries []json.RawMessage, poll time.Duration, err error) {
	seen := map[string]bool{}
	cursor := ""
	size := 0
	for range maxPages {
		page, via, err := p.call(ctx, methodList, params{Cursor: cursor})
		if err != nil {
			return nil, 0, err
		}
		if page.Skills == nil {
			return nil, 0, errors.New("its answer to skills/list has no list of skills")
		}
		entries = append(entries, page.Skills...)
		cursor = page.NextCursor
		size += len(cursor)
		for _, raw := range page.Skills {
			size += len(raw)
		}
		switch {
		case len(entries) > maxEntries:
			return nil, 0, fmt.Errorf("it lists over %d skills", maxEntries)
		case size > maxListingBytes:
			return nil, 0, fmt.Errorf("its listing is over %d MiB", maxListingBytes>>20)
		case cursor == "":
			return entries, pollAfter(page, via), nil
		case seen[cursor]:
			return nil, 0, errors.New("its listing repeats a cursor")
		}
		seen[cursor] = true
	}
	return nil, 0, fmt.Errorf("its listing has over %d pages", maxPages)
}

func pollAfter(page *reply, via *connection) time.Duration {
	if via.hearsChanges() || page.TTLMs > float64(slowestPoll.Milliseconds()) {
		return slowestPoll
	}
	return max(fastestPoll, time.Duration(page.TTLMs)*time.Millisecond)
}

// manifests reads the entries, and sorts them by URI.
//
// A sidecar can make its skill manual-only, so it is the one file that a listing needs. If
// it cannot be had, the item gets no head: the registry then reads the skill, and reports why not.
func (p *peer) manifests(ctx context.Context, entries []json.RawMessage, last *remoteListing) []*manifest {
	known := map[string]*manifest{}
	if last != nil {
		for _, s := range last.skills {
			known[s.listed.revision] = s.listed
		}
	}
	all := make([]*manifest, len(entries))
	var lacking []*manifest
	for i, raw := range entries {
		m := known[revisionOf(raw)]
		if m == nil || m.lacksSidecar() {
			m = newManifest(raw)
		}
		if m.lacksSidecar() && m.files[source.SidecarFile].size <= maxSidecar {
			lacking = append(lacking, m)
		}
		all[i] = m
	}
	parallel.For(len(lacking), sidecarReaders, func(i int) {
		lacking[i].sidecar, _ = p.fetch(ctx, lacking[i], source.SidecarFile)
	})
	slices.SortStableFunc(all, func(a, b *manifest) int { return strings.Compare(a.uri, b.uri) })
	return all
}

// add gives a skill its key. Two spellings of a URI can give the same one, and are still two
// skills. A URI that is listed twice keeps its key, for the registry to report.
func (l *remoteListing) add(m *manifest) {
	s := &slot{key: m.key, listed: m}
	s.latest.Store(m)
	if other := l.byKey[s.key]; other != nil && other.listed.uri != m.uri {
		s.key = fmt.Sprintf("%.6x/%s", sha256.Sum256([]byte(m.uri)), m.key)
	}
	if l.byKey[s.key] == nil {
		l.byKey[s.key] = s
	}
	l.skills = append(l.skills, s)
}
