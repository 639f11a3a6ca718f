package eval

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/spec"
)

// Split holds out 40% of each class of queries for testing, and at least one.
// The split depends only on the queries' texts, so it is the same at every run.
func Split(queries []Query) (train, test []Query) {
	shuffled := slices.SortedFunc(slices.Values(queries), func(a, b Query) int {
		x := sha256.Sum256([]byte(a.Query))
		y := sha256.Sum256([]byte(b.Query))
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

// proposal returns the prompt that asks for a better description.
func proposal(skill *skills.Skill, attempts []Attempt) string {
	var b strings.Builder
	fmt.Fprintf(&b, "A model decides from a skill's description alone whether to load it. This is the skill:\n\n%s\n", text.Clip(skill.Prompt(), 8000))
	for _, a := range attempts {
		fmt.Fprintf(&b, "\nWith the description %q:\n", a.Train.Description)
		for _, r := range a.Train.Results {
			if r.Pass {
				continue
			}
			if r.ShouldTrigger {
				fmt.Fprintf(&b, "- it was not loaded for %q, and should have been\n", r.Query.Query)
			} else {
				fmt.Fprintf(&b, "- it was loaded for %q, and should not have been\n", r.Query.Query)
			}
		}
	}
	return b.String() + "\nWrite a better description: in the third person, under 1,000 characters, saying what the skill does and when to use it. " +
		"Name the kinds of request, not these particular ones. Answer with only the description."
}
