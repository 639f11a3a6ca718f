package learn

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/store"
)

const (
	noAction store.Action = "none"
	// maxReason is the most characters of the model's reason that are kept.
	maxReason = 1000
	// maxObjects is how many starts of an object are tried in a reply, which bounds the work on a strange one.
	maxObjects = 100
)

// An answer is what the model makes of a task. Its fields are those of skill_manage.
type answer struct {
	Action                             store.Action
	Name, Description, Content, Reason string
	Old                                string  `json:"old_string"`
	New                                *string `json:"new_string"`
}

var objectStart = regexp.MustCompile(`\{\s*"`)

// readAnswer returns the last answer in a reply. Models think aloud, draft, and wrap
// their JSON in prose and fences, so whatever stands around it is passed over.
func readAnswer(reply string) (answer, error) {
	rest := text.Decode([]byte(reply))
	if strings.Contains(rest, strings.TrimSpace(answerForms)) {
		return answer{}, errors.New("the answer repeats the prompt")
	}
	var last answer
	var flaw error // of the first object that does not parse, so that the model can mend it
	for range maxObjects {
		at := objectStart.FindStringIndex(rest)
		if at == nil {
			break
		}
		var a answer
		decoder := json.NewDecoder(strings.NewReader(rest[at[0]:]))
		if err := decoder.Decode(&a); err != nil || a.Action == "" {
			flaw = cmp.Or(flaw, err)
			rest = rest[at[1]:]
			continue
		}
		last = a
		rest = rest[at[0]+int(decoder.InputOffset()):]
	}
	if last.Action == "" && flaw != nil {
		return answer{}, fmt.Errorf("the answer has no valid JSON object: %w", flaw)
	}
	if last.Action == "" {
		return answer{}, errors.New(`the answer has no valid JSON object with an "action"`)
	}
	last.Action = store.Action(strings.ToLower(string(last.Action)))
	last.Reason = text.Clip(text.Line(last.Reason), maxReason)
	return last, nil
}

// readEdit returns the edit that a reply asks for, whose action may be noAction. An error is the model's mistake.
// The notes may have steered the model, so all that it can do is to patch a skill that it was shown, or to add one.
func readEdit(reply string, r *skills.Registry, nearest []candidate) (store.Edit, error) {
	a, err := readAnswer(reply)
	if err != nil {
		return store.Edit{}, err
	}
	e := store.Edit{Action: a.Action, Author: author, Reason: cmp.Or(a.Reason, "This task keeps coming back.")}
	switch a.Action {
	case noAction:
		e.Reason = a.Reason
		return e, nil

	case store.Create:
		if _, err := r.Lookup(a.Name); !errors.Is(err, skills.ErrNotFound) {
			return e, fmt.Errorf("the name %.100q is taken. Choose another", a.Name)
		}
		e.Name = a.Name
		e.Description = a.Description
		e.Content = a.Content
		return e, nil

	case store.Patch:
		e.Name = folderOf(a.Name, nearest)
		if e.Name == "" {
			return e, fmt.Errorf("%.100q is not a skill that may be patched", a.Name)
		}
		if a.New == nil { // taking it for "" would delete text
			return e, errors.New(`a patch needs "new_string"`)
		}
		e.Old = a.Old
		e.New = *a.New
		return e, nil
	}
	return e, errors.New("the action must be patch, create or none")
}

func folderOf(name string, nearest []candidate) string {
	for _, c := range nearest {
		if c.skill.ID == name {
			return c.folder
		}
	}
	return ""
}
