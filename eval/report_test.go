package eval_test

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/skills/skills/eval"
	. "github.com/skills/skills/internal/testkit"
)

func render(t *testing.T, r eval.Report) string {
	t.Helper()
	var page strings.Builder
	if err := eval.WriteReport(&page, r); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

// shownResult returns an answer to case id, with a check for each verdict.
func shownResult(id int, side eval.Side, answer string, verdicts ...bool) eval.Result {
	r := eval.Result{Case: eval.Case{ID: id, Prompt: "Brew."}, Run: 1, Answer: answer}
	r.WithSkill = side == eval.Current
	r.Earlier = side == eval.Earlier
	for i, passed := range verdicts {
		r.Grades = append(r.Grades, eval.Grade{Text: fmt.Sprint("check ", i), Passed: passed})
	}
	return r
}

// reportOf returns a report that has every part, with s in every field that holds text.
func reportOf(s string) eval.Report {
	c := eval.Case{ID: 1, Name: s, Prompt: s, Expected: s}
	triggers := eval.TriggerReport{Description: s, Results: []eval.TriggerResult{{Query: eval.Query{Query: s}}}}
	grades := []eval.Grade{{Text: s, Evidence: s, Passed: true}, {Text: s, Evidence: s}}
	return eval.Report{
		Skill:        s,
		Results:      []eval.Result{{Case: c, Run: 1, WithSkill: true, Answer: s, Grades: grades}, {Case: c, Run: 1, Answer: s, Grades: grades}},
		Triggers:     triggers,
		Optimization: eval.Optimization{Attempts: []eval.Attempt{{Train: triggers, Test: triggers}}, Best: s},
		Err:          errors.New(s),
	}
}

// pairs returns n cases with one check, and the same verdicts in each.
func pairs(n int, answer string, ours, theirs bool) (results []eval.Result) {
	for id := range n {
		results = append(results, shownResult(id, eval.Current, answer, ours), shownResult(id, eval.NoSkill, answer, theirs))
	}
	return results
}

func TestReportContent(t *testing.T) {
	tests := map[string]struct {
		report eval.Report
		want   []string
	}{
		"rates and flags": {
			eval.Report{Results: []eval.Result{shownResult(1, eval.Current, "ours", true, true, true, false), shownResult(1, eval.Earlier, "theirs", true, false, false, false)}},
			[]string{"<b>75%</b>", `width="75%"`, "<b>25%</b>", "&#43;50 points", `cx="75.0%"`, "could be chance", "Earlier version: 1 of 4",
				"ours</pre>", "theirs</pre>", "Always passes</span></td><td>check 0", "Always fails</span></td><td>check 3", "!No skill", "!incomplete", "!Triggers"},
		},
		"clearly better": {eval.Report{Results: pairs(20, "", true, false)}, []string{"▲ Better", "from 20 cases", "The answer is empty", "!Worse", "!Flagged"}},
		"clearly worse":  {eval.Report{Results: pairs(20, "", false, true)}, []string{"▼ Worse.", "−100 points", "!▲"}},
		"a side with no result has no rate": {
			eval.Report{Results: []eval.Result{shownResult(1, eval.Current, "a", true)}, Err: errors.New("out of credit")},
			[]string{"incomplete", "out of credit", "Baseline: no result", "✗ No result", "<b>–</b>", "!<b>0%</b>", "!Difference"},
		},
		"a case with no result": {
			eval.Report{Results: pairs(1, "a", true, true), Suite: &eval.Suite{Cases: []eval.Case{{ID: 7, Prompt: "Pour."}}}},
			[]string{"7. Pour.", "This version: no result"},
		},
		"one failure in many is not 100%": {
			eval.Report{Results: append(pairs(300, "a", true, false), shownResult(300, eval.Current, "a", false))},
			[]string{"<b>99%</b>"},
		},
		"nothing finished": {eval.Report{Err: errors.New("interrupted")}, []string{"interrupted", "No run finished", "!Pass rates"}},
		"controls":         {reportOf("a\u202eb\x1b"), []string{`a\u202eb\u001b`, "!\u202e", "!\x1b"}},
		"markup":           {reportOf(`<i x="y">`), []string{"&lt;i x=&#34;y&#34;&gt;", "!<i "}},
		"the best description": {
			eval.Report{Optimization: eval.Optimization{Best: "b", Attempts: []eval.Attempt{{}, {Train: eval.TriggerReport{Description: "b"}}}}},
			[]string{`Proposal 1</b> <span class="pass">★ Best`, "!own</b> <span"},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) { Contains(t, render(t, test.report), test.want...) })
	}
}

func TestReportPutsTroubleFirst(t *testing.T) {
	page := render(t, eval.Report{
		Results: []eval.Result{
			shownResult(1, eval.Current, "", true), shownResult(1, eval.NoSkill, "", false),
			shownResult(2, eval.Current, "", false), shownResult(2, eval.NoSkill, "", false),
			shownResult(3, eval.Current, "", true),
			shownResult(4, eval.Current, "", false), shownResult(4, eval.NoSkill, "", true),
		},
		Triggers: eval.TriggerReport{Results: []eval.TriggerResult{
			{Query: eval.Query{Query: "query-passed"}, Pass: true},
			{Query: eval.Query{Query: "query-failed"}},
		}},
	})
	got := regexp.MustCompile(`id="case-\d|query-\w+`).FindAllString(page, -1)
	want := []string{`id="case-4`, `id="case-3`, `id="case-2`, `id="case-1`, "query-failed", "query-passed"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestReportOfManyLongAnswers(t *testing.T) {
	page := render(t, eval.Report{Results: pairs(2000, strings.Repeat("steep ", 5000), true, false)})
	if len(page) > 12<<20 {
		t.Errorf("the page has %d bytes", len(page))
	}
	got := map[string]int{
		"cases": strings.Count(page, `id="case-`),
		"open":  strings.Count(page, " open>"),
		"cut":   strings.Count(page, "response.md"),
	}
	if diff := cmp.Diff(map[string]int{"cases": 2000, "open": 5, "cut": 4000}, got); diff != "" {
		t.Error(diff)
	}
}

func TestReportReturnsWriteError(t *testing.T) {
	r, w := io.Pipe()
	_ = r.Close() // it cannot fail
	if err := eval.WriteReport(w, eval.Report{}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
