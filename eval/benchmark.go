package eval

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/support/atomicfile"
)

// The parts of benchmark.json.
type (
	benchmarkFile[Delta float64 | string] struct {
		Metadata metadata  `json:"metadata"`
		Runs     []runFile `json:"runs"`
		Summary  struct {
			With    *measures[statistic] `json:"with_skill,omitempty"`
			Without *measures[statistic] `json:"without_skill,omitempty"`
			New     *measures[statistic] `json:"new_skill,omitempty"`
			Old     *measures[statistic] `json:"old_skill,omitempty"`
			Delta   *measures[Delta]     `json:"delta,omitempty"`
		} `json:"run_summary"`
		Comparison Comparison `json:"comparison"`
		Notes      []string   `json:"notes"`
	}
	metadata struct {
		SkillName string    `json:"skill_name"`
		SkillPath string    `json:"skill_path"`
		Timestamp time.Time `json:"timestamp"`
		Evals     []int     `json:"evals_run"`
		Runs      int       `json:"runs_per_configuration"`
	}
	runFile struct {
		ID            int    `json:"eval_id"`
		Name          string `json:"eval_name"`
		Configuration string `json:"configuration"`
		Run           int    `json:"run_number"`
		Result        struct {
			Summary
			Seconds float64 `json:"time_seconds"`
			Tokens  int     `json:"tokens"`
		} `json:"result"`
		Expectations []Grade `json:"expectations"`
	}
	measures[T any] struct {
		PassRate T `json:"pass_rate"`
		Seconds  T `json:"time_seconds"`
		Tokens   T `json:"tokens"`
	}
	statistic struct {
		Mean   float64  `json:"mean"`
		StdDev float64  `json:"stddev"` // of a sample
		Min    *float64 `json:"min,omitempty"`
		Max    *float64 `json:"max,omitempty"`
	}
)

func round(x float64) float64 { return math.Round(x*1e4) / 1e4 }

// measure returns the statistics of one configuration, or nil if no run of it finished.
func measure(results []Result, side Side, dialect Dialect) *measures[statistic] {
	results = slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return r.Side() != side })
	if len(results) == 0 {
		return nil
	}
	return &measures[statistic]{
		PassRate: describe(results, dialect, func(r Result) float64 { return r.Summary.PassRate }),
		Seconds:  describe(results, dialect, func(r Result) float64 { return r.Duration.Seconds() }),
		Tokens:   describe(results, dialect, func(r Result) float64 { return float64(r.Tokens) }),
	}
}

// describe returns the statistics of one value over results, of which there is at least one.
func describe(results []Result, dialect Dialect, value func(Result) float64) statistic {
	values := make([]float64, len(results))
	var mean float64
	for i, r := range results {
		values[i] = value(r)
		mean += values[i] / float64(len(values))
	}
	var squares float64
	for _, v := range values {
		squares += (v - mean) * (v - mean)
	}
	variance := squares / float64(max(len(values)-1, 1))
	s := statistic{Mean: round(mean), StdDev: round(math.Sqrt(variance))}
	if dialect == Expectations {
		least := round(slices.Min(values))
		most := round(slices.Max(values))
		s.Min = &least
		s.Max = &most
	}
	return s
}

// writeBenchmark writes benchmark.json, in which the dialects write a difference in their own ways.
func (w workspace) writeBenchmark(skill *skills.Skill, results []Result, failure error) error {
	path := filepath.Join(w.dir, "benchmark.json")
	if w.dialect == Assertions {
		number := func(d float64, _ int) float64 { return round(d) }
		return atomicfile.WriteJSON(path, benchmark(w, skill, results, failure, number))
	}
	signed := func(d float64, decimals int) string { return fmt.Sprintf("%+.*f", decimals, d) }
	return atomicfile.WriteJSON(path, benchmark(w, skill, results, failure, signed))
}

func benchmark[Delta float64 | string](w workspace, skill *skills.Skill, results []Result, failure error, delta func(d float64, decimals int) Delta) benchmarkFile[Delta] {
	b := benchmarkFile[Delta]{
		Metadata:   metadata{SkillName: skill.Name, SkillPath: skill.Dir, Timestamp: time.Now().UTC().Truncate(time.Second), Runs: w.runs},
		Comparison: Compare(results),
		Notes:      []string{"Tokens are estimated from the prompt and the answer."},
	}
	if failure != nil {
		b.Notes = append(b.Notes, "Incomplete: "+failure.Error())
	}
	for _, r := range results {
		run := runFile{ID: r.Case.ID, Name: r.Case.Name, Configuration: w.configuration(r.Side()), Run: r.Run, Expectations: r.Grades}
		run.Result.Summary = r.Summary
		run.Result.Seconds = round(r.Duration.Seconds())
		run.Result.Tokens = r.Tokens
		b.Runs = append(b.Runs, run)
		b.Metadata.Evals = append(b.Metadata.Evals, r.Case.ID)
	}
	b.Metadata.Evals = slices.Compact(b.Metadata.Evals)

	ours := measure(results, Current, w.dialect)
	theirs := measure(results, b.Comparison.Baseline.Side, w.dialect)
	if w.twoVersions {
		b.Comparison.Baseline.Side = Earlier // even if none of its runs finished
		b.Summary.New = ours
		b.Summary.Old = theirs
	} else {
		b.Summary.With = ours
		b.Summary.Without = theirs
	}
	if ours != nil && theirs != nil {
		b.Summary.Delta = &measures[Delta]{
			PassRate: delta(ours.PassRate.Mean-theirs.PassRate.Mean, 2),
			Seconds:  delta(ours.Seconds.Mean-theirs.Seconds.Mean, 1),
			Tokens:   delta(ours.Tokens.Mean-theirs.Tokens.Mean, 0),
		}
	}
	return b
}
