package main

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/support/serve"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/skillmcp"
	"github.com/skills/skills/wellknown"
)

// serveHere runs skillctl serve in this process, on loopback, until the test ends.
func serveHere(t testing.TB, roots ...string) (url string) {
	log, w := io.Pipe()
	cmd := newCommand()
	cmd.SetArgs(append([]string{"serve", "--http", "127.0.0.1:0"}, roots...))
	cmd.SetErr(w)
	var wg sync.WaitGroup
	wg.Go(func() { w.CloseWithError(cmd.ExecuteContext(t.Context())) })
	t.Cleanup(wg.Wait)
	for lines := bufio.NewScanner(log); url == "" && lines.Scan(); {
		url = regexp.MustCompile(`http://[\d.:]+`).FindString(lines.Text())
	}
	wg.Go(func() { _, _ = io.Copy(io.Discard, log) })
	return url
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}, Timeout: time.Minute}

// fetch makes one request, which must succeed: a GET, or with a method an MCP call.
func fetch(w io.Writer, url, method, params string) error {
	req := Must(http.NewRequest(http.MethodGet, url, nil))
	if method != "" {
		req = Must(http.NewRequest(http.MethodPost, url, strings.NewReader(fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": %q, "params": %s}`, method, params))))
		req.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	start := make([]byte, 40)
	n, _ := io.ReadFull(resp.Body, start)
	if resp.StatusCode != http.StatusOK || strings.Contains(string(start), `"error"`) {
		return fmt.Errorf("%s %s: %s %s", url, params, resp.Status, start)
	}
	Must(w.Write(start[:n]))
	_, err = io.Copy(w, resp.Body)
	return err
}

func entries(url string) ([]wellknown.Entry, error) {
	var b strings.Builder
	var index struct{ Skills []wellknown.Entry }
	if err := fetch(&b, url+wellknown.Prefix+"index.json", "", ""); err != nil {
		return nil, err
	}
	err := json.Unmarshal([]byte(b.String()), &index)
	return index.Skills, err
}

// hammer has each client make its requests, and returns their rate and 99th percentile.
func hammer(t testing.TB, clients, requests int, request func() error) (perSecond float64, p99 time.Duration) {
	times := make([]time.Duration, clients*requests)
	start := time.Now()
	var wg sync.WaitGroup
	for part := range slices.Chunk(times, requests) {
		wg.Go(func() {
			for i := range part {
				begun := time.Now()
				if err := request(); err != nil {
					t.Error(err)
					return
				}
				part[i] = time.Since(begun)
			}
		})
	}
	wg.Wait()
	slices.Sort(times)
	return float64(len(times)) / time.Since(start).Seconds(), times[len(times)*99/100]
}

// duringEdits has 200 clients fetch and check skills while they are edited in
// place. It returns the heap after each round.
func duringEdits(t testing.TB, n, rounds, requests int) (heaps []float64) {
	dir := Generate(t, n, 8300)
	url := serveHere(t, "--root", dir)
	defer client.CloseIdleConnections()
	// What is promised is that a skill stays as it was published, so each protocol publishes those that are edited.
	for _, e := range Must(entries(url))[:10] {
		OK(t, fetch(io.Discard, url+"/mcp", "resources/read", `{"uri": "skill://`+e.Name+`/SKILL.md"}`))
	}
	done := make(chan struct{})
	var wg sync.WaitGroup
	defer wg.Wait()
	defer close(done)
	wg.Go(func() {
		for tick, i := time.Tick(20*time.Millisecond), 0; ; i++ {
			select {
			case <-done:
				return
			case <-tick:
			}
			name := fmt.Sprintf("skill-%06d", i%10)
			Must(0, os.WriteFile(dir+"/"+name+"/"+[]string{"SKILL.md", "notes.md"}[i/10%2], []byte(Skill(name)+fmt.Sprint(i)), 0o644))
		}
	})
	for range rounds {
		all := Must(entries(url))
		hammer(t, 200, requests, func() error {
			e := all[rand.IntN([]int{10, len(all)}[rand.IntN(2)])]
			switch rand.IntN(20) {
			case 0:
				return fetch(io.Discard, url+wellknown.Prefix+"index.json", "", "")
			case 1, 2:
				return fetch(io.Discard, url+"/mcp", "resources/read", `{"uri": "skill://`+all[rand.IntN(10)].Name+`/SKILL.md"}`)
			}
			sum := sha256.New()
			if err := fetch(sum, url+wellknown.Prefix+e.URL, "", ""); err != nil || fmt.Sprintf("sha256:%x", sum.Sum(nil)) == e.Digest {
				return err
			}
			return fmt.Errorf("%s does not match its digest", e.URL)
		})
		runtime.GC()
		runtime.GC()
		var m runtime.MemStats
		runtime.ReadMemStats(&m)
		heaps = append(heaps, float64(m.HeapAlloc)/1e6)
	}
	return heaps
}

func TestServeDuringEdits(t *testing.T) { duringEdits(t, 20, 2, 5) }

// BenchmarkServeDuringEdits makes 200,000 requests; run it with -benchtime=1x.
func BenchmarkServeDuringEdits(b *testing.B) {
	for b.Loop() {
		heaps := duringEdits(b, 10_000, 10, 100)
		b.ReportMetric(heaps[0], "MB-first-round")
		b.ReportMetric(heaps[len(heaps)-1], "MB-last-round")
	}
}

// bareServer is the SDK and nothing else: one handler that gives each skill's
// SKILL.md from memory, over the transport that skillctl serve uses.
func bareServer(b *testing.B, dir string, all []wellknown.Entry) (url string) {
	texts := map[string]string{}
	for _, e := range all {
		texts["skill://"+e.Name+"/SKILL.md"] = string(Must(os.ReadFile(dir + "/" + e.Name + "/SKILL.md")))
	}
	read := func(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		content := &mcp.ResourceContents{URI: req.Params.URI, MIMEType: "text/markdown", Text: texts[req.Params.URI]}
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{content}}, nil
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "bare"}, nil)
	server.AddResourceTemplate(&mcp.ResourceTemplate{Name: "skill", URITemplate: "skill://{+path}"}, read)
	bare := httptest.NewServer(serve.Transport(server, serve.Reads))
	b.Cleanup(bare.Close)
	return bare.URL
}

// BenchmarkServe has 16 clients ask skillctl serve, and then its rivals, for the same
// bytes. Those are http.FileServer on its export, and a bare server of the MCP SDK.
func BenchmarkServe(b *testing.B) {
	dir := Generate(b, 10_000, 8300)
	site := b.TempDir()
	all := Must(wellknown.Export(b.Context(), Load(b, skills.Dir(dir)), site, wellknown.Options{}))
	files := httptest.NewServer(http.FileServer(http.Dir(site)))
	defer files.Close()
	bare := bareServer(b, dir, all)
	ours := serveHere(b, "--root", dir)
	defer client.CloseIdleConnections()
	Must(entries(ours))

	type request func() error
	anySkill := func() wellknown.Entry { return all[rand.IntN(len(all))] }
	skill := func(url string) request {
		return func() error { return fetch(io.Discard, url+wellknown.Prefix+anySkill().URL, "", "") }
	}
	index := func(url string) request {
		return func() error { return fetch(io.Discard, url+wellknown.Prefix+"index.json", "", "") }
	}
	read := func(url string) request {
		return func() error {
			return fetch(io.Discard, url+"/mcp", "resources/read", `{"uri": "skill://`+anySkill().Name+`/SKILL.md"}`)
		}
	}
	list := func() error {
		return fetch(io.Discard, ours+"/mcp", "skills/list", `{"cursor": "skills-after:`+anySkill().Name+`"}`)
	}
	// Each protocol reads and scans a skill when it is first asked for, which no rival has to.
	for _, e := range all {
		OK(b, fetch(io.Discard, ours+"/mcp", "skills/get", `{"uri": "skill://`+e.Name+`/SKILL.md"}`))
	}

	for _, c := range []struct {
		name     string
		requests int
		ours     request
		rivals   map[string]request
	}{
		{"skill", 1000, skill(ours), map[string]request{"FileServer": skill(files.URL)}},
		{"index", 100, index(ours), map[string]request{"FileServer": index(files.URL)}},
		{"mcp-read", 500, read(ours), map[string]request{"FileServer": skill(files.URL), "bare-SDK": read(bare)}},
		{"mcp-list", 20, list, nil},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				rate, p99 := hammer(b, 16, c.requests, c.ours)
				b.ReportMetric(rate, "req/s")
				b.ReportMetric(p99.Seconds()*1e3, "ms-p99")
				for name, rival := range c.rivals {
					theirs, p99 := hammer(b, 16, c.requests, rival)
					b.ReportMetric(rate/theirs, "x-"+name)
					b.ReportMetric(p99.Seconds()*1e3, "ms-p99-"+name)
				}
			}
		})
	}
}

// BenchmarkAfterAnEdit times the first index and the first skills/list after one of
// 100,000 skills was edited and reloaded. Run it with -benchtime=5x.
func BenchmarkAfterAnEdit(b *testing.B) {
	dir := Generate(b, 100_000, 1000)
	r := Load(b, skills.Dir(dir))
	server := mcp.NewServer(&mcp.Implementation{Name: "edited"}, nil)
	Must(skillmcp.Attach(server, r, skillmcp.Options{}))
	mux := http.NewServeMux()
	mux.Handle("/mcp", serve.MCP(server, serve.Reads))
	mux.Handle(wellknown.Prefix, wellknown.NewHandler(r, wellknown.Options{}))
	site := httptest.NewServer(mux)
	defer site.Close()

	edits := 0
	for _, c := range []struct{ name, path, method string }{
		{"index", wellknown.Prefix + "index.json", ""},
		{"skills-list", "/mcp", "skills/list"},
	} {
		b.Run(c.name, func(b *testing.B) {
			OK(b, fetch(io.Discard, site.URL+c.path, c.method, "{}"))
			for b.Loop() {
				b.StopTimer()
				edits++
				Write(b, dir, Files{"skill-000007/SKILL.md": Skill("skill-000007") + fmt.Sprint(edits)})
				Must(r.Reload(b.Context()))
				b.StartTimer()
				OK(b, fetch(io.Discard, site.URL+c.path, c.method, "{}"))
			}
		})
	}
}
