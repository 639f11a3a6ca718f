package store_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

func TestAnUpdateWithNothingNewFetchesNothing(t *testing.T) {
	for name, ref := range map[string]string{"the default branch": "", "an annotated tag": "#v1"} {
		t.Run(name, func(t *testing.T) {
			u := newUpstream(t)
			u.git("tag", "-am", "v1", "v1")
			s, _ := project(t, nil)
			Must(s.Install(t.Context(), u.url()+ref, none))
			fetches := func() bool {
				trace := filepath.Join(t.TempDir(), "trace")
				t.Setenv("GIT_TRACE", trace)
				Equal(t, Must(s.Status(t.Context(), store.StatusOptions{}))[0].Problem, "")
				Equal(t, Must(s.Update(t.Context(), nil, none)).Changes[0].Name, "tea")
				return strings.Contains(string(Must(os.ReadFile(trace))), "git fetch")
			}
			Equal(t, fetches(), false)

			OK(t, os.RemoveAll(s.Dir()+"/tea"))
			Equal(t, fetches(), true)

			u.commit(Files{"skills/tea/a.md": "New"})
			u.git("tag", "-fam", "v1", "v1")
			Equal(t, fetches(), true)
			Equal(t, snapshot(s.Dir())["tea/a.md"], "New")
			Equal(t, fetches(), false)
		})
	}
}

func TestAnUpdateNamesWhatAMovedCommitAdds(t *testing.T) {
	u := newUpstream(t)
	s, _ := project(t, nil)
	Must(s.Install(t.Context(), u.url(), none))
	u.commit(Files{"skills/kite/SKILL.md": Skill("kite")})
	added := Must(s.Update(t.Context(), nil, none)).New
	Equal(t, len(added), 1)
	Equal(t, added[0].Name, "kite")
}

func TestOneFailedDownloadCostsNoOtherSkill(t *testing.T) {
	for cause, fail := range map[string]func(http.ResponseWriter){
		"answered 500": func(w http.ResponseWriter) { w.WriteHeader(http.StatusInternalServerError) },
		"not found":    func(w http.ResponseWriter) { w.WriteHeader(http.StatusNotFound) },
		"its digest":   func(w http.ResponseWriter) { fmt.Fprint(w, Skill("kite")+"Swapped.") },
	} {
		t.Run(cause, func(t *testing.T) {
			site := newWebSite(t, Files{"kite.md": Skill("kite"), "tea.md": Skill("tea")}, func(w http.ResponseWriter, name, body string) {
				if name == "kite.md" {
					fail(w)
					return
				}
				fmt.Fprint(w, body)
			})
			s, dir := project(t, nil)
			_, err := s.Install(t.Context(), site.URL, none)
			Contains(t, fmt.Sprint(err), "kite", cause)
			Equal(t, errors.Is(err, skills.ErrNotFound), false)
			Equal(t, snapshot(s.Dir())["tea/SKILL.md"], Skill("tea"))
			Equal(t, len(locked(dir, "kite")), 0)
		})
	}
}

func TestAnUpdateDownloadsOnlyWhatASiteChanged(t *testing.T) {
	site := newWebSite(t, Files{"kite.md": Skill("kite"), "tea.md": Skill("tea")}, sendPlainly)
	s, _ := project(t, nil)
	Must(s.Install(t.Context(), site.URL, none))
	site.change(nil)
	Equal(t, len(Must(s.Update(t.Context(), nil, none)).Changes), 2)
	Equal(t, site.change(Files{"tea.md": Skill("tea") + "Two."}), []string{"index.json"})
	Must(s.Update(t.Context(), nil, none))
	Equal(t, site.change(nil), []string{"index.json", "tea.md"})
	Equal(t, snapshot(s.Dir())["tea/SKILL.md"], Skill("tea")+"Two.")
}

// BenchmarkIdleUpdate reports an update with nothing new over an install, for a repository of 400 skills.
func BenchmarkIdleUpdate(b *testing.B) {
	if _, err := exec.LookPath("git"); err != nil {
		b.Skip("git is not installed")
	}
	u := upstream{t: b, dir: Generate(b, 400, 4000)}
	u.git("init")
	u.commit(nil)
	var install, update time.Duration
	for b.Loop() {
		s := Must(store.Open(Tree(b, nil), store.Options{}))
		start := time.Now()
		Must(s.Install(b.Context(), u.url(), none))
		install += time.Since(start)
		start = time.Now()
		Must(s.Update(b.Context(), nil, none))
		update += time.Since(start)
	}
	b.ReportMetric(update.Seconds()/install.Seconds(), "x-install")
}
