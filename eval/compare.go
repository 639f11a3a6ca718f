package eval

import (
	"math"
	"slices"
)

// A Side is what an answer was made with.
type Side string

// The sides of a comparison.
const (
	Current Side = "current" // the skill under test
	NoSkill Side = "none"
	Earlier Side = "earlier" // an earlier version of the skill
)

// String returns the side's name for a reader.
func (s Side) String() string {
	switch s {
	case Current:
		return "this version"
	case Earlier:
		return "earlier version"
	default:
		return "no skill"
	}
}

// A Comparison says whether a skill did better than its baseline.
type Comparison struct {
	Skill    Rate `json:"skill"`
	Baseline Rate `json:"baseline"` // no skill, or the earlier version
	// Difference is nil if no case has a graded answer on both sides.
	Difference *Difference `json:"difference"`
	// Flagged has the checks that did not tell the sides apart, in the order of the results.
	Flagged []FlaggedCheck `json:"flagged"`
}

// A Rate is how well one side did.
type Rate struct {
	Side Side `json:"side"`
	// PassRate is the share of checks that passed, from 0 to 1. Each case weighs the same.
	PassRate float64 `json:"pass_rate"`
	Cases    int     `json:"cases"`
	Runs     int     `json:"runs"` // graded answers; with none, PassRate means nothing
}

// A Difference is the skill's pass rate less the baseline's, from -1 to 1, over the cases that both answered.
type Difference struct {
	Mean float64 `json:"mean"`
	// Low and High bound a 95% confidence interval, for tasks like those of the suite.
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	Cases int     `json:"cases"`
}

// Clear reports whether the interval leaves out zero, so that chance is an unlikely cause.
func (d Difference) Clear() bool { return d.Low > 0 || d.High < 0 }

// A FlaggedCheck had the same verdict in every run on both sides, so it says nothing of the skill.
type FlaggedCheck struct {
	CaseID int    `json:"case_id"`
	Text   string `json:"text"`
	Passed bool   `json:"passed"` // it always passed; otherwise it always failed
}

// Compare sums up the results of one [Run]. The baseline is the earlier version
// if any result is of one, and otherwise no skill.
func Compare(results []Result) Comparison {
	baseline := NoSkill
	if slices.ContainsFunc(results, func(r Result) bool { return r.Side() == Earlier }) {
		baseline = Earlier
	}
	cases := byCase(results)
	c := Comparison{Skill: rateOf(cases, Current), Baseline: rateOf(cases, baseline)}
	var differences []float64
	for _, runs := range cases {
		ours := runs[Current]
		theirs := runs[baseline]
		if len(ours) == 0 || len(theirs) == 0 {
			continue
		}
		differences = append(differences, runs.passRate(Current)-runs.passRate(baseline))
		c.Flagged = append(c.Flagged, unvarying(slices.Concat(ours, theirs))...)
	}
	if len(differences) > 0 {
		c.Difference = estimate(differences)
	}
	return c
}

// CompareTriggers compares two reports on the same queries, those of a skill and of its
// earlier version. Each query is a case with one check. None is flagged, since a query
// that both versions pass is what an author wants.
func CompareTriggers(current, earlier TriggerReport) Comparison {
	var results []Result
	ids := map[Query]int{}
	add := func(report TriggerReport, side Side) {
		for _, r := range report.Results {
			if ids[r.Query] == 0 {
				ids[r.Query] = len(ids) + 1
			}
			results = append(results, Result{
				Case:      Case{ID: ids[r.Query]},
				WithSkill: side == Current,
				Earlier:   side == Earlier,
				Grades:    []Grade{{Passed: r.Pass}},
			})
		}
	}
	add(current, Current)
	add(earlier, Earlier)
	c := Compare(results)
	c.Baseline.Side = Earlier
	c.Flagged = nil
	return c
}

// caseRuns is the graded answers to one case.
type caseRuns map[Side][]Result

func byCase(results []Result) []caseRuns {
	var cases []caseRuns
	byID := map[int]caseRuns{}
	for _, r := range results {
		if len(r.Grades) == 0 {
			continue
		}
		runs, seen := byID[r.Case.ID]
		if !seen {
			runs = caseRuns{}
			byID[r.Case.ID] = runs
			cases = append(cases, runs)
		}
		runs[r.Side()] = append(runs[r.Side()], r)
	}
	return cases
}

func rateOf(cases []caseRuns, side Side) Rate {
	rate := Rate{Side: side}
	var sum float64
	for _, runs := range cases {
		if len(runs[side]) == 0 {
			continue
		}
		sum += runs.passRate(side)
		rate.Cases++
		rate.Runs += len(runs[side])
	}
	rate.PassRate = round(sum / float64(max(rate.Cases, 1)))
	return rate
}

// passRate returns the share of one side's checks that passed. It is not rounded, as a [Summary]'s is.
func (runs caseRuns) passRate(side Side) float64 {
	checks := checksOf(runs[side], side)
	return float64(checks.Passed) / float64(checks.Total)
}

// checksOf counts the verdicts of one side.
func checksOf(results []Result, side Side) Summary {
	var s Summary
	for _, r := range results {
		if r.Side() != side {
			continue
		}
		for _, g := range r.Grades {
			s.count(g.Passed)
		}
	}
	return s
}

// unvarying returns the checks on which all the runs of one case agree.
func unvarying(runs []Result) []FlaggedCheck {
	var flagged []FlaggedCheck
	for i, first := range runs[0].Grades {
		differs := func(r Result) bool { return i >= len(r.Grades) || r.Grades[i].Passed != first.Passed }
		if !slices.ContainsFunc(runs, differs) {
			flagged = append(flagged, FlaggedCheck{CaseID: runs[0].Case.ID, Text: first.Text, Passed: first.Passed})
		}
	}
	return flagged
}

// estimate returns the mean of the cases' differences, with its interval.
//
// The case is the unit, because the checks and the runs of one case rise and fall
// together. A plain t interval has no width when a few cases happen to agree, and
// none at all for one case. So two imagined cases join the real ones, as in Agresti
// and Min's interval for paired proportions: half a case at +1, half at -1 and one
// at 0. They widen the interval of a small suite, and fade in a large one.
func estimate(differences []float64) *Difference {
	var sum float64
	squares := 1.0 // those of the imagined cases
	for _, d := range differences {
		sum += d
		squares += d * d
	}
	mean := sum / float64(len(differences))
	n := float64(len(differences) + 2)
	centre := sum / n
	variance := (squares - n*centre*centre) / (n - 1)
	margin := studentT(n-1) * math.Sqrt(variance/n)
	return &Difference{
		Mean:  round(mean),
		Low:   round(max(centre-margin, -1)),
		High:  round(min(centre+margin, 1)),
		Cases: len(differences),
	}
}

// studentT returns the 97.5th percentile of Student's t, by the series of Abramowitz
// and Stegun 26.7.5. From two degrees of freedom it is within 1% of the true value.
func studentT(freedom float64) float64 {
	var t float64
	for power, coefficient := range []float64{1.95996, 2.37227, 2.82250, 2.55585, 1.58953} {
		t += coefficient / math.Pow(freedom, float64(power))
	}
	return t
}
