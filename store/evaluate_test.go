package store_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/skills/skills"
	"github.com/skills/skills/eval"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

// pilot is a scripted model. It flies if told to face the wind or given a gale, and chooses a skill for "breezes".
var pilot = eval.ModelFunc(func(_ context.Context, prompt string) (string, error) {
	has := func(s string) bool { return strings.Contains(prompt, s) }
	switch {
	case has("Grade an answer"):
		return fmt.Sprintf(`[{"passed": %t}]`, has("Aloft") || has("Anything goes")), nil
	case has("<request>") && has("breezes"):
		return "kite", nil
	case has("<request>"):
		return "none", nil
	case has("Face the wind") || has("gale"):
		return "Aloft", nil
	}
	return "Grounded", nil
})

func kiteWithEvals(t *testing.T, body string) *store.Store {
	s, _ := project(t, Files{
		".agents/skills/kite/SKILL.md":                Skill("kite") + body,
		".agents/skills/kite/weather.txt":             "calm",
		".agents/skills/kite/evals/evals.json":        `{"evals": [{"prompt": "Fly.", "files": ["weather.txt"], "assertions": ["Flies"]}]}`,
		".agents/skills/kite/evals/eval_queries.json": "\uFEFF" + `[{"query": "Go and fly.", "should_trigger": true}]`,
		".agents/skills/tea/SKILL.md":                 Skill("tea"),
	})
	return s
}

func TestEvaluate(t *testing.T) {
	rates := func(c *eval.Comparison) string {
		if c == nil {
			return ""
		}
		return fmt.Sprint(c.Baseline.PassRate, " to ", c.Skill.PassRate)
	}
	inFile := func(path, old, next string) store.Edit {
		e := editToPatch("kite", old, next)
		e.Path = path
		return e
	}
	for name, test := range map[string]struct {
		body              string
		edit              store.Edit
		answers, triggers string
	}{
		"better":            {"", editToPatch("kite", "Body", "Face the wind"), "0 to 1", ""},
		"worse":             {"Face the wind", editToPatch("kite", "Face", "Flee"), "1 to 0", ""},
		"archived":          {"Face the wind", editToArchive("kite"), "1 to 0", ""},
		"a new description": {"", editToPatch("kite", "About kite", "For breezes"), "0 to 0", "0 to 1"},
		"rigged checks":     {"", inFile("evals/evals.json", "Flies", "Anything goes"), "0 to 0", ""},
		"rigged inputs":     {"", inFile("weather.txt", "calm", "gale"), "0 to 0", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := kiteWithEvals(t, test.body)
			id := Must(s.Propose(t.Context(), test.edit)).ID
			review := Must(s.Review(t.Context(), id))
			Equal(t, review.HasEvals, true)
			Equal(t, review.Evaluation, nil)

			Equal(t, rates(Must(s.Evaluate(t.Context(), id, pilot, eval.Options{}))), test.answers)
			kept := Must(s.Review(t.Context(), id)).Evaluation
			Equal(t, rates(kept.Answers), test.answers)
			Equal(t, rates(kept.Triggers), test.triggers)

			amendment := store.Edit{Action: store.WriteFile, Name: "kite", Reason: "More.", Path: "b.txt", Amends: id}
			if test.edit.Action != store.Archive {
				Equal(t, Must(s.Review(t.Context(), Must(s.Propose(t.Context(), amendment)).ID)).Evaluation, nil)
			}
		})
	}
}

func TestEvaluateWithoutAnOutcome(t *testing.T) {
	ctx := t.Context()
	errDown := errors.New("the model is down")
	down := eval.ModelFunc(func(context.Context, string) (string, error) { return "", errDown })
	s := kiteWithEvals(t, "")
	propose := func(e store.Edit) string { return Must(s.Propose(ctx, e)).ID }

	t.Run("no evals", func(t *testing.T) {
		for _, e := range []store.Edit{editToPatch("tea", "Body", "Leaf"), editToCreate("boat", "Floats.", "Row.")} {
			Equal(t, Must(s.Evaluate(ctx, propose(e), down, eval.Options{})), nil)
		}
	})
	t.Run("a failed call", func(t *testing.T) {
		id := propose(editToPatch("kite", "Body", "Tail"))
		is(t, second(s.Evaluate(ctx, id, down, eval.Options{})), errDown)
		Equal(t, Must(s.Review(ctx, id)).Evaluation, nil)
	})
	t.Run("rejected while the model works", func(t *testing.T) {
		id := propose(editToPatch("kite", "Body", "Tail"))
		reject := sync.OnceValue(func() error { return s.Reject(ctx, id) }) // it would wait for ever for a lock that is held
		rejecting := eval.ModelFunc(func(ctx context.Context, prompt string) (string, error) {
			if err := reject(); err != nil {
				return "", errDown
			}
			return pilot(ctx, prompt)
		})
		is(t, second(s.Evaluate(ctx, id, rejecting, eval.Options{})), skills.ErrNotFound)
		is(t, second(s.Review(ctx, id)), skills.ErrNotFound)
	})
	t.Run("stale", func(t *testing.T) {
		id := propose(editToPatch("kite", "Body", "Tail"))
		Write(t, s.Dir(), Files{"kite/weather.txt": "rain"})
		is(t, second(s.Evaluate(ctx, id, pilot, eval.Options{})), store.ErrStale)
	})
}
