package wellknown_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/wellknown"
)

var catalog = Files{
	"kite/SKILL.md": Skill("kite"), "kite/wind.md": "North.", "kite/.env": "secret", "kite/out": "-> ../private", "private": "secret",
	"x/SKILL.md": "---\nname: Green Tea\ndescription: Use when: thirsty\n---\n", "ship/SKILL.md": Skill("ship", "disable-model-invocation: true"),
}

func listen(t testing.TB, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func get(h http.Handler, path string, header ...string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(http.MethodGet, wellknown.Prefix+path, nil), httptest.NewRecorder()
	if header != nil {
		r.Header.Set(header[0], header[1])
	}
	h.ServeHTTP(w, r)
	return w
}

func TestHandler(t *testing.T) {
	r, dir := Registry(t, catalog)
	var log bytes.Buffer
	hidden := ""
	h := wellknown.NewHandler(r.Filter(func(info skills.Info) bool { return info.Name != hidden }), wellknown.Options{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	url := listen(t, h) + "/base"
	index := Must(wellknown.Discover(t.Context(), nil, url))
	tea, kite := index.Skills[0], index.Skills[1]
	Equal(t, []any{len(index.Skills), tea.Name, tea.Type, kite.Type}, []any{2, "green-tea", "skill-md", "archive"})
	wind := func(x *wellknown.Index, e wellknown.Entry) string {
		files := Must(x.Download(t.Context(), e))
		Equal(t, Must(fs.Glob(files, "*")), []string{"SKILL.md", "wind.md"})
		return string(Must(fs.ReadFile(files, "wind.md")))
	}
	Equal(t, wind(index, kite), "North.")
	for path, kind := range map[string]string{"index.json": "application/json", tea.URL: "text/markdown", kite.URL: "application/gzip"} {
		w := get(h, path)
		Contains(t, w.Header().Get("Content-Type"), kind)
		Contains(t, w.Body.String(), "!"+dir)
		Equal(t, get(h, path, "If-None-Match", w.Header().Get("ETag")).Code, http.StatusNotModified)
	}
	for _, path := range []string{"", "kite", "kite/.env", "../private", "ship/SKILL.md"} {
		Equal(t, get(h, path).Code, http.StatusNotFound)
	}
	Equal(t, strings.Count(log.String(), "skill=ship"), 1)
	Equal(t, strings.Count(log.String(), "left out .env"), 1)

	// A replica with a copy of the files gives the same bytes, also for a URL that it never listed.
	other, _ := Registry(t, catalog)
	replica := wellknown.NewHandler(other, wellknown.Options{})
	for _, path := range []string{kite.URL, "index.json"} {
		Equal(t, get(replica, path).Body.String(), get(h, path).Body.String())
	}

	// After an edit, with no reload, the new digest and the old each match their bytes.
	Write(t, dir, Files{"kite/wind.md": "South."})
	newer := Must(wellknown.Discover(t.Context(), nil, url))
	Equal(t, []string{wind(newer, newer.Skills[1]), wind(index, kite)}, []string{"South.", "North."})

	hidden = "kite"
	Equal(t, get(h, newer.Skills[1].URL).Code, http.StatusNotFound)
	Write(t, dir, Files{"new/SKILL.md": Skill("new")})
	Must(r.Reload(t.Context()))
	Contains(t, get(h, "index.json").Body.String(), `"name":"new"`, "!kite")
	Contains(t, get(wellknown.NewHandler(r, wellknown.Options{ManualOnly: true}), "index.json").Body.String(), `"name":"ship"`)
}

func TestExport(t *testing.T) {
	r, dir := Registry(t, catalog)
	site := Tree(t, Files{wellknown.Prefix + "mine.txt": "Mine."})
	first := Must(wellknown.Export(t.Context(), r, site, wellknown.Options{}))
	Equal(t, string(Must(os.ReadFile(site+wellknown.Prefix+"index.json"))), get(wellknown.NewHandler(r, wellknown.Options{}), "index.json").Body.String())
	OK(t, os.RemoveAll(dir+"/x"))
	Write(t, dir, Files{"kite/wind.md": "South."})
	second := Must(wellknown.Export(t.Context(), r, site, wellknown.Options{Prune: true}))
	Equal(t, []int{len(first), len(second)}, []int{2, 1})
	files := os.DirFS(site + wellknown.Prefix)
	Equal(t, [][]string{Must(fs.Glob(files, "*")), Must(fs.Glob(files, "*/*/*"))}, [][]string{{"index.json", "kite", "mine.txt"}, {second[0].URL}})
	index := Must(wellknown.Discover(t.Context(), nil, listen(t, http.FileServer(http.Dir(site)))))
	Must(index.Download(t.Context(), index.Skills[0]))
}

func TestClient(t *testing.T) {
	entry := func(name, kind, content string) string {
		return fmt.Sprintf(`{"name": %q, "type": %q, "url": "/tea.md", "digest": "sha256:%x", "extra": 1}`, name, kind, sha256.Sum256([]byte(content)))
	}
	url := listen(t, http.FileServer(http.Dir(Tree(t, Files{
		"tea.md": Skill("tea"),
		"new/.well-known/agent-skills/index.json": `{"$schema": "https://schemas.agentskills.io/discovery/0.2.0/schema.json", "skills": [` +
			strings.Join([]string{entry("tea", "skill-md", Skill("tea")), entry("swapped", "skill-md", "other"), entry("../x", "skill-md", ""), entry("odd", "oci", ""), "7"}, ",") + "]}",
		"old/.well-known/agent-skills/index.json":    "<html>A page for every path</html>",
		"old/.well-known/skills/index.json":          `{"skills": [{"name": "tea", "files": ["SKILL.md", "refs/a b.md"]}, {"name": "out", "files": ["SKILL.md", "../tea/SKILL.md"]}]}`,
		"old/.well-known/skills/tea/SKILL.md":        Skill("tea"),
		"old/.well-known/skills/tea/refs/a b.md":     "A",
		"future/.well-known/agent-skills/index.json": `{"$schema": "https://example.com/9", "skills": []}`,
	}))))
	index := Must(wellknown.Discover(t.Context(), nil, url+"/new/"))
	Equal(t, []int{len(index.Skills), len(index.Skipped)}, []int{2, 3})
	Equal(t, string(Must(fs.ReadFile(Must(index.Download(t.Context(), index.Skills[0])), "SKILL.md"))), Skill("tea"))
	if _, err := index.Download(t.Context(), index.Skills[1]); !errors.Is(err, wellknown.ErrDigest) {
		t.Errorf("a swapped file gave %v", err)
	}
	index = Must(wellknown.Discover(t.Context(), nil, url+"/old"))
	Equal(t, []any{len(index.Skipped), string(Must(fs.ReadFile(Must(index.Download(t.Context(), index.Skills[0])), "refs/a b.md")))}, []any{1, "A"})
	for path, want := range map[string]string{"/future": "does not know", "/none": "no index"} {
		_, err := wellknown.Discover(t.Context(), nil, url+path)
		Contains(t, fmt.Sprint(err), want)
	}
}
