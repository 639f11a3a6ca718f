package wellknown_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/source"
	"github.com/skills/skills/source/sourcetest"
	"github.com/skills/skills/wellknown"
)

const (
	indexPath    = wellknown.Prefix + "index.json"
	oldIndexPath = "/.well-known/skills/index.json"
)

// A liveSite counts its requests, and can be made to answer otherwise.
type liveSite struct {
	url         string
	handler     atomic.Pointer[http.Handler]
	requests    atomic.Int64
	conditional atomic.Int64
}

func startSite(t *testing.T, h http.Handler) *liveSite {
	s := &liveSite{}
	s.answer(h)
	s.url = listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		if r.Header.Get("If-None-Match") != "" {
			s.conditional.Add(1)
		}
		(*s.handler.Load()).ServeHTTP(w, r)
	}))
	return s
}

func (s *liveSite) answer(h http.Handler) { s.handler.Store(&h) }

// taken returns the number of requests since it was last called.
func (s *liveSite) taken() int64 { return s.requests.Swap(0) }

func (s *liveSite) source() *wellknown.Source {
	return Must(wellknown.NewSource(s.url, wellknown.SourceOptions{}))
}

// pages is a static site, by path.
type pages map[string]string

func (p pages) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	page, ok := p[r.URL.Path]
	if !ok {
		http.NotFound(w, r)
		return
	}
	_, _ = io.WriteString(w, page)
}

func entryOf(name, url, content string) string {
	return fmt.Sprintf(`{"name": %q, "description": "Does it.", "type": "skill-md", "url": %q, "digest": "sha256:%x"}`, name, url, sha256.Sum256([]byte(content)))
}

func indexOf(entries ...string) string {
	return `{"$schema": "https://schemas.agentskills.io/discovery/0.2.0/schema.json", "skills": [` + strings.Join(entries, ",") + "]}"
}

// teaAt is a site with one skill.
func teaAt(path, content string) pages {
	return pages{indexPath: indexOf(entryOf("tea", path, content)), path: content}
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func TestSourceConforms(t *testing.T) {
	tea := source.Skill{Name: "tea", Description: "Use when: thirsty", Body: "Boil."}
	var memory source.Memory
	OK(t, memory.Put(tea))
	OK(t, memory.Put(source.Skill{Name: "kite", Description: "Flies.", Files: map[string]source.File{"refs/a b.md": {Data: []byte("A")}}}))
	for name, h := range map[string]http.Handler{
		"0.2.0":                  wellknown.NewHandler(Load(t, skills.From(&memory)), wellknown.Options{}),
		"BOM, CRLF and a repair": teaAt("/tea.md", "\ufeff---\r\n# a comment\r\ndescription: Use when: thirsty\r\nname: 'tea'\r\n---\r\nBoil."),
		"no name":                teaAt("/tea.md", "\n---\ndescription: >\n  Brews\n  tea.\n---\nBoil."),
		"no header":              teaAt("/tea.md", "Boil."),
		"0.1.0": pages{
			oldIndexPath:                       `{"skills": [{"name": "tea", "description": "Use when: thirsty", "files": ["SKILL.md"]}]}`,
			"/.well-known/skills/tea/SKILL.md": string(Must(tea.Markdown())),
		},
	} {
		t.Run(name, func(t *testing.T) {
			OK(t, sourcetest.TestSource(t.Context(), startSite(t, h).source(), sourcetest.Options{}))
		})
	}
}

func TestSourceRequests(t *testing.T) {
	var memory source.Memory
	for i := range 1000 {
		files := map[string]source.File{"notes.md": {Data: []byte("Notes.")}}
		OK(t, memory.Put(source.Skill{Name: fmt.Sprint("skill-", i), Description: "Brews.", Body: "Boil.", AllowedTools: []string{"Bash"}, Files: files}))
	}
	site := startSite(t, wellknown.NewHandler(Load(t, skills.From(&memory)), wellknown.Options{}))
	r := Load(t, skills.From(site.source()))
	Equal(t, len(r.List()), 1000)
	got := map[string]int64{"load": site.taken()}
	Equal(t, Must(r.Reload(t.Context())).Empty(), true)
	got["reload"] = site.taken()
	got["conditional"] = site.conditional.Load()
	skill := Must(r.Open("skill-7"))
	Contains(t, skill.Prompt(), "Boil.", "notes.md", `from="`+strings.TrimPrefix(site.url, "http://"))
	Equal(t, len(skill.AllowedTools), 0)
	got["open"] = site.taken()
	Equal(t, string(Must(r.Read("skill-7", "notes.md")).Data), "Notes.")
	got["read"] = site.taken()
	Equal(t, len(r.Search("brews", 3)), 3)
	got["search"] = site.taken()
	Equal(t, got, map[string]int64{"load": 1, "reload": 1, "conditional": 1, "open": 1, "read": 0, "search": 0})
}

func TestOpenAfterTheSiteChanged(t *testing.T) {
	before, after := Skill("tea")+"Old.", Skill("tea")+"New."
	for _, c := range []struct {
		name string
		site pages
		want []error
	}{
		{name: "replaced at its URL", site: teaAt("/a.md", after)},
		{name: "replaced at another URL", site: teaAt("/b.md", after)},
		{"deleted", pages{indexPath: indexOf()}, []error{skills.ErrNotFound}},
		{"a lie", pages{indexPath: teaAt("/a.md", before)[indexPath], "/a.md": after}, []error{skills.ErrUnavailable, wellknown.ErrDigest}},
		{"listed and missing", pages{indexPath: teaAt("/a.md", before)[indexPath]}, []error{skills.ErrUnavailable}},
		{"another name", teaAt("/a.md", Skill("deploy")), []error{skills.ErrUnavailable}},
	} {
		t.Run(c.name, func(t *testing.T) {
			site := startSite(t, teaAt("/a.md", before))
			r := Load(t, skills.From(site.source()))
			site.answer(c.site)
			skill, err := r.Open("tea")
			if c.want == nil {
				OK(t, err)
				Contains(t, skill.Body, "New.")
				return
			}
			for _, want := range c.want {
				if !errors.Is(err, want) {
					t.Errorf("got %v, want %v", err, want)
				}
			}
			Equal(t, errors.Is(err, skills.ErrNotFound), c.name == "deleted")
		})
	}
}

// Published skills take about 580 bytes each of an index.
func TestAnIndexHasRoomForALargeCatalog(t *testing.T) {
	const size = 100_000 * 600
	index := indexOf(entryOf("tea", "/a.md", Skill("tea"))) + strings.Repeat(" ", size)
	site := startSite(t, pages{indexPath: index})
	Equal(t, Names(Load(t, skills.From(site.source())).List()), []string{"tea"})
}

func TestABrokenIndexIsAnOutage(t *testing.T) {
	endless := func(w http.ResponseWriter, _ *http.Request) {
		for spaces := strings.Repeat(" ", 1<<16); ; {
			if _, err := io.WriteString(w, spaces); err != nil {
				return
			}
		}
	}
	for _, c := range []struct {
		name string
		site http.Handler
		kept int
	}{
		{"page", pages{indexPath: "<html>Back soon</html>", oldIndexPath: `{"skills": []}`}, 1},
		{"empty", pages{indexPath: ""}, 1},
		{"other JSON", pages{indexPath: `{"error": "down"}`}, 1},
		{"unknown schema", pages{indexPath: `{"$schema": "9", "skills": []}`}, 1},
		{"500", status(500), 1},
		{"429", status(429), 1},
		{"endless", http.HandlerFunc(endless), 1},
		{"404", status(404), 0},
		{"401", status(401), 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			good := teaAt("/a.md", Skill("tea"))
			site := startSite(t, good)
			r := Load(t, skills.From(site.source()))
			site.answer(c.site)
			_, err := r.Reload(t.Context())
			Equal(t, errors.Is(err, skills.ErrUnavailable), c.kept > 0)
			Equal(t, len(r.List()), c.kept)
			site.answer(good)
			Must(r.Reload(t.Context()))
			Must(r.Open("tea"))
		})
	}
}

// direct calls a handler without a socket, so that a test's clock can be a fake one.
type direct http.HandlerFunc

func (d direct) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	d(w, r)
	resp := w.Result()
	resp.Request = r
	return resp, r.Context().Err()
}

func (d direct) source(token string) *wellknown.Source {
	return Must(wellknown.NewSource("https://site.test", wellknown.SourceOptions{Token: token, Client: &http.Client{Transport: d}}))
}

func TestRetryAfter(t *testing.T) {
	for code, value := range map[int]string{429: "10", 503: "Sat, 01 Jan 2000 00:00:10 GMT"} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			var asked []time.Duration
			src := direct(func(w http.ResponseWriter, _ *http.Request) {
				asked = append(asked, time.Since(start))
				if len(asked) > 1 {
					_, _ = io.WriteString(w, indexOf())
					return
				}
				w.Header().Set("Retry-After", value)
				w.WriteHeader(code)
			}).source("")
			brief, cancel := context.WithTimeout(t.Context(), 5*time.Second)
			defer cancel()
			for range 2 {
				_, err := src.List(brief, "")
				Contains(t, fmt.Sprint(err), "busy")
			}
			Equal(t, time.Since(start), 0)
			Must(src.List(t.Context(), ""))
			Equal(t, asked, []time.Duration{0, 10 * time.Second})
		})
	}
}

func TestASlowSiteTimesOut(t *testing.T) {
	for stalled, want := range map[string]time.Duration{indexPath: 30 * time.Second, "/a.md": 2 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			_, err := direct(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == stalled {
					<-r.Context().Done()
				}
				teaAt("/a.md", Skill("tea")).ServeHTTP(w, r)
			}).source("").Files(t.Context(), "tea", "")
			Equal(t, errors.Is(err, context.DeadlineExceeded), true)
			Equal(t, time.Since(start), want)
		})
	}
}

func TestATokenStaysWithItsOrigin(t *testing.T) {
	const token = "open-sesame"
	for address, want := range map[string]bool{
		"/a.md":                                   true,
		"https://SITE.test:443/a.md":              true,
		"/go?to=/a.md":                            true,
		"http://site.test/a.md":                   false,
		"https://site.test:8443/a.md":             false,
		"https://cdn.test/a.md":                   false,
		"/go?to=https://sub.site.test/a.md":       false,
		"https://cdn.test/go?to=//site.test/a.md": false,
	} {
		t.Run(address, func(t *testing.T) {
			sent := false
			src := direct(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/go" {
					http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusFound)
					return
				}
				sent = r.Header.Get("Authorization") == "Bearer "+token
				pages{indexPath: indexOf(entryOf("tea", address, Skill("tea"))), "/a.md": Skill("tea")}.ServeHTTP(w, r)
			}).source(token + "\n")
			Must(src.Files(t.Context(), "tea", ""))
			Equal(t, sent, want)
		})
	}
	t.Run("said back", func(t *testing.T) {
		src := direct(pages{indexPath: indexOf(entryOf("tea", "/"+token, ""), entryOf(token+"!", "/", ""))}.ServeHTTP).source(token)
		_, err := src.Files(t.Context(), "tea", "")
		Contains(t, fmt.Sprint(err, Must(src.List(t.Context(), "")).Problems), "/***", "***!", "!"+token)
	})
}

func TestNamesStayText(t *testing.T) {
	const file = `it's "100%2e_".md`
	entry := func(name string) string {
		return fmt.Sprintf(`{"name": %q, "description": "Brews.", "files": ["SKILL.md", %q]}`, name, file)
	}
	site := startSite(t, pages{
		oldIndexPath:                       `{"skills": [` + entry("tea") + "," + entry("../tea") + "," + entry("%2e%2e") + "," + entry(`a_"b`) + "]}",
		"/.well-known/skills/tea/SKILL.md": Skill("tea"),
		"/.well-known/skills/tea/" + file:  "A",
	})
	src := site.source()
	r := Load(t, skills.From(src))
	Equal(t, Names(r.List()), []string{"tea"})
	Equal(t, len(r.Diagnostics()), 3)
	Contains(t, fmt.Sprint(r.Diagnostics()), `entry 2, "../tea"`)
	Equal(t, string(Must(fs.ReadFile(Must(src.Files(t.Context(), "tea", "")), file))), "A")
	site.taken()
	_, err := src.Files(t.Context(), "../tea", "")
	Equal(t, errors.Is(err, os.ErrNotExist), true)
	Equal(t, site.taken(), 0)
}

func TestDownloadsAreKeptWithinABound(t *testing.T) {
	content := pages{}
	var entries []string
	for _, name := range []string{"a", "b", "c"} {
		content["/"+name] = Skill(name) + strings.Repeat("x", 6<<20)
		entries = append(entries, entryOf(name, "/"+name, content["/"+name]))
	}
	content[indexPath] = indexOf(entries...)
	site := startSite(t, content)
	src := site.source()
	Must(src.List(t.Context(), ""))
	site.taken()
	downloaded := ""
	for _, name := range strings.Split("abacab", "") {
		Must(src.Files(t.Context(), name, ""))
		downloaded += strings.Repeat(name, int(site.taken()))
	}
	Equal(t, downloaded, "abcb")
}
