package eval

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/skills/skills"
)

// The files that Run writes. Fields that may be empty are those of one dialect only.
type (
	timingFile struct {
		Tokens       int     `json:"total_tokens"`
		Milliseconds int64   `json:"duration_ms"`
		Seconds      float64 `json:"total_duration_seconds,omitempty"`
	}
	gradingFile struct {
		Assertions   []Grade     `json:"assertion_results,omitempty"`
		Expectations []Grade     `json:"expectations,omitempty"`
		Summary      Summary     `json:"summary"`
		Timing       *timingFile `json:"timing,omitempty"`
	}
	benchmarkFile[Delta float64 | string] struct {
		Metadata *metadata `json:"metadata,omitempty"`
		Runs     []runFile `json:"runs,omitempty"`
		Summary  struct {
			With    *measures[statistic] `json:"with_skill,omitempty"`
			Without *measures[statistic] `json:"without_skill,omitempty"`
			Delta   *measures[Delta]     `json:"delta,omitempty"`
		} `json:"run_summary"`
		Notes []string `json:"notes"`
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
func measure(results []Result, withSkill bool, dialect Dialect) *measures[statistic] {
	results = slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return r.WithSkill != withSkill })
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

// summarize compares the runs with the skill and without. delta writes a difference as the dialect does.
func summarize[Delta float64 | string](results []Result, dialect Dialect, failure error, delta func(d float64, decimals int) Delta) (b benchmarkFile[Delta]) {
	with := measure(results, true, dialect)
	without := measure(results, false, dialect)
	b.Summary.With = with
	b.Summary.Without = without
	if with != nil && without != nil {
		b.Summary.Delta = &measures[Delta]{
			PassRate: delta(with.PassRate.Mean-without.PassRate.Mean, 2),
			Seconds:  delta(with.Seconds.Mean-without.Seconds.Mean, 1),
			Tokens:   delta(with.Tokens.Mean-without.Tokens.Mean, 0),
		}
	}
	b.Notes = []string{"Tokens are estimated from the prompt and the answer."}
	if failure != nil {
		b.Notes = append(b.Notes, "Incomplete: "+failure.Error())
	}
	return b
}

// benchmark returns the content of benchmark.json, whose type depends on the dialect.
func benchmark(skill *skills.Skill, suite *Suite, results []Result, runs int, failure error) any {
	if suite.Dialect == Assertions {
		return summarize(results, Assertions, failure, func(d float64, _ int) float64 { return round(d) })
	}
	b := summarize(results, Expectations, failure, func(d float64, decimals int) string { return fmt.Sprintf("%+.*f", decimals, d) })
	b.Metadata = &metadata{SkillName: skill.Name, SkillPath: skill.Dir, Timestamp: time.Now().UTC().Truncate(time.Second), Runs: runs}
	for _, r := range results {
		run := runFile{ID: r.Case.ID, Name: r.Case.Name, Configuration: r.configuration(), Run: r.Run, Expectations: r.Grades}
		run.Result.Summary = r.Summary
		run.Result.Seconds = round(r.Duration.Seconds())
		run.Result.Tokens = r.Tokens
		b.Runs = append(b.Runs, run)
		b.Metadata.Evals = slices.Compact(append(b.Metadata.Evals, r.Case.ID))
	}
	return b
}
