package wellknown_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/wellknown"
)

func TestHandlerRefusesOtherRequests(t *testing.T) {
	r, _ := Registry(t, Files{"kite/SKILL.md": Skill("kite")})
	h := wellknown.NewHandler(r, wellknown.Options{})
	for name, c := range map[string]struct {
		method, path string
		want         int
	}{
		"a write":     {http.MethodPut, "index.json", http.StatusMethodNotAllowed},
		"a long path": {http.MethodGet, strings.Repeat("a", 4<<10), http.StatusRequestURITooLong},
	} {
		t.Run(name, func(t *testing.T) {
			w := httptest.NewRecorder()
			h.ServeHTTP(w, httptest.NewRequest(c.method, wellknown.Prefix+c.path, nil))
			Equal(t, w.Code, c.want)
		})
	}
}

func TestAnOldURLLingersWithinBounds(t *testing.T) {
	for name, c := range map[string]struct {
		edits int
		wait  time.Duration
		want  int
	}{
		"within a minute":  {1, 59 * time.Second, http.StatusOK},
		"after a minute":   {1, 61 * time.Second, http.StatusNotFound},
		"after 16 edits":   {16, 0, http.StatusOK},
		"after more edits": {17, 0, http.StatusNotFound},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r, dir := Registry(t, Files{"kite/SKILL.md": Skill("kite")})
				h := wellknown.NewHandler(r, wellknown.Options{})
				list := func() *wellknown.Index {
					time.Sleep(time.Millisecond) // the clock is a fake one, and moves only so
					return Must(wellknown.Discover(t.Context(), &http.Client{Transport: direct(h.ServeHTTP)}, "https://site.test"))
				}
				first := list().Skills[0]
				for i := range c.edits {
					Write(t, dir, Files{"kite/SKILL.md": Skill("kite") + fmt.Sprint(i)})
					list()
				}
				time.Sleep(c.wait)
				Equal(t, get(h, first.URL).Code, c.want)
			})
		})
	}
}

func TestEntriesThatCannotBeUsedAreNamed(t *testing.T) {
	tea := entryOf("tea", "/a.md", "")
	for name, c := range map[string]struct{ index, want string }{
		"twice":       {indexOf(tea, tea), "its name is there twice"},
		"no digest":   {indexOf(tea, `{"name": "kite", "type": "skill-md", "url": "/b.md"}`), "no SHA-256 digest"},
		"no SKILL.md": {`{"skills": [{"name": "tea", "files": ["SKILL.md"]}, {"name": "kite", "files": ["a.md"]}]}`, "lack SKILL.md"},
	} {
		t.Run(name, func(t *testing.T) {
			index := Must(wellknown.Discover(t.Context(), nil, listen(t, pages{indexPath: c.index})))
			Equal(t, len(index.Skills), 1)
			Contains(t, fmt.Sprint(index.Skipped), "entry 2", c.want)
		})
	}
}

func TestAPageAtTheFirstLoadIsAnOutage(t *testing.T) {
	site := startSite(t, pages{indexPath: "<html>Back soon</html>"})
	_, err := site.source().List(t.Context(), "")
	Equal(t, err != nil && !errors.Is(err, fs.ErrNotExist), true)
	_, err = skills.New(t.Context(), skills.Options{Roots: []skills.Root{skills.From(site.source())}})
	Equal(t, errors.Is(err, skills.ErrUnavailable), true)
}

// The index holds the digests, so whoever can change it on the way chooses the skills.
func TestARedirectCannotLeaveHTTPS(t *testing.T) {
	site := direct(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Scheme == "https" {
			http.Redirect(w, r, "http://site.test"+r.URL.Path, http.StatusFound)
			return
		}
		teaAt("/a.md", Skill("tea")).ServeHTTP(w, r)
	})
	_, err := wellknown.Discover(t.Context(), &http.Client{Transport: site}, "https://site.test")
	Contains(t, fmt.Sprint(err), "from https to http")
}

func TestRedirectsEnd(t *testing.T) {
	for name, c := range map[string]struct {
		policy   func(*http.Request, []*http.Request) error
		requests int
	}{
		"after ten":               {nil, 10},
		"when the client says so": {func(*http.Request, []*http.Request) error { return errors.New("no") }, 1},
	} {
		t.Run(name, func(t *testing.T) {
			requests := 0
			site := direct(func(w http.ResponseWriter, r *http.Request) {
				if requests++; requests < 50 {
					http.Redirect(w, r, r.URL.Path, http.StatusFound)
				}
			})
			_, err := wellknown.Discover(t.Context(), &http.Client{Transport: site, CheckRedirect: c.policy}, "https://site.test")
			Equal(t, err != nil, true)
			Equal(t, requests, c.requests)
		})
	}
}

func TestABusySiteIsTriedThreeTimes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		requests := 0
		site := direct(func(w http.ResponseWriter, _ *http.Request) {
			requests++
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusServiceUnavailable)
		})
		_, err := site.source("").List(t.Context(), "")
		Contains(t, fmt.Sprint(err), "503")
		Equal(t, requests, 3)
	})
}
