package learn

import (
	"errors"
	"fmt"

	"github.com/skills/skills/store"
)

// author is the name under which this package's proposals are filed.
const author = "learn"

// A Status is what became of a recurring task or an unused skill.
type Status string

// The statuses.
const (
	Proposed Status = "proposed"
	Declined Status = "declined" // the model saw nothing to keep
	Deferred Status = "deferred" // a later run takes it up
	Failed   Status = "failed"   // a later run tries again
)

// An Outcome is the result for one recurring task, or for one unused skill.
type Outcome struct {
	Status Status `json:"status"`
	// Task is that of the newest record, and Records how many records have such a task. Both are zero for an unused skill.
	Task    string `json:"task,omitempty"`
	Records int    `json:"records,omitempty"`
	// Skill is the skill that it concerns, if that is known.
	Skill string `json:"skill,omitempty"`
	// Proposal is the one that was filed, or nil.
	Proposal *store.Proposal `json:"proposal,omitempty"`
	// Reason says why it was proposed, declined or deferred, or what failed.
	Reason string `json:"reason"`
	// Err is the failure. Beside a Proposal, it is one of what follows the filing, such as the skill's evals.
	Err error `json:"-"`
}

func (o Outcome) proposed(p store.Proposal) Outcome {
	o.Status = Proposed
	o.Skill = p.Name
	o.Proposal = &p
	o.Reason = p.Reason
	return o
}

func (o Outcome) because(status Status, reason string) Outcome {
	o.Status = status
	o.Reason = reason
	return o
}

func (o Outcome) waitingFor(p store.Proposal) Outcome {
	o.Skill = p.Name
	return o.because(Deferred, fmt.Sprintf("the proposal %s is waiting for review", p.ID))
}

func (o Outcome) failed(err error) Outcome {
	o.Err = err
	return o.because(Failed, err.Error())
}

// failures joins the errors of outcomes.
func failures(outcomes []Outcome) error {
	var all []error
	for _, o := range outcomes {
		switch {
		case o.Err == nil:
		case o.Skill != "":
			all = append(all, fmt.Errorf("%s: %w", o.Skill, o.Err))
		default:
			all = append(all, fmt.Errorf("the task %.60q: %w", o.Task, o.Err))
		}
	}
	return errors.Join(all...)
}
