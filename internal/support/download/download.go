// Package download fetches a URL into memory, within a limit.
package download

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/volume"
)

// Limit is the most bytes of one download.
const Limit = 100 << 20

// Unauthorized is the error for a 401.
type Unauthorized struct{ Host string }

func (e *Unauthorized) Error() string { return e.Host + " answered 401: it needs a valid token" }

// Get returns the body at address, and where redirects led. client and progress
// may be nil. A 404 is ErrNotFound. No error has a secret of any URL on the way.
func Get(ctx context.Context, client *http.Client, address string, progress func(bytes int64)) ([]byte, *url.URL, error) {
	data, final, err := get(ctx, client, address, progress)
	var failed *url.Error
	if errors.As(err, &failed) { // a caller may look at its fields
		failed.URL = Redact(failed.URL)
		failed.Err = Hide(failed.Err, address)
	}
	return data, final, Hide(err, address)
}

// guarded returns a copy of client that is careful with redirects.
func guarded(client *http.Client) *http.Client {
	c := *cmp.Or(client, http.DefaultClient)
	own := c.CheckRedirect
	c.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		next.Header.Del("Referer") // it has the query of the last URL
		if own != nil {
			return own(next, via)
		}
		downgrade := via[len(via)-1].URL.Scheme == "https" && next.URL.Scheme != "https"
		if len(via) >= 10 || downgrade {
			return errors.New("it redirects too often, or from https to http")
		}
		return nil
	}
	return &c
}

func get(ctx context.Context, client *http.Client, address string, progress func(bytes int64)) ([]byte, *url.URL, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, nil, ErrBadURL
	}
	// A digest covers the bytes as they are stored, which Go would otherwise unzip.
	req.Header.Set("Accept-Encoding", "identity")
	resp, err := guarded(client).Do(req)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	switch {
	case resp.StatusCode == http.StatusNotFound:
		return nil, nil, fmt.Errorf("%s: %w", cmp.Or(req.URL.Path, "/"), diag.ErrNotFound)
	case resp.StatusCode == http.StatusUnauthorized:
		return nil, nil, &Unauthorized{resp.Request.URL.Host}
	case resp.StatusCode != http.StatusOK:
		return nil, nil, fmt.Errorf("%s: the server answered %d", cmp.Or(req.URL.Path, "/"), resp.StatusCode)
	case progress == nil:
		progress = func(int64) {}
	}
	body := &meter{Reader: resp.Body, progress: progress, last: time.Now()}
	data, err := volume.ReadAll(body, resp.ContentLength, Limit)
	progress(body.n)
	return data, resp.Request.URL, err
}

type meter struct {
	io.Reader
	progress func(int64)
	n        int64
	last     time.Time
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.n += int64(n)
	if time.Since(m.last) > 250*time.Millisecond {
		m.progress(m.n)
		m.last = time.Now()
	}
	return n, err
}
