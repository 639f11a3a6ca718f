package skillmcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skills/skills/internal/support/download"
)

const (
	// maxAnswer has room for the largest file, as base64 or as text with many escapes.
	maxAnswer     = 32 << 20
	maxRetryAfter = time.Hour
	maxRedirects  = 5
)

var errHugeAnswer = fmt.Errorf("an answer is over %d MiB", maxAnswer>>20)

// A webServer is what the connections to one HTTP endpoint share.
type webServer struct {
	endpoint string
	token    string
	client   http.Client
	paused   atomic.Pointer[retryLater] // the last Retry-After
}

func (w *webServer) transport(c *connection) mcp.Transport {
	client := w.client
	client.Timeout = 0 // it would cut the stream of notifications; each request has its own
	client.CheckRedirect = w.checkRedirect
	client.Transport = &exchanger{server: w, conn: c, next: cmp.Or(client.Transport, http.DefaultTransport)}
	return &mcp.StreamableClientTransport{Endpoint: w.endpoint, HTTPClient: &client, MaxEventSize: 2 * maxAnswer}
}

// checkRedirect keeps requests on their server. With a token, it keeps them at the endpoint.
func (w *webServer) checkRedirect(req *http.Request, via []*http.Request) error {
	first := via[0].URL
	sameOrigin := req.URL.Scheme == first.Scheme && req.URL.Host == first.Host
	if sameOrigin && w.token == "" && len(via) <= maxRedirects {
		return nil
	}
	return &remoteError{message: "it redirects to " + req.URL.String() + "; use that URL if you trust it"}
}

func (w *webServer) redact(message string) string {
	if w.token != "" {
		message = strings.ReplaceAll(message, w.token, "***")
	}
	return download.Hide(errors.New(message), w.endpoint).Error()
}

// A retryLater is the status 429 or 503.
type retryLater struct{ at time.Time }

func (e *retryLater) Error() string {
	if wait := time.Until(e.at).Round(time.Second); wait > 0 {
		return fmt.Sprintf("it is busy, and asks to be left for %v", wait)
	}
	return "it is busy or down"
}

// An exchanger sits under the SDK, which sends no fixed token, shows no status or header,
// reads an answer of any size, and says nothing when its notifications stop.
type exchanger struct {
	server *webServer
	conn   *connection
	next   http.RoundTripper
}

func (x *exchanger) RoundTrip(req *http.Request) (*http.Response, error) {
	if later := x.server.paused.Load(); later != nil && time.Now().Before(later.at) {
		if req.Body != nil {
			_ = req.Body.Close() // it is in memory
		}
		return nil, later
	}
	ctx, cancel := context.WithCancel(req.Context())
	stop := context.AfterFunc(x.conn.wire, cancel)
	release := func() {
		stop()
		cancel()
	}
	req = req.Clone(ctx)
	if x.server.token != "" {
		req.Header.Set("Authorization", "Bearer "+x.server.token)
	}
	resp, err := x.next.RoundTrip(req)
	if err != nil {
		release()
		return nil, err
	}
	body := &answerBody{ReadCloser: resp.Body, release: release}
	body.abort, _ = ctx.Value(abortKey{}).(context.CancelCauseFunc)
	resp.Body = body

	if asksForStream(req) { // a server may refuse that and still serve
		x.watchStream(resp, body)
		return resp, nil
	}
	if err := x.refusal(resp); err != nil {
		_ = body.Close() // unread
		return nil, err
	}
	return resp, nil
}

// asksForStream reports whether req asks for notifications, in the old protocol's way or the new one's.
func asksForStream(req *http.Request) bool {
	return req.Method == http.MethodGet || req.Header.Get("Mcp-Method") == "subscriptions/listen"
}

// watchStream takes the end of a stream as a hint, since a server that restarts may have other skills.
func (x *exchanger) watchStream(resp *http.Response, body *answerBody) {
	isStream := strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream")
	if resp.StatusCode != http.StatusOK || !isStream {
		return
	}
	x.conn.hasStream.Store(true)
	release := body.release
	body.release = func() {
		release()
		x.conn.lostStream.Store(true)
		if x.conn.inUse.Err() == nil {
			x.conn.peer.announce()
		}
	}
}

func (x *exchanger) refusal(resp *http.Response) error {
	switch resp.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		return errDenied
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		pause, _ := download.RetryAfter(resp) // without the header, the caller's own backoff applies
		later := &retryLater{at: time.Now().Add(min(pause, maxRetryAfter))}
		x.server.paused.Store(later)
		return later
	}
	return nil
}

// An answerBody fails past maxAnswer.
type answerBody struct {
	io.ReadCloser
	size    int
	abort   context.CancelCauseFunc // of the request, if a call waits for it; the SDK would lose the cause
	release func()
}

func (b *answerBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.size += n
	if b.size <= maxAnswer {
		return n, err
	}
	if b.abort != nil {
		b.abort(errHugeAnswer)
	}
	return 0, errHugeAnswer
}

func (b *answerBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
