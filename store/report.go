package store

import (
	"errors"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
)

// An Outcome is what an install or update came to for one skill.
type Outcome string

// The outcomes.
const (
	Installed Outcome = "installed" // it had no folder
	Updated   Outcome = "updated"
	Unchanged Outcome = "unchanged"
	HeldBack  Outcome = "held back" // it waits for a person's decision
	Failed    Outcome = "failed"    // it could not be fetched, read or written
	Removed   Outcome = "removed"   // and kept for [Store.Rollback]
)

// A Change is what installing or approving does to one skill.
type Change struct {
	Name string `json:"name"` // of its folder
	// Outcome is "" in the review of a proposal.
	Outcome Outcome `json:"outcome,omitempty"`
	// Reason says why it was held back, failed or removed, or that its source has withdrawn it.
	Reason string `json:"reason,omitempty"`
	// Command is the line for a POSIX shell that would go ahead, if there is one.
	// A URL in it has no password, token or query values.
	Command string `json:"command,omitempty"`
	// Err is the error behind Reason, for [errors.Is].
	Err error `json:"-"`
	// Edits is how the folder differed from what had been installed.
	Edits Edits `json:"edits,omitzero"`
	// Diff is in the unified format, and "" if nothing changes or the skill is removed. Invisible
	// characters and odd bytes are spelt out. A withheld or binary file is only named.
	Diff string `json:"diff,omitempty"`
	// Findings are lint's on the new files, with paths within the skill.
	Findings []skills.Diagnostic `json:"findings,omitempty"`
	// Applied means that an install or update has made the change, even if it then failed.
	Applied bool `json:"applied,omitempty"`
}

// A Report is what an install or update did. It is filled in on an error too.
type Report struct {
	// Changes has one for each skill that was asked for.
	Changes []Change `json:"changes"`
	// Skipped says what in the source could not be loaded, or was passed over.
	Skipped []string `json:"skipped,omitempty"`
	// Gaps sorts the lines of Skipped that a large source has by the hundred. It is keyed by line.
	Gaps map[string]Gap `json:"-"`
	// New has the skills that an update found at its sources, and did not install.
	New []NewSkill `json:"new,omitempty"`
	// Withdrawn names the skills that an update no longer found at their sources.
	Withdrawn []string `json:"withdrawn,omitempty"`
	// DryRun means that the outcomes are those that a real run would have.
	DryRun bool `json:"dryRun,omitempty"`
}

// A Gap is a line of [Report.Skipped] in parts, for a summary.
type Gap struct {
	Kind    string // a heading for all such lines, in the plural
	Group   string // the skill that has the gap, or why skills are set aside, or ""
	Subject string // the reference, file or name
}

// stop gives c the outcome of a skill that is left as it is.
func (c *Change) stop(op string, err error) {
	c.Outcome = Failed
	for _, decision := range []error{ErrRisky, ErrConflict, ErrMismatch, ErrStale} {
		if errors.Is(err, decision) {
			c.Outcome = HeldBack
		}
	}
	c.Reason = text.Line(strings.ReplaceAll(err.Error(), "\n", "; ")) // joined errors have a line each
	c.Err = wrap(op, c.Name, err)
}

func (c Change) stopped() bool { return c.Outcome == HeldBack || c.Outcome == Failed }

// err joins the errors of the skills, and then others.
func (r Report) err(others ...error) error {
	var errs []error
	for _, c := range r.Changes {
		errs = append(errs, c.Err)
	}
	return errors.Join(append(errs, others...)...)
}

// command returns a line of skillctl for this store. Its words are quoted already.
func (s *Store) command(words ...string) string {
	return strings.Join(append([]string{"skillctl"}, words...), " ") + s.flags()
}

// chooseFlags returns the flags that make skillctl use s, which was opened as dir.
func (s *Store) chooseFlags(dir string) string {
	project, _ := ProjectDir(".") // without either, the folder is named
	user, _ := UserDir()
	var flags string
	switch {
	case resolve(project) == s.dir:
	case dir == user:
		flags = " -g"
	default:
		flags = " --to " + quote(dir)
	}
	if s.opts.LockFile != resolve(defaultLockFile(dir)) {
		flags += " --lock " + quote(s.opts.LockFile)
	}
	return flags
}

// quote makes s one word for a shell. Names come from strangers, and commands get pasted.
func quote(s string) string {
	if strings.HasPrefix(s, "-") { // it would be read as a flag
		s = "." + string(filepath.Separator) + s
	}
	quoted, err := syntax.Quote(s, syntax.LangBash)
	if err != nil { // a NUL, which no name or path can hold
		return "''"
	}
	return quoted
}
