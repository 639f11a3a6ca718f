package eval

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/index"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/spec"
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
			if !isItself && !other.ManualOnly {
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

// Split holds out 40% of each class of queries for testing, and at least one.
// The split depends only on the queries' texts, so it is the same at every run.
func Split(queries []Query) (train, test []Query) {
	shuffled := slices.SortedFunc(slices.Values(queries), func(a, b Query) int {
		x, y := sha256.Sum256([]byte(a.Query)), sha256.Sum256([]byte(b.Query))
		return slices.Compare(x[:], y[:])
	})
	for _, class := range []bool{true, false} {
		members := slices.DeleteFunc(slices.Clone(shuffled), func(q Query) bool { return q.ShouldTrigger != class })
		held := min(len(members), max(1, len(members)*2/5))
		train = append(train, members[held:]...)
		test = append(test, members[:held]...)
	}
	return train, test
}

// An Attempt is one description's results.
type Attempt struct {
	Train TriggerReport `json:"train"`
	Test  TriggerReport `json:"test"`
}

// An Optimization is the descriptions that [Optimize] tried, the skill's own first.
type Optimization struct {
	Attempts []Attempt `json:"attempts"`
	// Best is the description with the best held-out score; among equals, the earliest.
	Best string `json:"best_description"`
}

// Optimize has the model propose descriptions from the training queries that
// failed, until none does. It never sees the held-out ones. The skill is not
// changed. On an error the result has the attempts that did finish.
func Optimize(ctx context.Context, m Model, skill *skills.Skill, queries []Query, opts Options) (o Optimization, err error) {
	train, test := Split(queries)
	if len(train) == 0 {
		return o, errors.New("eval: too few queries to hold some out; write about ten of each kind")
	}
	info := skill.Info
	best := -1
	for {
		var a Attempt
		a.Train, err = Triggers(ctx, m, info, train, opts)
		if err != nil {
			return o, err
		}
		a.Test, err = Triggers(ctx, m, info, test, opts)
		if err != nil {
			return o, err
		}
		o.Attempts = append(o.Attempts, a)
		if a.Test.Summary.Passed > best {
			o.Best = info.Description
			best = a.Test.Summary.Passed
		}
		if a.Train.Summary.Failed == 0 || len(o.Attempts) >= cmp.Or(opts.Iterations, 5) {
			return o, nil
		}
		answer, err := opts.ask(ctx, m, proposal(skill, o.Attempts))
		if err != nil {
			return o, fmt.Errorf("eval: %w", err)
		}
		unquoted := strings.Trim(text.Line(answer), "\"`")
		info.Description = text.Clip(unquoted, spec.MaxDescription)
		if info.Description == "" {
			return o, errors.New("eval: the model proposed no description")
		}
	}
}

func proposal(skill *skills.Skill, attempts []Attempt) string {
	var b strings.Builder
	fmt.Fprintf(&b, "A model decides from a skill's description alone whether to load it. This is the skill:\n\n%s\n", text.Clip(skill.Prompt(), 8000))
	for _, a := range attempts {
		fmt.Fprintf(&b, "\nWith the description %q:\n", a.Train.Description)
		for _, r := range a.Train.Results {
			if !r.Pass && r.ShouldTrigger {
				fmt.Fprintf(&b, "- it was not loaded for %q, and should have been\n", r.Query.Query)
			} else if !r.Pass {
				fmt.Fprintf(&b, "- it was loaded for %q, and should not have been\n", r.Query.Query)
			}
		}
	}
	return b.String() + "\nWrite a better description: in the third person, under 1,000 characters, saying what the skill does and when to use it. " +
		"Name the kinds of request, not these particular ones. Answer with only the description."
}
