package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/lint"
)

// An inspection is what lint says of a proposal's files. That of an archive is empty.
type inspection struct {
	skill     *skills.Skill
	findings  []skills.Diagnostic
	newErrors []skills.Diagnostic
}

// inspect lints files as the next version of the skill now.
//
// An error that the skill already has is not held against the proposal. Otherwise every
// small repair to a faulty skill would need the flag, and people would pass it by habit.
func (s *Store) inspect(ctx context.Context, now state, files content, neighbours *skills.Registry) (inspection, error) {
	if files == nil {
		return inspection{}, nil
	}
	skill, findings, err := s.lintInPlace(ctx, now.name, files, neighbours)
	if err != nil {
		return inspection{}, err
	}
	found := inspection{skill: skill, findings: findings, newErrors: lintErrors(findings)}
	if len(found.newErrors) == 0 || now.files == nil {
		return found, nil
	}
	_, before, _ := s.lintInPlace(ctx, now.name, now.files, neighbours) // a version that does not load excuses nothing
	found.newErrors = beyond(found.newErrors, before)
	return found, ctx.Err()
}

// lintErrors returns the errors among findings, but for those of security, which have a gate of their own.
func lintErrors(findings []skills.Diagnostic) []skills.Diagnostic {
	var errs []skills.Diagnostic
	for _, d := range findings {
		if d.Severity == skills.SeverityError && !lint.IsSecurity(d) {
			errs = append(errs, d)
		}
	}
	return errs
}

// beyond returns the findings that known does not account for, wherever their lines have moved.
func beyond(findings, known []skills.Diagnostic) []skills.Diagnostic {
	type key struct{ path, code, message string }
	left := map[key]int{}
	for _, d := range lintErrors(known) {
		left[key{d.Path, d.Code, d.Message}]++
	}
	var rest []skills.Diagnostic
	for _, d := range findings {
		k := key{d.Path, d.Code, d.Message}
		left[k]--
		if left[k] < 0 {
			rest = append(rest, d)
		}
	}
	return rest
}

func (i inspection) risk() error { return Change{Findings: i.findings}.risk() }

// lintError returns [ErrLint] with the first of the new errors, or nil if there are none.
func (i inspection) lintError() error {
	if len(i.newErrors) == 0 {
		return nil
	}
	var named []string
	for _, d := range i.newErrors {
		named = append(named, fmt.Sprintf("%s:%d: %s [%s]", text.Line(d.Path), d.Line, d.Message, d.Code))
	}
	return fmt.Errorf("%w: %s", ErrLint, text.Some(named, 10))
}

func (i inspection) has(code string) bool {
	return slices.ContainsFunc(i.findings, func(d skills.Diagnostic) bool { return d.Code == code })
}
