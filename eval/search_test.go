package eval_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/skills/skills"
	"github.com/skills/skills/eval"
	. "github.com/skills/skills/internal/testkit"
)

func TestScoreSearch(t *testing.T) {
	r, _ := Registry(t, Files{"tea/SKILL.md": Skill("tea"), "kite/SKILL.md": Skill("kite")})
	const file = "\ufeff" + `{"query": "a", "relevant": ["Tea"], "source": "x"}` + "\r\n\r\n" +
		`{"query": "b", "relevant": ["gone", "kite"]}` + "\r\n" + `{"query": "c", "relevant": ["gone"]}`
	search := func(context.Context, string, int) ([]skills.Match, error) {
		return []skills.Match{{Info: skills.Info{Name: "gone"}}, {Info: skills.Info{Name: "tea"}}, {Info: skills.Info{ID: "kite"}}}, nil
	}
	score := Must(eval.ScoreSearch(t.Context(), r, search, Must(eval.ParseLabelled([]byte(file))), eval.Options{}))
	Equal(t, score, eval.SearchScore{Prompts: 3, Hit1: 1, Hit5: 2, Unknown: []string{"gone"}})
}

func TestParseLabelledRefuses(t *testing.T) {
	for file, want := range map[string]string{"\n": "no prompts", "\n[1]": "line 2 is not", `{"query": "a"}`: "line 1 needs"} {
		_, err := eval.ParseLabelled([]byte(file))
		Contains(t, fmt.Sprint(err), want)
	}
}
