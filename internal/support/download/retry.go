package download

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/skills/skills/internal/core/parallel"
)

// A busy server answers 429 or 503, and says in Retry-After when to come back. Without
// that header, the answer is passed on like any other. There are two ways to heed it.
//
// A person is waiting for a download, so [retrying] tries often and soon gives up.
// A process that keeps reading a site must not add to its load, so [sitePauses]
// holds back every caller's requests for as long as the server asks.

const (
	downloadTries = 5
	downloadWait  = time.Minute // all pauses together

	siteTries = 3
	maxPause  = 24 * time.Hour // a mistaken date must not cut a process off for good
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
	giveUp := time.Now().Add(downloadWait)
	if deadline, ok := ctx.Deadline(); ok && deadline.Before(giveUp) {
		giveUp = deadline
	}
	for try := 1; ; try++ {
		resp, err := r.next.RoundTrip(req)
		if err != nil {
			return nil, err
		}
		pause, asked := RetryAfter(resp)
		if !asked {
			return resp, nil
		}
		resp.Body.Close()
		if try == downloadTries || pause > time.Until(giveUp) {
			return nil, fmt.Errorf("the server answered %d: it is busy, and asks to be tried again in %s", resp.StatusCode, max(pause, 0).Round(time.Second))
		}
		if err := parallel.Sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
}

// sitePauses is a transport for requests without bodies. A request waits out its
// origin's pause if its deadline allows, and otherwise fails at once.
type sitePauses struct {
	next http.RoundTripper

	mu        sync.Mutex
	notBefore map[string]time.Time // by origin
}

func (p *sitePauses) RoundTrip(req *http.Request) (*http.Response, error) {
	origin := originOf(req.URL)
	for try := 1; ; try++ {
		if err := p.await(req.Context(), origin); err != nil {
			return nil, err
		}
		resp, err := p.next.RoundTrip(req)
		if err != nil {
			return nil, err
		}
		pause, asked := RetryAfter(resp)
		if !asked {
			return resp, nil
		}
		p.postpone(origin, pause)
		if try == siteTries {
			return resp, nil
		}
		resp.Body.Close()
	}
}

// await returns once origin may be asked. Another request may put that time off meanwhile.
func (p *sitePauses) await(ctx context.Context, origin string) error {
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
		if err := parallel.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

func (p *sitePauses) postpone(origin string, pause time.Duration) {
	now := time.Now()
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.notBefore, func(_ string, until time.Time) bool { return until.Before(now) })
	if until := now.Add(pause); until.After(p.notBefore[origin]) {
		p.notBefore[origin] = until
	}
}

// RetryAfter returns the pause that a busy server asks for, in seconds or as a date.
func RetryAfter(resp *http.Response) (pause time.Duration, asked bool) {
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
