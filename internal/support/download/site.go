package download

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
)

// ForSite returns a copy of client for lasting use with one site. It honours
// Retry-After, and sends token, if any, to the site's origin alone. client may be nil.
func ForSite(client *http.Client, site *url.URL, token string) *http.Client {
	c := *cmp.Or(client, http.DefaultClient)
	next := cmp.Or(c.Transport, http.DefaultTransport)
	if token != "" {
		next = WithToken(next, site, token)
	}
	c.Transport = &patient{next: next, notBefore: map[string]time.Time{}}
	return &c
}

// WithToken returns a transport that sends a bearer token to the site's origin alone.
func WithToken(next http.RoundTripper, site *url.URL, token string) http.RoundTripper {
	return bearer{next: next, origin: originOf(site), token: token}
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// originOf returns a URL's scheme, host and port in one spelling.
func originOf(u *url.URL) string {
	return u.Scheme + "://" + strings.ToLower(u.Hostname()) + ":" + cmp.Or(u.Port(), defaultPorts[u.Scheme])
}

// A bearer adds its token below the client, which therefore has no header to copy to where a redirect leads.
type bearer struct {
	next          http.RoundTripper
	origin, token string
}

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	if b.stayedHome(req) {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+b.token)
	}
	return b.next.RoundTrip(req)
}

// stayedHome reports whether req, and each that was redirected on the way to
// it, is for the token's origin. Another host must not choose what the token fetches.
func (b bearer) stayedHome(req *http.Request) bool {
	for req != nil && originOf(req.URL) == b.origin {
		if req.Response == nil {
			return true
		}
		req = req.Response.Request
	}
	return false
}

// A server that answers 429 or 503 with Retry-After gets no request before that
// time, from any caller. A request waits for it if its deadline allows, and otherwise
// fails at once. Without the header, the answer is passed on like any other.

const (
	maxAttempts = 3
	maxPause    = 24 * time.Hour // a mistaken date must not cut a process off for good
)

// patient is a transport for requests without bodies.
type patient struct {
	next http.RoundTripper

	mu        sync.Mutex
	notBefore map[string]time.Time // by origin
}

func (p *patient) RoundTrip(req *http.Request) (*http.Response, error) {
	origin := originOf(req.URL)
	for attempt := 1; ; attempt++ {
		if err := p.await(req.Context(), origin); err != nil {
			return nil, err
		}
		resp, err := p.next.RoundTrip(req)
		if err != nil {
			return nil, err
		}
		pause, asked := retryAfter(resp)
		if !asked {
			return resp, nil
		}
		p.postpone(origin, pause)
		if attempt == maxAttempts {
			return resp, nil
		}
		resp.Body.Close()
	}
}

// await returns once origin may be asked. Another request may put that time off meanwhile.
func (p *patient) await(ctx context.Context, origin string) error {
	for {
		p.mu.Lock()
		until := p.notBefore[origin]
		p.mu.Unlock()
		pause := time.Until(until)
		if pause <= 0 {
			return nil
		}
		if deadline, ok := ctx.Deadline(); ok && !until.Before(deadline) {
			return fmt.Errorf("the server is busy, and asks for no request before %s", until.Format(time.RFC3339))
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (p *patient) postpone(origin string, pause time.Duration) {
	now := time.Now()
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.notBefore, func(_ string, until time.Time) bool { return until.Before(now) })
	if until := now.Add(pause); until.After(p.notBefore[origin]) {
		p.notBefore[origin] = until
	}
}

// retryAfter returns the pause that a busy server asks for, in seconds or as a date.
func retryAfter(resp *http.Response) (pause time.Duration, asked bool) {
	if resp.StatusCode != http.StatusTooManyRequests && resp.StatusCode != http.StatusServiceUnavailable {
		return 0, false
	}
	value := resp.Header.Get("Retry-After")
	seconds, err := strconv.ParseUint(value, 10, 32)
	if err == nil || errors.Is(err, strconv.ErrRange) {
		return min(time.Duration(seconds)*time.Second, maxPause), true
	}
	date, err := http.ParseTime(value)
	if err != nil {
		return 0, false
	}
	return min(time.Until(date), maxPause), true
}
