package wellknown_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/wellknown"
)

var stored = Files{"kite/SKILL.md": Skill("kite"), "kite/wind.md": "North.", "tea/SKILL.md": Skill("tea")}

func TestAnOutageIsNotADeletion(t *testing.T) {
	for name, root := range FlakyRoots {
		t.Run(name, func(t *testing.T) {
			storage := NewFlaky(stored)
			dir := t.TempDir()
			r := Load(t, root(storage), skills.Dir(dir))
			warm := wellknown.NewHandler(r, wellknown.Options{})
			var index struct{ Skills []wellknown.Entry }
			OK(t, json.Unmarshal(get(warm, "index.json").Body.Bytes(), &index))
			kite := index.Skills[0]

			storage.Opens.Store(0)
			get(warm, "index.json")
			Equal(t, storage.Opens.Load(), 0)

			// The new skill changes the catalog, so every skill is checked again.
			storage.Down.Store(true)
			Write(t, dir, Files{"new/SKILL.md": Skill("new")})
			_, err := r.Reload(t.Context())
			Contains(t, fmt.Sprint(err), skills.ErrUnavailable.Error())
			Contains(t, get(warm, "index.json").Body.String(), kite.Digest, `"tea"`, `"new"`)
			Equal(t, get(warm, kite.URL).Code, http.StatusOK)

			cold := wellknown.NewHandler(r, wellknown.Options{})
			for _, path := range []string{"index.json", kite.URL} {
				w := get(cold, path)
				Equal(t, w.Code, http.StatusServiceUnavailable)
				Equal(t, w.Header().Get("Retry-After"), "1")
				Contains(t, w.Body.String(), "!"+BackendText)
			}
			storage.Down.Store(false)
			Equal(t, get(cold, "index.json").Body.String(), get(warm, "index.json").Body.String())
		})
	}
}

func TestARequestEndsWithItsContext(t *testing.T) {
	type traceKey struct{}
	storage := NewFlaky(stored)
	h := wellknown.NewHandler(Load(t, skills.From(storage)), wellknown.Options{})
	stalled := make(chan struct{}, 1)
	stall := func(ctx context.Context, name string) {
		if name == "kite/wind.md" && ctx.Value(traceKey{}) != nil {
			stalled <- struct{}{}
			<-t.Context().Done() // it ignores ctx
		}
	}
	storage.OnOpen.Store(&stall)
	status := func(ctx context.Context) int {
		w := httptest.NewRecorder()
		h.ServeHTTP(w, httptest.NewRequestWithContext(ctx, http.MethodGet, wellknown.Prefix+"index.json", nil))
		return w.Code
	}

	traced, cancel := context.WithCancel(context.WithValue(t.Context(), traceKey{}, true))
	defer cancel()
	first := make(chan int)
	go func() { first <- status(traced) }()
	<-stalled
	hurried, stop := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer stop()
	Equal(t, status(hurried), http.StatusServiceUnavailable)
	cancel()
	Equal(t, <-first, http.StatusServiceUnavailable)
	Contains(t, get(h, "index.json").Body.String(), `"kite"`, `"tea"`)
}

func TestADamagedSkillStaysWhileItIsListed(t *testing.T) {
	r, dir := Registry(t, stored)
	h := wellknown.NewHandler(r, wellknown.Options{})
	want := get(h, "index.json").Body.String()
	Write(t, dir, Files{"kite/SKILL.md": ""})
	Equal(t, get(h, "index.json").Body.String(), want)
	OK(t, os.RemoveAll(dir+"/kite"))
	Contains(t, get(h, "index.json").Body.String(), `"tea"`, "!kite")
}

func TestExportOfAFilteredViewKeepsWhatAFolderHides(t *testing.T) {
	dir := Tree(t, Files{"kite/SKILL.md": Skill("kite"), "drinks/tea/SKILL.md": Skill("tea")})
	site := t.TempDir()
	export := func(denied string) error {
		r := Load(t, skills.FS(locked{os.DirFS(dir), denied})).Filter(func(skills.Info) bool { return true })
		_, err := wellknown.Export(t.Context(), r, site, wellknown.Options{})
		return err
	}
	OK(t, export(""))
	want := published(t, site)
	Contains(t, fmt.Sprint(export("drinks")), "tea stays as it was published")
	Equal(t, published(t, site), want)
}

func TestExportKeepsASkillWithADeadLink(t *testing.T) {
	r, dir := Registry(t, Files{
		"kite/SKILL.md": Skill("kite"), "kite/refs/wind.md": "-> ../north.md", "kite/north.md": "North.",
		"tea/SKILL.md": Skill("tea"), "tea/node_modules/dead": "-> nowhere",
	})
	site := t.TempDir()
	Must(wellknown.Export(t.Context(), r, site, wellknown.Options{}))
	want := published(t, site)
	OK(t, os.Remove(dir+"/kite/north.md"))
	_, err := wellknown.Export(t.Context(), r, site, wellknown.Options{})
	Contains(t, fmt.Sprint(err), "refs/wind.md", "kite stays as it was published", "!tea")
	Equal(t, published(t, site), want)
}
