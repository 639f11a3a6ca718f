package lint

import (
	"context"
	"errors"
	"slices"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
)

// Diagnose returns the diagnostics of r, and those that only opening each skill
// finds: faults in the rest of its header, and requirements that are not met.
// Errors come last. It applies none of the [Rules], and fails only if ctx ends.
func Diagnose(ctx context.Context, r *skills.Registry) ([]skills.Diagnostic, error) {
	all := r.Diagnostics()
	known := map[skills.Diagnostic]bool{}
	for _, d := range all {
		known[d] = true
	}
	for _, info := range r.List() {
		for _, d := range diagnoseSkill(ctx, r, info) {
			if !known[d] {
				all = append(all, d)
			}
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	order := []skills.Severity{skills.SeverityInfo, skills.SeverityWarning, skills.SeverityError}
	slices.SortStableFunc(all, func(a, b skills.Diagnostic) int {
		return slices.Index(order, a.Severity) - slices.Index(order, b.Severity)
	})
	return all, nil
}

func diagnoseSkill(ctx context.Context, r *skills.Registry, info skills.Info) []skills.Diagnostic {
	about := func(severity skills.Severity, code, message, fix string) skills.Diagnostic {
		return skills.Diagnostic{Skill: info.Name, Path: info.Location, Severity: severity, Code: code, Message: message, Fix: fix}
	}
	s, err := r.OpenAsUserContext(ctx, info.ID)
	if errors.Is(err, skills.ErrUnavailable) {
		return []skills.Diagnostic{about(skills.SeverityError, skills.CodeUnavailable, err.Error(), "Try again later.")}
	}
	if err != nil {
		return []skills.Diagnostic{about(skills.SeverityError, skills.CodeUnreadable, err.Error(), "Check the file.")}
	}
	found := s.Diagnostics()
	if unmet := s.Unmet(); len(unmet) > 0 {
		found = append(found, about(skills.SeverityInfo, skills.CodeUnmetRequirements, text.Some(unmet, 5), "Provide what it needs."))
	}
	return found
}
