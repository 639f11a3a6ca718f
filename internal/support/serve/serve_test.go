package serve_test

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/skills/skills/internal/support/serve"
	. "github.com/skills/skills/internal/testkit"
)

// TestGuard calls the handler itself, so no request leaves the process.
func TestGuard(t *testing.T) {
	drain := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := io.Copy(io.Discard, r.Body); err != nil {
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		}
	})
	for _, c := range []struct {
		loopback                 bool
		token, url, origin, auth string
		body, want               int
	}{
		{loopback: true, url: "localhost:80/mcp", want: 200},
		{loopback: true, url: "[::1]:80/mcp", origin: "http://127.0.0.1:3000", want: 200},
		{loopback: true, url: "proxy.example/mcp", origin: "https://proxy.example", want: 200},
		{loopback: true, url: "evil.example/mcp", want: 403},
		{loopback: true, url: "localhost/mcp", origin: "http://evil.example", want: 403},
		{loopback: true, url: "localhost/mcp", origin: "null", want: 403},
		{loopback: true, url: "localhost/mcp", body: 2 << 20, want: 413},
		{token: "t", url: "skills.example/mcp", auth: "bearer t", want: 200},
		{token: "t", url: "skills.example/mcp", auth: "Bearer u", want: 401},
		{token: "t", url: "skills.example/mcp", want: 401},
		{token: "t", url: "skills.example/healthz", want: 200},
		{url: "skills.example/mcp", origin: "http://evil.example", want: 403},
	} {
		r, w := httptest.NewRequest(http.MethodPost, "http://"+c.url, strings.NewReader(strings.Repeat("x", c.body))), httptest.NewRecorder()
		if r.Header.Set("Authorization", c.auth); c.origin != "" {
			r.Header.Set("Origin", c.origin)
		}
		serve.Guard(drain, c.loopback, serve.Options{Token: c.token, Hosts: []string{"proxy.example"}, Logger: slog.New(slog.DiscardHandler)}).ServeHTTP(w, r)
		Equal(t, []any{c.url, c.origin, w.Code}, []any{c.url, c.origin, c.want})
	}
}

func TestGuardBoundsConcurrentRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		finish := make(chan struct{})
		wait := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/slow" {
				<-finish
			}
		})
		guard := serve.Guard(wait, true, serve.Options{Logger: slog.New(slog.DiscardHandler)})
		get := func(path string) *httptest.ResponseRecorder {
			w := httptest.NewRecorder()
			guard.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "http://localhost"+path, nil))
			return w
		}
		for range 1024 {
			go get("/slow")
		}
		synctest.Wait()
		busy := get("/quick")
		Equal(t, busy.Code, http.StatusServiceUnavailable)
		Equal(t, busy.Header().Get("Retry-After"), "1")
		Equal(t, get("/healthz").Code, http.StatusOK)

		close(finish)
		synctest.Wait()
		Equal(t, get("/quick").Code, http.StatusOK)
	})
}
