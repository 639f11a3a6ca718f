package download

import (
	"cmp"
	"fmt"
	"net/http"
	"time"
)

// The limits of a request that a person is waiting for.
const (
	maxTries = 5
	maxWait  = time.Minute // all pauses together
)

// Retrying returns a copy of client that repeats a request after a 429 or 503 with
// Retry-After. Unlike with [ForSite], no other request is held up. client may be nil.
func Retrying(client *http.Client) *http.Client {
	c := *cmp.Or(client, http.DefaultClient)
	c.Transport = retrying{next: cmp.Or(c.Transport, http.DefaultTransport)}
	return &c
}

// retrying is a transport for requests without bodies.
type retrying struct{ next http.RoundTripper }

func (r retrying) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	giveUp := time.Now().Add(maxWait)
	if deadline, ok := ctx.Deadline(); ok && deadline.Before(giveUp) {
		giveUp = deadline
	}
	for try := 1; ; try++ {
		resp, err := r.next.RoundTrip(req)
		if err != nil {
			return nil, err
		}
		pause, asked := retryAfter(resp)
		if !asked {
			return resp, nil
		}
		resp.Body.Close()
		if try == maxTries || pause > time.Until(giveUp) {
			return nil, fmt.Errorf("the server answered %d: it is busy, and asks to be tried again in %s", resp.StatusCode, max(pause, 0).Round(time.Second))
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
