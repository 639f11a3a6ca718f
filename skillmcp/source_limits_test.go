package skillmcp_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/skillmcp"
)

func always(answer http.HandlerFunc) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, r *http.Request) bool {
		answer(w, r)
		return true
	}
}

func endless(contentType, start string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		chunk := bytes.Repeat([]byte("x"), 64<<10)
		_, err := io.WriteString(w, start)
		for err == nil {
			_, err = w.Write(chunk)
		}
	}
}

func stall(_ http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice a client that leaves
	<-r.Context().Done()
}

func TestAMisbehavingServerIsAnOutage(t *testing.T) {
	pages := func(skills []any, next func(string) string) func(*mock) {
		return func(m *mock) {
			m.onList = func(cursor string) (*mockResult, error) {
				return &mockResult{Skills: skills, NextCursor: next(cursor)}, nil
			}
		}
	}
	longer := func(cursor string) string { return cursor + "x" }
	answers := func(answer http.HandlerFunc) func(*mock) { return func(m *mock) { m.onHTTP = always(answer) } }
	for name, c := range map[string]struct {
		spoil   func(*mock)
		timeout time.Duration
		want    string
	}{
		"repeating cursor": {spoil: pages([]any{}, func(string) string { return "same" }), want: "repeats a cursor"},
		"ever-new cursors": {spoil: pages([]any{}, longer), want: "over 2000 pages"},
		"endless skills":   {spoil: pages(make([]any, 30_000), longer), want: "over 200000 skills"},
		"no list":          {spoil: pages(nil, func(string) string { return "" }), want: "no list of skills"},
		"endless JSON":     {spoil: answers(endless("application/json", `{"`)), want: "over 32 MiB"},
		"endless event":    {spoil: answers(endless("text/event-stream", "data: ")), want: "over 32 MiB"},
		"slow":             {spoil: answers(stall), timeout: time.Second, want: "no answer in 1s"},
		"not found":        {spoil: answers(http.NotFound), want: "Not Found"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMock(t)
			m.put("skill://tea", skillFile("tea", "Steep."))
			r := Load(t, skills.From(dial(t, m.url, skillmcp.SourceOptions{Client: &http.Client{Timeout: c.timeout}})))
			m.change(func() { c.spoil(m) })
			_, err := r.Reload(t.Context())
			wantError(t, err, skills.ErrUnavailable)
			Contains(t, fmt.Sprint(r.Diagnostics()), c.want)
			Equal(t, Names(r.List()), []string{"tea"})

			m.change(func() {
				m.onList = nil
				m.onHTTP = nil
			})
			Must(r.Reload(t.Context()))
			Contains(t, Must(r.Open("tea")).Prompt(), "Steep.")
		})
	}
}

func TestAFileOverTheLimitIsNotFetched(t *testing.T) {
	m := newMock(t)
	m.put("skill://tea", skillFile("tea", "Steep."), func(e object) { firstFile(e)["size"] = 17 << 20 })
	_, err := readRemote(t, dial(t, m.url, skillmcp.SourceOptions{}), "tea", "SKILL.md")
	wantError(t, err, skills.ErrTooLarge)
	Equal(t, m.takeCalls(), []string{"skills/list"})
}

func TestABusyServerIsAskedAgain(t *testing.T) {
	m := newMock(t)
	refusals := 2
	m.change(func() {
		m.onList = func(string) (*mockResult, error) {
			if refusals == 0 {
				return &mockResult{Skills: []any{}}, nil
			}
			refusals--
			return nil, &jsonrpc.Error{Code: skillmcp.CodeBusy, Message: "busy"}
		}
	})
	Must(dial(t, m.url, skillmcp.SourceOptions{}).List(t.Context(), ""))
	Equal(t, len(m.takeCalls()), 3)
}

func TestRetryAfter(t *testing.T) {
	t.Run("a short one is waited for", func(t *testing.T) {
		m := newMock(t)
		var refused atomic.Pointer[time.Time]
		m.change(func() {
			m.onHTTP = func(w http.ResponseWriter, _ *http.Request) bool {
				now := time.Now()
				if refused.CompareAndSwap(nil, &now) {
					w.Header().Set("Retry-After", "1")
					w.WriteHeader(http.StatusTooManyRequests)
					return true
				}
				if now.Sub(*refused.Load()) < time.Second {
					t.Error("asked again too soon")
				}
				return false
			}
		})
		Must(dial(t, m.url, skillmcp.SourceOptions{}).List(t.Context(), ""))
	})
	for name, header := range map[string]string{"seconds": "600", "date": time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)} {
		t.Run("a long one holds for later calls: "+name, func(t *testing.T) {
			var requests atomic.Int32
			src := dial(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				requests.Add(1)
				w.Header().Set("Retry-After", header)
				w.WriteHeader(http.StatusServiceUnavailable)
			})).URL, skillmcp.SourceOptions{})
			for range 3 {
				_, err := src.List(t.Context(), "")
				Contains(t, fmt.Sprint(err), "asks to be left")
			}
			Equal(t, requests.Load(), 1)
		})
	}
}

func TestATokenStaysWithItsEndpoint(t *testing.T) {
	const token, key = "token-of-the-test", "key-in-the-query"
	elsewhere := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request left its server") }))
	redirect := func(to string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/moved" {
				t.Error("a token crossed a redirect")
			}
			http.Redirect(w, r, to+"?t="+token, http.StatusTemporaryRedirect)
		}
	}
	for name, c := range map[string]struct {
		answer http.HandlerFunc
		want   string
		denied bool
	}{
		"redirect to another host": {answer: redirect(elsewhere.URL), want: "redirects to " + elsewhere.URL},
		"redirect on the host":     {answer: redirect("/moved"), want: "/moved"},
		"refused":                  {answer: func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }, want: "check the token", denied: true},
		"broken connection":        {answer: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, want: "key=***"},
		"said back": {want: "bad Bearer ***", answer: func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(http.StatusBadRequest)
			_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32603,"message":"bad %s %s"}}`, r.Header.Get("Authorization"), key)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := dial(t, serve(t, c.answer).URL+"?key="+key, skillmcp.SourceOptions{Token: token}).List(t.Context(), "")
			Contains(t, fmt.Sprint(err), c.want)
			Equal(t, errors.Is(err, fs.ErrPermission), c.denied)
			for ; err != nil; err = errors.Unwrap(err) {
				if strings.Contains(err.Error(), token) || strings.Contains(err.Error(), key) {
					t.Errorf("a secret is in %q", err)
				}
			}
		})
	}
}

func TestARedirectOnTheHostIsFollowedWithoutAToken(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/mcp", http.RedirectHandler("/mcp/", http.StatusTemporaryRedirect))
	mux.Handle("/mcp/", newOrigin(t, "tea").handler(true))
	r := Load(t, skills.From(dial(t, serve(t, mux).URL+"/mcp", skillmcp.SourceOptions{})))
	Equal(t, Names(r.List()), []string{"tea"})
}

func TestAServerThatCannotNotifyIsPolled(t *testing.T) {
	t.Parallel() // it waits for a poll
	m := newMock(t)
	m.change(func() {
		m.onHTTP = func(w http.ResponseWriter, r *http.Request) bool {
			listens := r.Header.Get("Mcp-Method") == "subscriptions/listen"
			if listens {
				w.WriteHeader(http.StatusMethodNotAllowed)
			}
			return listens
		}
	})
	src := dial(t, m.url, skillmcp.SourceOptions{})
	before := Must(src.List(t.Context(), ""))
	m.put("skill://tea", skillFile("tea", "Steep."))
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	OK(t, src.Wait(ctx, before.Version))
	Equal(t, len(Must(src.List(ctx, before.Version)).Items), 1)
}

func TestAContextEndsTheWaitForAConnection(t *testing.T) {
	src := dial(t, serve(t, http.HandlerFunc(stall)).URL, skillmcp.SourceOptions{})
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := src.List(ctx, "")
	wantError(t, err, context.DeadlineExceeded)
}

func TestEndpointsThatAreRefused(t *testing.T) {
	for _, endpoint := range []string{"", "localhost:8080", "file:///skills", "https://", "https://me:pass word@/%zz"} {
		if _, err := skillmcp.NewSource(endpoint, skillmcp.SourceOptions{}); err == nil || strings.Contains(err.Error(), "pass word") {
			t.Errorf("%q: got %v", endpoint, err)
		}
	}
}
