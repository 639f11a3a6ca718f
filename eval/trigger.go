package eval

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/index"
)

// A TriggerReport is how often a model chose a skill, for each query.
type TriggerReport struct {
	SkillName   string          `json:"skill_name"`
	Description string          `json:"description"`
	Results     []TriggerResult `json:"results"` // of the queries with a finished run
	Summary     Summary         `json:"summary"`
}

// A TriggerResult is the runs of one query.
type TriggerResult struct {
	Query
	Rate     float64 `json:"trigger_rate"`
	Triggers int     `json:"triggers"`
	Runs     int     `json:"runs"`
	// Pass means a rate of a half or more if the query should trigger, and less otherwise.
	Pass bool `json:"pass"`
}

// A Summary counts what passed.
type Summary struct {
	Passed   int     `json:"passed"`
	Failed   int     `json:"failed"`
	Total    int     `json:"total"`
	PassRate float64 `json:"pass_rate"`
}

func (s *Summary) count(passed bool) {
	s.Total++
	if passed {
		s.Passed++
	}
	s.Failed = s.Total - s.Passed
	s.PassRate = round(float64(s.Passed) / float64(s.Total))
}

// Triggers shows the model the index and each query, several times over, and
// asks which skill it would load. A failed call counts for nothing. On an error
// the report has what did finish.
func Triggers(ctx context.Context, m Model, skill skills.Info, queries []Query, opts Options) (TriggerReport, error) {
	list := indexWith(skill, opts.Others)
	runs := cmp.Or(max(opts.Runs, 0), 3)
	results := make([]TriggerResult, len(queries))
	var mu sync.Mutex
	err := opts.each(ctx, len(queries)*runs, func(i int) error {
		q := i / runs
		answer, err := opts.ask(ctx, m, list+"\n<request>\n"+queries[q].Query+"\n</request>\n\n"+
			`Do not carry out the request. Answer with only the name of the skill that you would load first for it, or with "none".`)
		if err != nil {
			return err
		}
		if strings.TrimSpace(answer) == "" {
			return errNoAnswer
		}
		mu.Lock()
		defer mu.Unlock()
		results[q].Runs++
		if chose(answer, skill.Name) {
			results[q].Triggers++
		}
		return nil
	})

	report := TriggerReport{SkillName: skill.Name, Description: skill.Description}
	for i, r := range results {
		if r.Runs == 0 {
			continue
		}
		r.Query = queries[i]
		r.Rate = round(float64(r.Triggers) / float64(r.Runs))
		triggered := r.Rate >= 0.5
		r.Pass = triggered == r.ShouldTrigger
		report.Results = append(report.Results, r)
		report.Summary.count(r.Pass)
	}
	return report, err
}

// indexWith returns the index that a model would see of skill among others, which may be nil.
// The skill is pinned, so that the budget never cuts the description under test.
func indexWith(skill skills.Info, others *skills.Registry) string {
	items := []index.Item{{Name: skill.Name, Description: skill.Description, WhenToUse: skill.WhenToUse, Pinned: true}}
	if others != nil {
		for _, other := range others.List() {
			sameFolder := other.Dir != "" && other.Dir == skill.Dir
			isItself := other.Name == skill.Name || sameFolder
			switch {
			case isItself, other.ManualOnly:
			case other.NameOnly:
				items = append(items, index.Item{Name: other.Name})
			default:
				items = append(items, index.Item{Name: other.Name, Description: other.Description, WhenToUse: other.WhenToUse})
			}
		}
	}
	slices.SortFunc(items, func(a, b index.Item) int { return strings.Compare(a.Name, b.Name) })
	return index.Write(items, index.Options{Budget: index.DefaultBudget}).Text
}

// chose reports whether an answer names the skill, and does not decline.
func chose(answer, name string) bool {
	const punctuation = "\"'`*.,:;!()[]"
	if catalog.Fold(strings.Trim(strings.TrimSpace(answer), punctuation)) == catalog.Fold(name) {
		return true
	}
	named := false
	for word := range strings.FieldsSeq(answer) {
		word = catalog.Fold(strings.Trim(word, punctuation))
		if word == "none" || word == "not" || word == "no" {
			return false
		}
		named = named || word == catalog.Fold(name)
	}
	return named
}
