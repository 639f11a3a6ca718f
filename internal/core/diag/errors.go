package diag

import (
	"errors"
	"io/fs"
)

// The errors that callers tell apart. The root package exports them.
var (
	ErrNotFound    = errors.New("not found")
	ErrManualOnly  = errors.New("only the user can invoke this skill")
	ErrOutside     = errors.New("not among the files that this skill may serve")
	ErrTooLarge    = errors.New("too large")
	ErrUnavailable = errors.New("its source cannot be reached just now")
	ErrDisabled    = errors.New("this skill is turned off in the settings of the agent that it was installed for")
	ErrDamaged     = errors.New("the skill was not loaded")
)

// Cause strips the path from a file error.
func Cause(err error) error {
	var p *fs.PathError
	for errors.As(err, &p) {
		err = p.Err
	}
	return err
}

// Unreachable returns the error for an outage. Its text is fit for a model, so
// it leaves out the cause, which may name hosts and accounts. errors.Is and As still find that.
func Unreachable(cause error) error { return unreachable{cause} }

type unreachable struct{ cause error }

func (unreachable) Error() string { return ErrUnavailable.Error() + ". Try again later" }

func (unreachable) Is(target error) bool { return target == ErrUnavailable }

func (u unreachable) Unwrap() error {
	if errors.Is(u.cause, ErrNotFound) { // a source's own use of it must not make an outage pass for a deletion
		return nil
	}
	return u.cause
}
