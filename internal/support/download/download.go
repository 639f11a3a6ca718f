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

// A statusError is any other answer that has no content.
type statusError struct {
	path string
	code int
}

func (e *statusError) Error() string {
	if e.code == http.StatusNotFound {
		return fmt.Sprintf("%s: %v", e.path, diag.ErrNotFound)
	}
	return fmt.Sprintf("%s: the server answered %d", e.path, e.code)
}

func (e *statusError) Is(target error) bool {
	return target == diag.ErrNotFound && e.code == http.StatusNotFound
}

// IsGone reports whether err is a server's answer that it has no such thing.
func IsGone(err error) bool {
	var status *statusError
	return errors.As(err, &status) && (status.code == http.StatusNotFound || status.code == http.StatusGone)
}

// IsDenied reports whether err is a server's refusal of this client.
func IsDenied(err error) bool {
	var status *statusError
	if errors.As(err, &status) {
		return status.code == http.StatusForbidden
	}
	return errors.As(err, new(*Unauthorized))
}

// A Request says what to fetch.
type Request struct {
	URL      string
	Limit    int64             // the most bytes of the body
	ETag     string            // of the copy that the caller has, or ""
	Fresh    bool              // a cache on the way must ask the server first
	Progress func(bytes int64) // may be nil
}

// A Response is what was fetched.
type Response struct {
	Data      []byte
	URL       *url.URL // where redirects led
	ETag      string
	Unchanged bool // the caller's copy still stands, so there is no Data
}

// Get is [Fetch] for a body of up to [Limit] bytes. It also returns where redirects led.
func Get(ctx context.Context, client *http.Client, address string, progress func(bytes int64)) ([]byte, *url.URL, error) {
	resp, err := Fetch(ctx, client, Request{URL: address, Limit: Limit, Progress: progress})
	return resp.Data, resp.URL, err
}

// Fetch makes a GET request. client may be nil. A 404 is ErrNotFound.
// No error has a secret of any URL on the way.
func Fetch(ctx context.Context, client *http.Client, r Request) (Response, error) {
	resp, err := fetch(ctx, client, r)
	var failed *url.Error
	if errors.As(err, &failed) { // a caller may look at its fields
		failed.URL = Redact(failed.URL)
		failed.Err = Hide(failed.Err, r.URL)
	}
	return resp, Hide(err, r.URL)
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

func fetch(ctx context.Context, client *http.Client, r Request) (Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, r.URL, nil)
	if err != nil {
		return Response{}, ErrBadURL
	}
	// Go would otherwise unzip a tar.gz that is labelled as encoded. See decode.
	req.Header.Set("Accept-Encoding", "identity")
	if r.ETag != "" {
		req.Header.Set("If-None-Match", r.ETag)
	}
	if r.Fresh {
		req.Header.Set("Cache-Control", "no-cache")
	}
	resp, err := guarded(client).Do(req)
	if err != nil {
		return Response{}, err
	}
	defer resp.Body.Close()
	final := cmp.Or(resp.Request, req).URL // a caller's own transport need not set it
	switch {
	case resp.StatusCode == http.StatusNotModified && r.ETag != "":
		return Response{URL: final, ETag: r.ETag, Unchanged: true}, nil
	case resp.StatusCode == http.StatusUnauthorized:
		return Response{}, &Unauthorized{final.Host}
	case resp.StatusCode != http.StatusOK:
		return Response{}, &statusError{path: cmp.Or(req.URL.Path, "/"), code: resp.StatusCode}
	}
	progress := r.Progress
	if progress == nil {
		progress = func(int64) {}
	}
	body := &meter{Reader: resp.Body, progress: progress, last: time.Now()}
	data, err := volume.ReadAll(body, resp.ContentLength, r.Limit)
	progress(body.n)
	if err != nil {
		return Response{}, err
	}
	data, err = decode(data, resp.Header.Get("Content-Encoding"), r.Limit)
	return Response{Data: data, URL: final, ETag: resp.Header.Get("ETag")}, err
}

// A meter tells how much has been read, four times a second.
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
