package skills

import (
	"fmt"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/text"
)

// The errors to test for with [errors.Is].
var (
	// ErrNotFound is a skill, file or section that does not exist, or is not in the view.
	ErrNotFound = diag.ErrNotFound
	// ErrManualOnly is a skill that only the user may invoke.
	ErrManualOnly = diag.ErrManualOnly
	// ErrOutside is a path that leaves the skill, or a file that is withheld, such as .env.
	ErrOutside = diag.ErrOutside
	// ErrTooLarge is a file or header over its limit.
	ErrTooLarge = diag.ErrTooLarge
	// ErrDamaged is a skill whose SKILL.md is there but cannot be loaded, as during a save. It is also ErrNotFound.
	ErrDamaged = diag.ErrDamaged
	// ErrDisabled is a skill that the settings of another harness turn off. It is also ErrNotFound.
	ErrDisabled = diag.ErrDisabled
	// ErrUnavailable is a root that cannot be reached just now. It is never ErrNotFound.
	// The text of a failed open or read leaves out the cause, which [errors.As] still finds.
	ErrUnavailable = diag.ErrUnavailable
)

// An Error is a failed call. For a lookup, open or read, its text is fit to give
// to a model: it says what to do next, and has no path that the caller did not
// pass, nor any words of a backend's.
type Error struct {
	Op    string
	Skill string // the name asked for, if any
	Path  string // the file asked for, if any
	// Owner is the ID of another skill, if Path leads into one. The text may then tell of that skill's files.
	Owner string
	Err   error
}

// Error returns the operation, its subject and the cause.
func (e *Error) Error() string {
	s := e.Op
	if e.Path != "" {
		s += fmt.Sprintf(` "%s"`, text.Inline(text.Clip(e.Path, 300)))
	}
	if e.Skill != "" {
		if e.Path != "" {
			s += " of"
		}
		s += fmt.Sprintf(` skill "%s"`, text.Inline(text.Clip(e.Skill, 300)))
	}
	return s + ": " + e.Err.Error()
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }
