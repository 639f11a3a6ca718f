package eval_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/eval"
	. "github.com/skills/skills/internal/testkit"
)

// The models here are scripted. They test the machinery, and say nothing of any real model.

func tea(t *testing.T) *skills.Skill {
	r, _ := Registry(t, Files{"tea/SKILL.md": Skill("tea") + "Say 90 degrees.", "tea/evals/leaves.csv": "oolong,3"})
	return Must(r.Open("tea"))
}

func queries() (all []eval.Query) {
	for i := range 10 {
		all = append(all, eval.Query{Query: fmt.Sprint("steep ", i), ShouldTrigger: true}, eval.Query{Query: fmt.Sprint("sail ", i)})
	}
	return all
}

func TestTriggers(t *testing.T) {
	var calls atomic.Int32
	model := eval.ModelFunc(func(_ context.Context, prompt string) (string, error) {
		Contains(t, prompt, "- tea: About tea.", "- kite:", "!Body")
		if strings.Contains(prompt, "sail") {
			return "None: tea does not fit.", nil
		}
		return []string{"`tea`", "teapot", "I would load tea."}[calls.Add(1)%3], nil
	})
	others, _ := Registry(t, Files{"kite/SKILL.md": Skill("kite")})
	progress := 0
	report := Must(eval.Triggers(t.Context(), model, tea(t).Info, queries()[:2], eval.Options{Others: others, Progress: func(done, _ int) { progress = done }}))
	Equal(t, report.Results, []eval.TriggerResult{{Query: queries()[0], Rate: 0.6667, Triggers: 2, Runs: 3, Pass: true}, {Query: queries()[1], Runs: 3, Pass: true}})
	Equal(t, []int{report.Summary.Passed, progress}, []int{2, 6})

	// A model that is down does not pass the queries that should not trigger.
	down := eval.ModelFunc(func(context.Context, string) (string, error) { return "", errors.New("down") })
	report, err := eval.Triggers(t.Context(), down, tea(t).Info, queries(), eval.Options{})
	Equal(t, []any{report.Summary.Total, strings.Contains(fmt.Sprint(err), "down")}, []any{0, true})
}

func TestATimeoutSaysHowLongItWas(t *testing.T) {
	hang := func(ctx context.Context, _ string) (string, error) {
		<-ctx.Done()
		return "", ctx.Err()
	}
	for name, run := range map[string]func(context.Context, eval.Options) error{
		"a model": func(ctx context.Context, opts eval.Options) error {
			_, err := eval.Triggers(ctx, eval.ModelFunc(hang), tea(t).Info, queries()[:1], opts)
			return err
		},
		"a search": func(ctx context.Context, opts eval.Options) error {
			search := func(ctx context.Context, query string, _ int) ([]skills.Match, error) {
				_, err := hang(ctx, query)
				return nil, err
			}
			_, err := eval.ScoreSearch(ctx, Load(t), search, []eval.Labelled{{Query: "steep"}}, opts)
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			err := run(t.Context(), eval.Options{Timeout: time.Millisecond})
			Contains(t, fmt.Sprint(err), "no answer within the timeout of 1ms")
			Equal(t, errors.Is(err, context.DeadlineExceeded), true)
		})
	}
}

func TestTriggersListOthersAsTheirIndexDoes(t *testing.T) {
	var shown string
	model := eval.ModelFunc(func(_ context.Context, prompt string) (string, error) {
		shown = prompt
		return "none", nil
	})
	opts := eval.Options{Others: withNameOnlyKite(t, skills.IndexOptions{}), Runs: 1}
	Must(eval.Triggers(t.Context(), model, tea(t).Info, queries()[:1], opts))
	Contains(t, shown, "- kite\n", "!About kite")
}

func TestOptimizeStopsWithoutSomethingToMeasure(t *testing.T) {
	for name, c := range map[string]struct {
		queries []eval.Query
		want    string
	}{
		"too few queries": {queries()[:1], "too few queries"},
		"no description":  {queries(), "proposed no description"},
	} {
		t.Run(name, func(t *testing.T) {
			model := eval.ModelFunc(func(_ context.Context, prompt string) (string, error) {
				if strings.Contains(prompt, "<request>") {
					return "none", nil
				}
				return " ", nil
			})
			_, err := eval.Optimize(t.Context(), model, tea(t), c.queries, eval.Options{Runs: 1})
			Contains(t, fmt.Sprint(err), c.want)
		})
	}
}

func TestOptimizeKeepsTheBestHeldOut(t *testing.T) {
	train, test := eval.Split(queries())
	_, again := eval.Split(append(queries()[10:], queries()[:10]...))
	Equal(t, []int{len(train), len(test)}, []int{12, 8})
	Equal(t, again, test)
	in := func(set []eval.Query, prompt string) (found bool) {
		for _, q := range set {
			found = found || q.ShouldTrigger && strings.Contains(prompt, q.Query)
		}
		return found
	}
	proposals := []string{"General.", "Overfitted."}
	model := eval.ModelFunc(func(_ context.Context, prompt string) (answer string, _ error) {
		switch {
		case strings.Contains(prompt, "Write a better description"):
			Equal(t, in(test, prompt), false)
			answer, proposals = proposals[0], proposals[1:]
			return answer, nil
		case strings.Contains(prompt, "General.") && (in(test, prompt) || in(train[1:], prompt)), strings.Contains(prompt, "Overfitted.") && in(train, prompt):
			return "tea", nil
		}
		return "none", nil
	})
	o := Must(eval.Optimize(t.Context(), model, tea(t), queries(), eval.Options{}))
	Equal(t, []any{o.Best, len(o.Attempts)}, []any{"General.", 3})
}

func scripted(_ context.Context, prompt string) (string, error) {
	switch {
	case strings.Contains(prompt, "- evals/"), strings.HasPrefix(prompt, "Grade") && strings.Contains(prompt, "_skill"):
		return "", errors.New("the prompt gives too much away")
	case strings.HasPrefix(prompt, "Grade"):
		return fmt.Sprintf("[{\"passed\": true}, {\"passed\": true}] is the [form]:\n```json\n[{\"passed\": %t, \"evidence\": \"e\"}, {\"passed\": true}]\n```", strings.Contains(prompt, "At 90.")), nil
	case strings.Contains(prompt, "Say 90") && strings.Contains(prompt, "oolong,3"):
		return "At 90.", nil
	}
	return "Hot.", nil
}

func suite(key string) *eval.Suite {
	const one = `{"id": %d, "prompt": "Brew.", "files": ["evals/leaves.csv"], %q: ["Has a temperature", "Is polite"]}`
	return Must(eval.ParseSuite([]byte("\ufeff" + `{"evals": [` + fmt.Sprintf(one, 1, key) + "," + fmt.Sprintf(one, 2, key) + "]}")))
}

func field(file string, keys ...string) (v any) {
	Must(0, json.Unmarshal(Must(os.ReadFile(file)), &v))
	for _, key := range keys {
		v = v.(map[string]any)[key]
	}
	return v
}

func TestRun(t *testing.T) {
	for key, want := range map[string]struct {
		grading, list string
		delta, rate   any
	}{
		"assertions":   {"eval-1/without_skill/grading.json", "assertion_results", 0.5, map[string]any{"mean": 1.0, "stddev": 0.0}},
		"expectations": {"eval-1/without_skill/run-1/grading.json", "expectations", "+0.50", map[string]any{"mean": 1.0, "stddev": 0.0, "min": 1.0, "max": 1.0}},
	} {
		dir := t.TempDir()
		Equal(t, len(Must(eval.Run(t.Context(), eval.ModelFunc(scripted), tea(t), suite(key), dir, eval.Options{}))), 4)
		Equal(t, field(dir+"/benchmark.json", "run_summary", "delta", "pass_rate"), want.delta)
		Equal(t, field(dir+"/benchmark.json", "run_summary", "with_skill", "pass_rate"), want.rate)
		Equal(t, field(dir+"/"+want.grading, want.list).([]any)[0], any(map[string]any{"text": "Has a temperature", "passed": false, "evidence": "e"}))
		_, err := eval.Run(t.Context(), eval.ModelFunc(scripted), tea(t), suite(key), dir, eval.Options{})
		Contains(t, fmt.Sprint(err), "already holds")
	}
}

func TestInterruptedRunKeepsWhatFinished(t *testing.T) {
	dir := t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	results, err := eval.Run(ctx, eval.ModelFunc(scripted), tea(t), suite("assertions"), dir, eval.Options{Workers: 1, Progress: func(int, int) { cancel() }})
	Equal(t, []any{len(results), errors.Is(err, context.Canceled)}, []any{2, true})
	Equal(t, field(dir+"/eval-1/with_skill/grading.json", "summary", "passed"), any(2.0))
	Contains(t, fmt.Sprint(field(dir+"/benchmark.json", "notes")), "2 of 4 runs")
}

func TestBadFilesAreRefusedWithTheirCause(t *testing.T) {
	for file, want := range map[string]string{
		"{\n\"evals\": [,]}": "line 2", `[]`: "cannot be a JSON array", `{}`: `no list of "evals"`,
		`{"evals": [{"expected_output": "x"}]}`:                                    "no prompt",
		`{"evals": [{"prompt": "x"}]}`:                                             "to grade by",
		`{"evals": [{"prompt": "x", "assertions": [3]}]}`:                          "no text",
		`{"evals": [{"prompt": "x", "expected_output": "x", "files": ["../a"]}]}`:  "not within",
		`{"evals": [{"id": 2, "prompt": "x", "expected_output": "x"}, {"id": 2}]}`: "no other has",
	} {
		_, err := eval.ParseSuite([]byte(file))
		Contains(t, fmt.Sprint(err), want)
	}
	_, err := eval.ParseQueries([]byte(`[{"query": "x"}]`))
	Contains(t, fmt.Sprint(err), "should_trigger")
}

func TestRealSuites(t *testing.T) {
	files := Must(filepath.Glob(Data(t, "corpus/trees") + "/*/skills/*/evals/evals.json"))
	Equal(t, len(files), 46)
	for _, file := range files {
		Must(eval.ParseSuite(Must(os.ReadFile(file))))
	}
}
