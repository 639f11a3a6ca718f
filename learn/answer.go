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

func (a answer) isKnown() bool {
	return a.Action == store.Patch || a.Action == store.Create || a.Action == noAction
}

// Models think aloud, draft, and wrap their JSON in prose and fences, so whatever stands around an
// answer is passed over. But an answer uses up its task's notes. So where it is in doubt which object
// the model meant, none is taken, and the model is asked again.

var (
	objectStart   = regexp.MustCompile(`\{\s*"`)
	answerStart   = regexp.MustCompile(`^\{\s*"action"`)
	thinkingStart = regexp.MustCompile(`^\s*<(think|thinking)>`)
)

// readAnswer returns the answer in a reply.
func readAnswer(reply string) (answer, error) {
	reply, err := withoutThinking(text.Decode([]byte(reply)))
	if err != nil {
		return answer{}, err
	}
	if strings.TrimSpace(reply) == "" {
		return answer{}, errors.New("the answer is empty")
	}
	if strings.Contains(reply, strings.TrimSpace(answerForms)) {
		return answer{}, errors.New("the answer repeats the prompt")
	}
	found, flaw := answersIn(reply)
	if flaw != nil {
		return answer{}, fmt.Errorf("the answer is not valid JSON: %w", flaw)
	}
	if len(found) == 0 {
		return answer{}, fmt.Errorf(`the answer has no valid JSON object with an "action". It begins %.80q`, text.Line(reply))
	}
	return choose(found)
}

func withoutThinking(reply string) (string, error) {
	opening := thinkingStart.FindStringSubmatch(reply)
	if opening == nil {
		return reply, nil
	}
	_, rest, closed := strings.Cut(reply, "</"+opening[1]+">")
	if !closed {
		return "", errors.New("the answer ends within its thinking")
	}
	return rest, nil
}

// answersIn returns the objects of a reply that have an action. flaw is that of an answer
// which does not parse, unless a good one follows it.
func answersIn(rest string) (found []answer, flaw error) {
	for range maxObjects {
		at := objectStart.FindStringIndex(rest)
		if at == nil {
			break
		}
		object := rest[at[0]:]
		var a answer
		decoder := json.NewDecoder(strings.NewReader(object))
		if err := decoder.Decode(&a); err != nil || a.Action == "" {
			if len(found) == 0 || answerStart.MatchString(object) {
				flaw = cmp.Or(flaw, err)
			}
			rest = rest[at[1]:]
			continue
		}
		a.Action = store.Action(strings.ToLower(string(a.Action)))
		a.Reason = text.Clip(text.Line(a.Reason), maxReason)
		found = append(found, a)
		if a.isKnown() {
			flaw = nil
		}
		rest = object[decoder.InputOffset():]
	}
	return found, flaw
}

// choose returns the last draft of an answer. An object with any other action is taken for an example.
func choose(found []answer) (answer, error) {
	var last answer
	for _, a := range found {
		if !a.isKnown() {
			continue
		}
		if last.isKnown() && a.Action != last.Action {
			return answer{}, fmt.Errorf("the answer says both %s and %s. Give only one object", last.Action, a.Action)
		}
		last = a
	}
	if !last.isKnown() {
		return answer{}, errors.New("the action must be patch, create or none")
	}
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

	case store.Create:
		if _, err := r.Lookup(a.Name); !errors.Is(err, skills.ErrNotFound) {
			return e, fmt.Errorf("the name %.100q is taken. Choose another", a.Name)
		}
		e.Name = a.Name
		e.Description = a.Description
		e.Content = a.Content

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
	}
	return e, nil
}

func folderOf(name string, nearest []candidate) string {
	for _, c := range nearest {
		if c.skill.ID == name {
			return c.folder
		}
	}
	return ""
}
