package skillmcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/support/download"
	"github.com/skills/skills/source"
)

// SourceOptions says how to reach a server over HTTP.
type SourceOptions struct {
	// Token is sent as a bearer token, to the endpoint alone. It is in no error.
	Token string
	// Client makes the requests. Nil means [http.DefaultClient]. Its Timeout, or else
	// 30 seconds, is how long one answer may take. Its CheckRedirect is not used.
	Client *http.Client
}

// ErrNoExtension is the cause of a failure when the server does not declare [Extension].
var ErrNoExtension = errors.New("it does not offer skills: it lacks the extension " + Extension)

// A Source is the skills of an MCP server, for skills.From. It is a [source.Source],
// a [source.Waiter] and a [source.Remote]. It connects when it is first used, and again after it has
// lost the server. A file is fetched when it is read, and checked against the server's listing.
type Source struct {
	peer    *peer
	listing parallel.Lock // one at a time, so that an older listing never replaces a newer

	mu   sync.Mutex
	last *remoteListing // nil before the first
}

var (
	_ source.Waiter = (*Source)(nil)
	_ source.Remote = (*Source)(nil)
)

// NewSource returns the source of the server at an http or https endpoint. It sends nothing yet.
func NewSource(endpoint string, opts SourceOptions) (*Source, error) {
	address, err := url.Parse(endpoint)
	if err != nil {
		return nil, fmt.Errorf("MCP server: %w", download.ErrBadURL)
	}
	isHTTP := address.Scheme == "http" || address.Scheme == "https"
	if !isHTTP || address.Hostname() == "" {
		return nil, errors.New("MCP server: the URL must start with https:// or http://, and name a host")
	}
	web := &webServer{
		endpoint: endpoint,
		token:    strings.TrimSpace(opts.Token),
		client:   *cmp.Or(opts.Client, http.DefaultClient),
	}
	p := newPeer(address.Host, web.transport)
	p.timeout = cmp.Or(web.client.Timeout, p.timeout)
	p.redact = web.redact
	return &Source{peer: p, listing: parallel.NewLock()}, nil
}

// NewTransportSource returns the source of a server on any transport, such as an
// [mcp.CommandTransport]. label is your name for the server, which a model is shown.
// transport is called for each connection, since most transports can be used only once.
func NewTransportSource(label string, transport func() mcp.Transport) *Source {
	p := newPeer(label, func(c *connection) mcp.Transport {
		c.hasStream.Store(true) // notifications come the same way as answers
		return transport()
	})
	return &Source{peer: p, listing: parallel.NewLock()}
}

// Host implements [source.Remote]. It is the endpoint's host and port, or the label.
func (s *Source) Host() string { return s.peer.label }

// Close ends the connection and the calls in progress. Later calls fail as in an outage.
func (s *Source) Close() error {
	s.peer.close()
	return nil
}

// List implements [source.Source]. An entry that breaks the extension's rules is among the problems.
func (s *Source) List(ctx context.Context, since string) (source.Listing, error) {
	l, err := s.relist(ctx)
	if err != nil {
		return source.Listing{}, err
	}
	if l.version == since {
		return source.Listing{}, source.ErrUnchanged
	}
	items := make([]source.Item, len(l.skills))
	for i, slot := range l.skills {
		items[i] = slot.listed.item(slot.key)
	}
	return source.Listing{Version: l.version, Items: items, Problems: slices.Clone(l.problems)}, nil
}

func (s *Source) relist(ctx context.Context) (*remoteListing, error) {
	if err := s.listing.Acquire(ctx); err != nil {
		return nil, err
	}
	defer s.listing.Release()
	l, err := s.peer.list(ctx, s.lastListing())
	if err != nil {
		return nil, s.peer.explain(ctx, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last = l
	return l, nil
}

func (s *Source) lastListing() *remoteListing {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last
}

// Files implements [source.Source]. A server keeps no revisions, so it gives the skill as it is now.
func (s *Source) Files(ctx context.Context, key, _ string) (fs.FS, error) {
	l := s.lastListing()
	if l == nil {
		var err error
		if l, err = s.relist(ctx); err != nil {
			return nil, err
		}
	}
	slot := l.byKey[key]
	if slot == nil {
		return nil, &fs.PathError{Op: "open", Path: key, Err: fs.ErrNotExist}
	}
	folder := &remoteFolder{ctx: ctx, peer: s.peer, slot: slot}
	if _, err := folder.show(slot.latest.Load()); err != nil {
		return nil, s.peer.explain(ctx, err)
	}
	return folder, nil
}

// Wait implements [source.Waiter]. It returns when the server tells of a change or the
// connection ends, and otherwise when it is time to poll.
func (s *Source) Wait(ctx context.Context, since string) error {
	l := s.lastListing()
	if l == nil || l.version != since {
		return nil
	}
	poll := time.NewTimer(time.Until(l.expires))
	defer poll.Stop()
	select {
	case <-l.outdated:
		return nil
	case <-poll.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
