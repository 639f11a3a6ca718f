package eval

import (
	"errors"
	"fmt"
	"strings"

	"github.com/skills/skills/internal/core/jsonfile"
	"github.com/skills/skills/internal/support/evalfile"
)

// A Query is a request for which the model should, or should not, choose a skill.
type Query struct {
	Query         string `json:"query"`
	ShouldTrigger bool   `json:"should_trigger"`
}

// ParseQueries reads a JSON list of queries, each with both fields.
func ParseQueries(data []byte) ([]Query, error) {
	var items []struct {
		Query         string
		ShouldTrigger *bool `json:"should_trigger"`
	}
	if err := jsonfile.Decode(data, &items); err != nil {
		return nil, err
	}
	var queries []Query
	for i, item := range items {
		if strings.TrimSpace(item.Query) == "" || item.ShouldTrigger == nil {
			return nil, fmt.Errorf("item %d needs both query and should_trigger", i+1)
		}
		queries = append(queries, Query{item.Query, *item.ShouldTrigger})
	}
	if queries == nil {
		return nil, errors.New("there are no queries")
	}
	return queries, nil
}

// A Dialect is a way to write evals.json and its results.
type Dialect int

const (
	// Assertions is the dialect of agentskills.io, whose checks are "assertions".
	Assertions Dialect = iota
	// Expectations is that of Anthropic's skill-creator, whose checks are "expectations".
	Expectations
)

// A Suite is a skill's evals/evals.json.
type Suite struct {
	Dialect Dialect // that of the file; [Run] writes its results in the same
	Cases   []Case
}

// A Case is one task of a suite.
type Case struct {
	ID       int      `json:"id"`
	Name     string   `json:"name"` // optional
	Prompt   string   `json:"prompt"`
	Expected string   `json:"expected"` // what a good answer is
	Files    []string `json:"files"`    // inputs, relative to the skill
	Checks   []string `json:"checks"`   // what must hold of the answer; Expected, if the file gives none
}

// ParseSuite reads an evals.json in either dialect.
func ParseSuite(data []byte) (*Suite, error) {
	file, err := evalfile.Parse(data)
	if err != nil {
		return nil, err
	}
	suite := &Suite{Dialect: Assertions}
	if file.HasExpectations {
		suite.Dialect = Expectations
	}
	for _, c := range file.Cases {
		suite.Cases = append(suite.Cases, Case(c))
	}
	return suite, nil
}

// Queries returns the suite's prompts as queries that should trigger its skill.
func (s *Suite) Queries() (queries []Query) {
	for _, c := range s.Cases {
		queries = append(queries, Query{c.Prompt, true})
	}
	return queries
}
