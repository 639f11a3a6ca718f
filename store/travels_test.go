package store_test

import (
	"testing"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

func TestCheckTrail(t *testing.T) {
	for name, test := range map[string]struct {
		rules string
		want  error
	}{
		"no rules":              {"", nil},
		"all hidden files":      {".*\n!.gitignore\n!.agents\n", store.ErrTrailIgnored},
		"all but one skill":     {".agents/skills/*\n!.agents/skills/kite\n", store.ErrTrailIgnored},
		"the ending":            {"*.jsonl\n", nil},
		"the skills folder too": {".agents\n", nil},
		"each skill too":        {".agents/skills/*\n", nil},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCheckout(t, Files{".gitignore": test.rules})
			OK(t, c.CheckTrail(t.Context()))
			approve(t, c.Store, creation("kite"))
			err := c.CheckTrail(t.Context())
			is(t, err, test.want)
			if err == nil {
				return
			}

			Contains(t, err.Error(), "Add the line !.audit/ ")
			Write(t, c.Dir(), Files{".gitignore": "!.audit/\n"})
			OK(t, c.CheckTrail(t.Context()))
			c.commit()
			Equal(t, snapshot(c.clone(t).Dir()+"/.audit"), snapshot(c.Dir()+"/.audit"))
		})
	}
	t.Run("a trail that was added by force", func(t *testing.T) {
		c := newCheckout(t, Files{".gitignore": ".audit\n"})
		approve(t, c.Store, creation("kite"))
		c.git("add", "--force", ".agents/skills/.audit")
		is(t, c.CheckTrail(t.Context()), store.ErrTrailIgnored) // the next skill's would be left out
	})
}
