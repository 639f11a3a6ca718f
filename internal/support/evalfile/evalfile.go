// Package evalfile reads a skill's evals/evals.json, for the package that runs it and the one that checks it.
package evalfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/skills/skills/internal/core/confine"
	"github.com/skills/skills/internal/core/jsonfile"
)

// A Suite is what the file says.
type Suite struct {
	Cases []Case
	// HasExpectations means that its checks are called "expectations", and not "assertions".
	HasExpectations bool
}

// A Case is one task of a suite. It converts to an eval.Case, which describes the fields.
type Case struct {
	ID       int
	Name     string
	Prompt   string
	Expected string
	Files    []string
	Checks   []string
}

// A caseFile is a [Case] as either dialect writes it.
type caseFile struct {
	ID                       json.Number
	Name, Prompt             string
	Expected                 string `json:"expected_output"`
	Files                    []string
	Assertions, Expectations []json.RawMessage
}

// Parse reads an evals.json in either dialect.
func Parse(data []byte) (*Suite, error) {
	var file struct{ Evals []caseFile }
	if err := jsonfile.Decode(data, &file); err != nil {
		return nil, err
	}
	if len(file.Evals) == 0 {
		return nil, errors.New(`there is no list of "evals"`)
	}
	suite := &Suite{}
	taken := map[int]bool{}
	for i, written := range file.Evals {
		c, err := written.parse(i+1, taken)
		if err != nil {
			return nil, fmt.Errorf("eval %d %w", i+1, err)
		}
		taken[c.ID] = true
		suite.Cases = append(suite.Cases, c)
		if written.Expectations != nil {
			suite.HasExpectations = true
		}
	}
	return suite, nil
}

var errBadID = errors.New("needs a whole number for its id that no other has")

// parse returns the case, with defaultID if it has none. An error's text goes on from "eval 3".
func (f caseFile) parse(defaultID int, taken map[int]bool) (Case, error) {
	c := Case{ID: defaultID, Name: f.Name, Prompt: f.Prompt, Expected: f.Expected}
	for _, raw := range slices.Concat(f.Assertions, f.Expectations) {
		check := checkText(raw)
		if strings.TrimSpace(check) == "" {
			return Case{}, errors.New("has a check that is no text")
		}
		c.Checks = append(c.Checks, check)
	}
	if c.Checks == nil && strings.TrimSpace(c.Expected) != "" {
		c.Checks = []string{c.Expected}
	}
	for _, name := range f.Files {
		clean := confine.Clean(name)
		if !fs.ValidPath(clean) {
			return Case{}, fmt.Errorf("names the file %q, which is not within the skill", name)
		}
		c.Files = append(c.Files, clean)
	}
	if f.ID != "" {
		id, err := strconv.Atoi(f.ID.String())
		if err != nil {
			return Case{}, errBadID
		}
		c.ID = id
	}
	if taken[c.ID] {
		return Case{}, errBadID
	}
	if strings.TrimSpace(c.Prompt) == "" {
		return Case{}, errors.New("has no prompt")
	}
	if c.Checks == nil {
		return Case{}, errors.New("has no assertions, expectations or expected_output to grade by")
	}
	return c, nil
}

// checkText returns a check that is written as a string or, as some tools do, as an object. Anything else gives "".
func checkText(raw json.RawMessage) string {
	var plain string
	if json.Unmarshal(raw, &plain) == nil {
		return plain
	}
	var object struct{ Text string }
	if json.Unmarshal(raw, &object) == nil {
		return object.Text
	}
	return ""
}
