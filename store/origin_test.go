package store_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

// dateRecords gives the records a time of last change. Origin keeps a table only of those that are not recent.
func dateRecords(t *testing.T, s *store.Store, at time.Time) {
	for _, path := range []string{s.Dir() + "/.audit", s.Dir() + "/../../skills-lock.json"} {
		OK(t, os.Chtimes(path, at, at))
	}
}

func TestAMovedSkillKeepsItsOrigin(t *testing.T) {
	for name, test := range map[string]struct {
		from, to string
		leave    Files
		want     store.Origin
	}{
		"into a category":        {from: "kite", to: "toys/kite", want: store.OriginAgent},
		"out of a category":      {from: "garden/rake", to: "rake", want: store.OriginAgent},
		"to another folder name": {from: "kite", to: "glider", want: store.OriginAgent},
		"leaving a link":         {from: "kite", to: "toys/kite", leave: Files{"kite": "-> toys/kite"}, want: store.OriginAgent},
		"leaving a cache":        {from: "kite", to: "toys/kite", leave: Files{"kite/.DS_Store": ""}, want: store.OriginAgent},
		"an installed one":       {from: "tea", to: "drinks/tea", want: store.OriginSource},
	} {
		for records, age := range map[string]time.Duration{"recent": 0, "old": time.Hour} {
			t.Run(name+"/"+records, func(t *testing.T) {
				s, _ := kitchen(t)
				approve(t, s, creation("kite"))
				approve(t, s, creation("garden/rake"))
				last := provenance(t, s, test.from).Last
				dateRecords(t, s, time.Now().Add(-age))
				s = reopen(s)
				moved := skills.Info{Name: filepath.Base(test.from), Dir: filepath.Join(s.Dir(), test.to)}
				Equal(t, s.Origin(moved), store.OriginPerson) // as a copy would be

				OK(t, os.MkdirAll(filepath.Dir(moved.Dir), 0o755))
				OK(t, os.Rename(filepath.Join(s.Dir(), test.from), moved.Dir))
				Write(t, s.Dir(), test.leave)
				want := store.Provenance{Name: test.to, Origin: test.want, Changed: true, MovedFrom: test.from, Last: last}
				Equal(t, Must(s.Provenance(t.Context(), moved)), want)
			})
		}
	}
}

func TestAMovedSkillKeepsItsOriginThroughARollback(t *testing.T) {
	s, _ := project(t, Files{".agents/skills/kite/SKILL.md": Skill("kite")})
	approve(t, s, addition("kite", "a.md"))
	OK(t, os.Mkdir(s.Dir()+"/toys", 0o755))
	OK(t, os.Rename(s.Dir()+"/kite", s.Dir()+"/toys/kite"))
	approve(t, s, addition("toys/kite", "b.md"))
	Equal(t, Must(s.Log(t.Context(), "toys/kite"))[0].Reason, "moved by hand from kite")

	Must(s.Rollback(t.Context(), "toys/kite", 1))
	now := provenance(t, s, "toys/kite")
	Equal(t, now.Origin, store.OriginAgent)
	Equal(t, now.AgentOnly, false) // a person began it
}

func TestANamesakeThatWasNotMoved(t *testing.T) {
	t.Run("of a skill that was archived", func(t *testing.T) {
		s, _ := project(t, nil)
		approve(t, s, creation("kite"))
		approve(t, s, archiving("kite"))
		Write(t, s.Dir(), Files{"toys/kite/SKILL.md": Skill("kite")})
		Equal(t, provenance(t, s, "toys/kite"), store.Provenance{Name: "toys/kite", Origin: store.OriginPerson})
	})
	t.Run("with a record of its own", func(t *testing.T) {
		s, _ := project(t, nil)
		approve(t, s, creation("kite"))
		OK(t, os.RemoveAll(s.Dir()+"/kite"))
		Write(t, s.Dir(), Files{"toys/kite/SKILL.md": Skill("kite")})
		approve(t, s, addition("toys/kite", "a.md"))
		Must(s.Rollback(t.Context(), "toys/kite", 1))
		Equal(t, s.Origin(infoAt(s, "toys/kite")), store.OriginPerson)
	})
}
