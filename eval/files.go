package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/skills/skills/internal/core/confine"
	"github.com/skills/skills/internal/core/jsonfile"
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
	var file struct {
		Evals []struct {
			ID                       json.Number
			Name, Prompt             string
			Expected                 string `json:"expected_output"`
			Files                    []string
			Assertions, Expectations []json.RawMessage
		}
	}
	if err := jsonfile.Decode(data, &file); err != nil {
		return nil, err
	}
	if len(file.Evals) == 0 {
		return nil, errors.New(`there is no list of "evals"`)
	}
	suite, ids := &Suite{}, map[int64]bool{}
	for i, e := range file.Evals {
		id, err := e.ID.Int64()
		if e.ID == "" {
			id, err = int64(i+1), nil
		}
		c := Case{ID: int(id), Name: e.Name, Prompt: e.Prompt, Expected: e.Expected}
		if e.Expectations != nil {
			suite.Dialect = Expectations
		}
		for _, raw := range append(e.Assertions, e.Expectations...) {
			var check struct{ Text string } // some tools write a check as an object
			if json.Unmarshal(raw, &check.Text) != nil && json.Unmarshal(raw, &check) != nil || strings.TrimSpace(check.Text) == "" {
				return nil, fmt.Errorf("eval %d has a check that is no text", i+1)
			}
			c.Checks = append(c.Checks, check.Text)
		}
		if c.Checks == nil && strings.TrimSpace(c.Expected) != "" {
			c.Checks = []string{c.Expected}
		}
		for _, name := range e.Files {
			c.Files = append(c.Files, confine.Clean(name))
			if !fs.ValidPath(confine.Clean(name)) {
				return nil, fmt.Errorf("eval %d names the file %q, which is not within the skill", i+1, name)
			}
		}
		switch {
		case err != nil || ids[id]:
			return nil, fmt.Errorf("eval %d needs a whole number for its id that no other has", i+1)
		case strings.TrimSpace(c.Prompt) == "":
			return nil, fmt.Errorf("eval %d has no prompt", i+1)
		case c.Checks == nil:
			return nil, fmt.Errorf("eval %d has no assertions, expectations or expected_output to grade by", i+1)
		}
		suite.Cases, ids[id] = append(suite.Cases, c), true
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
