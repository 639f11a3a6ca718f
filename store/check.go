package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/withhold"
	"github.com/skills/skills/internal/support/download"
	"github.com/skills/skills/lint"
)

// A Change is what installing or approving does to one skill.
type Change struct {
	Name string `json:"name"` // of its folder
	// Diff is in the unified format, and "" if nothing changes. Invisible characters
	// and odd bytes are spelt out. A withheld or binary file is only named.
	Diff string `json:"diff,omitempty"`
	// Findings are lint's on the new files, with paths within the skill.
	Findings []skills.Diagnostic `json:"findings,omitempty"`
	// Applied means that an install or update has made the change, even if it then failed.
	Applied bool `json:"applied,omitempty"`
}

// check loads and lints files, in a scratch folder. It fails if lint has not looked at them.
func check(ctx context.Context, name string, files content) (*skills.Skill, []skills.Diagnostic, error) {
	temp, err := os.MkdirTemp("", "skill")
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = os.RemoveAll(temp) }()
	dir := filepath.Join(temp, name)
	if err := files.writeTo(dir, false); err != nil {
		return nil, nil, err
	}
	skill, _, err := skills.Parse(os.DirFS(temp), name)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %w", ErrRefused, cmp.Or(errors.Unwrap(err), err))
	}
	// Its prerequisites are not in the scratch folder.
	report, err := lint.Check(ctx, dir, lint.Options{Disable: []string{"missing-prerequisite"}})
	if err != nil {
		return nil, nil, err
	}
	if len(report.Skills) == 0 {
		return nil, nil, refuse("it does not load, so it cannot be checked")
	}
	for i := range report.Findings {
		d := &report.Findings[i]
		rel, _ := filepath.Rel(report.Skills[0].Dir, d.Path) // both are absolute
		d.Path = filepath.ToSlash(rel)
		d.Message = download.Redact(d.Message)
		if rel != "." && withhold.InSkill(d.Path) { // the message may quote it
			d.Message = d.Code + " in a withheld file"
		}
	}
	return skill, report.Findings, nil
}

func (c Change) risk() error {
	for _, d := range c.Findings {
		if lint.IsSecurity(d) {
			return fmt.Errorf("%w, such as %s:%d: %s", ErrRisky, d.Path, d.Line, d.Message)
		}
	}
	return nil
}
