package eval_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	. "github.com/skills/skills/internal/testkit"
)

// A visit is what came of opening a page in Chromium.
type visit struct {
	dom      string   // once the page had loaded
	console  []string // every message
	requests []string // the paths that were asked for, the page's own aside
}

// browse serves a page on loopback and opens it in headless Chromium. page is given the server's address.
func browse(t *testing.T, page func(origin string) string) visit {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	var mu sync.Mutex
	var v visit
	server := httptest.NewUnstartedServer(nil)
	html := page("http://" + server.Listener.Addr().String())
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/report.html" {
			w.Header().Set("Content-Type", "text/html") // the page must name its own encoding, as on a disk
			fmt.Fprint(w, html)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		v.requests = append(v.requests, r.URL.Path)
	})
	server.Start()
	defer server.Close()

	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--no-proxy-server",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--user-data-dir=" + t.TempDir(), "--enable-logging=stderr", "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root without it
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var log bytes.Buffer
	cmd := exec.CommandContext(ctx, chromium, append(args, server.URL+"/report.html")...)
	cmd.Stderr = &log
	cmd.WaitDelay = 10 * time.Second
	dom, err := cmd.Output()
	if err != nil {
		t.Fatalf("chromium: %v\n%s", err, &log)
	}
	server.Close() // waits for the handlers
	v.dom = string(dom)
	for line := range strings.Lines(log.String()) {
		if strings.Contains(line, ":CONSOLE") {
			v.console = append(v.console, line)
		}
	}
	return v
}

// markup is text that would fetch three files and run a script, if a page took it for HTML.
func markup(origin string) string {
	return `</pre></title><img src="` + origin + `/image"><link rel="stylesheet" href="` + origin + `/style">` +
		`<script src="` + origin + `/script"></script>` +
		`<script>document.documentElement.id = "script" + "-ran"; console.error("oops")</script>`
}

func TestReportInChromium(t *testing.T) {
	t.Run("text stays text", func(t *testing.T) {
		v := browse(t, func(origin string) string { return render(t, reportOf(markup(origin))) })
		Contains(t, v.dom, "Pass rates", "<svg", "✓ Pass", "✗ Fail", "Flagged checks", "Triggers", "Descriptions tried",
			"&lt;script&gt;document.documentElement.id", "!<script", "!<img", "!script-ran")
		if diff := cmp.Diff([]string(nil), v.console); diff != "" {
			t.Errorf("console messages:\n%s", diff)
		}
		if diff := cmp.Diff([]string(nil), v.requests); diff != "" {
			t.Errorf("requests:\n%s", diff)
		}
	})

	t.Run("the policy stops markup that got in", func(t *testing.T) {
		v := browse(t, func(origin string) string {
			return strings.Replace(render(t, reportOf("tea")), "</main>", markup(origin), 1)
		})
		Contains(t, v.dom, "<script", "!script-ran")
		Contains(t, strings.Join(v.console, ""), "Content Security Policy")
		if diff := cmp.Diff([]string(nil), v.requests); diff != "" {
			t.Errorf("requests:\n%s", diff)
		}
	})

	// Without this, the silence above could be a browser that reports nothing.
	t.Run("the same markup acts in a bare page", func(t *testing.T) {
		v := browse(t, markup)
		Contains(t, v.dom, "script-ran")
		Contains(t, strings.Join(v.console, ""), "oops")
		Contains(t, strings.Join(v.requests, " "), "/image", "/style", "/script")
	})
}
