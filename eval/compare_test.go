package eval_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/skills/skills"
	"github.com/skills/skills/eval"
	. "github.com/skills/skills/internal/testkit"
)

func verdictsOf(id int, side eval.Side, passed ...bool) eval.Result {
	r := eval.Result{Case: eval.Case{ID: id}, WithSkill: side == eval.Current, Earlier: side == eval.Earlier}
	for i, p := range passed {
		r.Grades = append(r.Grades, eval.Grade{Text: fmt.Sprint("check ", i+1), Passed: p})
	}
	return r
}

func TestCompare(t *testing.T) {
	got := eval.Compare([]eval.Result{
		verdictsOf(1, eval.Current, true, true, false, true),
		verdictsOf(1, eval.Earlier, true, false, false, false),
		verdictsOf(2, eval.Current, false), // it has no partner, so it is neither paired nor flagged
	})
	Equal(t, got, eval.Comparison{
		Skill:      eval.Rate{Side: eval.Current, PassRate: 0.375, Cases: 2, Runs: 2},
		Baseline:   eval.Rate{Side: eval.Earlier, PassRate: 0.25, Cases: 1, Runs: 1},
		Difference: &eval.Difference{Mean: 0.5, Low: -1, High: 1, Cases: 1},
		Flagged:    []eval.FlaggedCheck{{CaseID: 1, Text: "check 1", Passed: true}, {CaseID: 1, Text: "check 3"}},
	})
}

// In these suites, cases differ in difficulty and the checks of an answer pass or fail together or apart.
func TestIntervalCoverage(t *testing.T) {
	const trials = 500
	random := rand.New(rand.NewPCG(1, 2))
	simulate := func(cases, checks int, gain float64) (results []eval.Result) {
		for id := range cases {
			base := random.Float64() * (1 - gain)
			for i, side := range []eval.Side{eval.NoSkill, eval.Current} {
				passed := make([]bool, checks)
				for k := range passed {
					passed[k] = random.Float64() < base+float64(i)*gain
				}
				results = append(results, verdictsOf(id, side, passed...))
			}
		}
		return results
	}
	for _, cases := range []int{1, 2, 3, 5, 10, 40} {
		for _, checks := range []int{1, 4} {
			for _, gain := range []float64{0, 0.3, 0.8} {
				var covered, found float64
				for range trials {
					d := eval.Compare(simulate(cases, checks, gain)).Difference
					if d.Low <= gain && gain <= d.High {
						covered++
					}
					if d.Clear() {
						found++
					}
				}
				name := fmt.Sprintf("%d cases, %d checks, gain %v", cases, checks, gain)
				t.Logf("%s: coverage %.3f, clear %.3f", name, covered/trials, found/trials)
				if covered/trials < 0.92 {
					t.Errorf("%s: the interval holds the truth in %v of %d suites", name, covered, trials)
				}
				isPlain := cases >= 10 && gain == 0.8
				if isPlain && found/trials < 0.8 {
					t.Errorf("%s: the gain is clear in only %v of %d suites", name, found, trials)
				}
			}
		}
	}
}

func TestGraderCannotTellTheSides(t *testing.T) {
	root := Tree(t, Files{"tea/SKILL.md": Skill("tea") + "New.", "tea-old/SKILL.md": Skill("tea") + "Old."})
	current := Must(Load(t, skills.Dir(root+"/tea")).Open("tea"))
	earlier, remove, err := eval.OpenEarlier(t.Context(), current, root+"/tea-old")
	OK(t, err)
	defer remove()
	// The answers differ only in the paths that they quote.
	model := eval.ModelFunc(func(_ context.Context, prompt string) (string, error) {
		_, rest, _ := strings.Cut(prompt, "Base directory: ")
		base, _, _ := strings.Cut(rest, "\n")
		_, outputs, _ := strings.Cut(prompt, "save them in ")
		answer := "From " + base + "/SKILL.md into " + outputs
		return answer, os.WriteFile(filepath.Join(strings.TrimSuffix(outputs, "."), "log.txt"), []byte(answer), 0o644)
	})
	prompts := map[string]bool{}
	calls := 0
	grader := eval.ModelFunc(func(_ context.Context, prompt string) (string, error) {
		prompts[prompt] = true
		calls++
		return fmt.Sprintf(`[{"passed": %t}]`, calls%2 == 1), nil // it favours whichever comes first
	})
	one := &eval.Suite{Cases: []eval.Case{{ID: 1, Prompt: "Brew.", Checks: []string{"Brews"}}}}
	results := Must(eval.Run(t.Context(), model, current, one, t.TempDir(), eval.Options{Against: earlier, Grader: grader, Runs: 30, Workers: 1}))
	Equal(t, len(prompts), 1)
	if first := eval.Compare(results).Skill.PassRate; first == 0 || first == 1 {
		t.Errorf("this version was graded first at a rate of %v", first)
	}
}

// It reads the results where skill-creator's aggregate_benchmark.py and generate_review.py do.
func TestSkillCreatorReadsResults(t *testing.T) {
	for name, c := range map[string]struct {
		key            string
		against        *skills.Skill
		configurations []string // in alphabetical order, since the second is subtracted from the first
	}{
		"assertions":      {"assertions", nil, []string{"with_skill", "without_skill"}},
		"expectations":    {"expectations", nil, []string{"with_skill", "without_skill"}},
		"earlier version": {"assertions", tea(t), []string{"new_skill", "old_skill"}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			results := Must(eval.Run(t.Context(), eval.ModelFunc(scripted), tea(t), suite(c.key), dir, eval.Options{Against: c.against}))
			Equal(t, field(dir+"/eval-2/eval_metadata.json", "eval_id"), any(2.0))
			runs := Must(filepath.Glob(dir + "/eval-1/*/run-*"))
			Equal(t, len(runs), 2)
			for i, run := range runs {
				Equal(t, filepath.Base(filepath.Dir(run)), c.configurations[i])
				Equal(t, field(run+"/eval_metadata.json", "prompt"), any("Brew."))
				Equal(t, string(Must(os.ReadFile(run+"/outputs/response.md"))), results[i].Answer)
				Equal(t, field(run+"/grading.json", "timing"), nil)
				Equal(t, field(run+"/grading.json", "summary", "pass_rate"), any(results[i].Summary.PassRate))
				Equal(t, len(field(run+"/grading.json", "expectations").([]any)), 2)
				Equal(t, field(run+"/timing.json", "total_tokens"), any(float64(results[i].Tokens)))
				Equal(t, field(run+"/timing.json", "total_duration_seconds") != nil, true)
				Equal(t, field(dir+"/benchmark.json", "run_summary", c.configurations[i], "pass_rate", "mean"), any(results[i].Summary.PassRate))
			}
			Equal(t, len(field(dir+"/benchmark.json", "runs").([]any)), 4)
		})
	}
}
