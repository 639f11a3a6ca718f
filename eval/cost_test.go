package eval_test

import (
	"context"
	"errors"
	"testing"
	"testing/fstest"

	"github.com/skills/skills"
	"github.com/skills/skills/eval"
	"github.com/skills/skills/internal/testkit"
)

func TestCosts(t *testing.T) {
	files := fstest.MapFS{
		"tea/SKILL.md":          {Data: []byte("---\nname: tea\ndescription: Brews tea.\n---\nBoil water.\n")},
		"tea/times.md":          {Data: []byte("Green takes two minutes.")},
		"tea/cup.png":           {Data: []byte("\x89PNG\r\n\x1a\n\x00\x00")},
		"tea/node_modules/x.js": {Data: []byte("not counted")},
	}
	r := testkit.Must(skills.New(t.Context(), skills.Options{Roots: []skills.Root{skills.FS(files)}}))
	testkit.Equal(t, testkit.Must(eval.Costs(t.Context(), r)).Total, eval.Cost{
		Index: skills.EstimateTokens("- tea: Brews tea.\n"),
		Body:  skills.EstimateTokens("Boil water.\n"),
		Files: skills.EstimateTokens("Green takes two minutes."),
	})

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := eval.Costs(ended, r); !errors.Is(err, context.Canceled) {
		t.Errorf("after the context ended: %v", err)
	}
}

func TestCostsFollowTheRegistrysIndex(t *testing.T) {
	r := withNameOnlyKite(t, skills.IndexOptions{Format: skills.FormatXML})
	report := testkit.Must(eval.Costs(t.Context(), r))
	testkit.Equal(t, report.Skills[0].Index, skills.EstimateTokens("- kite\n"))
	testkit.Equal(t, report.Prompt, r.Index(r.IndexOptions()).Tokens)
}

// withNameOnlyKite returns a registry whose index lists its one skill without a description.
func withNameOnlyKite(t *testing.T, index skills.IndexOptions) *skills.Registry {
	testkit.Home(t, testkit.Tree(t, testkit.Files{
		".claude/settings.json":        `{"skillOverrides": {"kite": "name-only"}}`,
		".claude/skills/kite/SKILL.md": testkit.Skill("kite"),
	}))
	return testkit.Must(skills.New(t.Context(), skills.Options{Roots: []skills.Root{skills.User()}, Index: index}))
}
