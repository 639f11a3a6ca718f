package store_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
	"github.com/skills/skills/wellknown"
)

func TestPinOutlivesAnExport(t *testing.T) {
	for name, edit := range map[string]Files{
		"an edit":       {"kite/SKILL.md": Skill("kite") + "Newer."},
		"a second file": {"kite/wind.md": "North."},
	} {
		t.Run(name, func(t *testing.T) {
			ctx := t.Context()
			source := Tree(t, Files{"kite/SKILL.md": Skill("kite")})
			site := t.TempDir()
			export := func(prune bool) {
				Must(wellknown.Export(ctx, Load(t, skills.Dir(source)), site, wellknown.Options{Prune: prune}))
			}
			server := httptest.NewServer(http.FileServer(http.Dir(site)))
			defer server.Close()
			export(false)
			first := Must(store.Open(t.TempDir(), store.Options{}))
			Must(first.Install(ctx, server.URL, store.InstallOptions{}))
			lock := string(Must(os.ReadFile(first.Dir() + "/skills-lock.json")))
			frozen := func() (string, error) {
				dir := Tree(t, Files{"skills-lock.json": lock})
				_, err := Must(store.Open(dir, store.Options{})).InstallFrozen(ctx, store.InstallOptions{})
				return dir, err
			}

			Write(t, source, edit)
			export(false)
			Equal(t, Must(os.ReadFile(Must(frozen())+"/kite/SKILL.md")), Must(os.ReadFile(first.Dir()+"/kite/SKILL.md")))
			export(true)
			if _, err := frozen(); !errors.Is(err, store.ErrMismatch) {
				t.Errorf("after pruning got %v, want ErrMismatch", err)
			}
		})
	}
}
