package conversation

import (
	"context"
	"errors"
	"fmt"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
)

// Errors are of two kinds. A mistake, such as a wrong name or a refused skill, is
// something that the model can act on, so it becomes text. A fault is the host's.
// The model can do nothing about one, would take it for a skill that is gone, and
// must not read what a backend has to say, so it stays an error.

// IsFault reports whether err is the host's trouble, and so not for the model to
// read: [skills.ErrUnavailable], or the end of a context. A tool in [Options.Tools]
// returns such an error as it is.
func IsFault(err error) bool {
	return errors.Is(err, skills.ErrUnavailable) ||
		errors.Is(err, context.DeadlineExceeded) ||
		errors.Is(err, context.Canceled)
}

// explain returns a mistake as a result, and a fault as an error.
func explain(err error) (Result, error) {
	if IsFault(err) {
		return Result{}, err
	}
	return mistake(err), nil
}

// mistake returns the result for an error that is known to be no fault.
func mistake(err error) Result { return Result{Text: text.Contain(err.Error()), IsError: true} }

// advise adds to the error for an unknown skill how to find the right one.
func advise(err error) error {
	if errors.Is(err, skills.ErrNotFound) {
		return fmt.Errorf("%w. %s searches all skills", err, ListTool)
	}
	return err
}
