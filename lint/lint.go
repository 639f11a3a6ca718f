// Package lint checks skills for their authors: [Validate] against the
// specification, and [Check] against authoring practice too. [Fix] repairs a header.
package lint

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/local"
)

// Options says what to check.
type Options struct {
	// Target adds what would break in that product, as the skill stands.
	Target bundle.Target
	// Disable lists the codes of rules to leave out.
	Disable []string
}

// A Report is the result of [Check].
type Report struct {
	Skills   []skills.Info       `json:"skills"`   // those that were checked
	Findings []skills.Diagnostic `json:"findings"` // by file and line; paths are absolute
}

// Check lints the skill in dir, or every skill below it, those of plugins and
// of the standard project folders included. The security rules also cover a
// plugin's files outside its skills. It fails for a bad option, and if dir
// cannot be read or holds no skill.
func Check(ctx context.Context, dir string, opts Options) (Report, error) {
	for _, code := range opts.Disable {
		if _, ok := rule(code); !ok {
			return Report{}, fmt.Errorf("lint: there is no rule %q", code)
		}
	}
	if err := opts.Target.Validate(); err != nil {
		return Report{}, fmt.Errorf("lint: %w", err)
	}
	tree, err := local.Load(ctx, dir)
	if err != nil {
		return Report{}, fmt.Errorf("lint: %w", err)
	}
	var report Report
	for _, info := range tree.Skills {
		if tree.Withholds(info) {
			report.Findings = append(report.Findings, withheldSkillFile(info.Location)...)
		} else {
			report.Skills = append(report.Skills, info)
		}
	}
	for _, d := range tree.Problems {
		report.Findings = append(report.Findings, problem(ctx, d)...)
	}
	checked, err := checkSkills(ctx, tree, report.Skills, opts.Target)
	if err != nil {
		return Report{}, err
	}
	report.Findings = append(report.Findings, pluginFiles(ctx, tree, checked)...)
	if err := ctx.Err(); err != nil {
		return Report{}, err
	}
	checkPrerequisites(ctx, tree, checked)
	competing(checked)
	for _, s := range checked {
		report.Findings = append(report.Findings, s.findings...)
	}
	report.Findings = slices.DeleteFunc(report.Findings, func(d skills.Diagnostic) bool { return slices.Contains(opts.Disable, d.Code) })
	slices.SortStableFunc(report.Findings, func(a, b skills.Diagnostic) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line) })
	report.Findings = slices.Compact(report.Findings)
	return report, nil
}

// checkSkills checks each skill by itself. It waits for them all as one, which is
// cheaper than a wait for each that the context can end.
func checkSkills(ctx context.Context, tree *local.Tree, infos []skills.Info, target bundle.Target) ([]*skill, error) {
	return parallel.Await(ctx, func() ([]*skill, error) {
		checked := make([]*skill, len(infos))
		parallel.For(len(infos), runtime.GOMAXPROCS(0), func(i int) {
			if ctx.Err() == nil {
				checked[i] = checkSkill(ctx, tree, infos[i], target)
			}
		})
		return checked, ctx.Err()
	})
}

// problem returns the findings for something that discovery skipped. A skill that
// does not load here may load elsewhere, so its folder is scanned all the same.
func problem(ctx context.Context, d skills.Diagnostic) []skills.Diagnostic {
	f := &file{skill: d.Skill, path: d.Path}
	switch d.Code {
	case skills.CodeBadSidecar: // reported with its skill, since the tree of a single skill lacks it
		return nil
	case skills.CodeShadowed:
		f.report(d.Line, "duplicate-name", d.Message)
		return f.findings
	case skills.CodeFileNameEnding:
		f.reportWith(d.Line, "no-skill-file", d.Message, d.Fix)
		return f.findings
	}
	findings := []skills.Diagnostic{notLoaded(d)}
	if isUnloadedSkill(d) {
		all := sweep{skill: d.Skill, dir: filepath.Dir(d.Path)}
		findings = append(findings, all.run(ctx)...)
	}
	return findings
}

// notLoaded returns a diagnostic of the loader as a finding, with its own advice and severity.
func notLoaded(d skills.Diagnostic) skills.Diagnostic {
	f := &file{skill: d.Skill, path: d.Path}
	f.reportWith(d.Line, "not-loaded", d.Message, d.Fix)
	f.grade(d.Severity)
	return f.findings[0]
}

// isUnloadedSkill reports whether a problem of discovery is a SKILL.md that did not load.
func isUnloadedSkill(d skills.Diagnostic) bool {
	return d.Code != skills.CodeShadowed && walk.IsSkillFile(filepath.Base(d.Path))
}

// withheldSkillFile returns all that may be said of a SKILL.md that links to a withheld file.
func withheldSkillFile(path string) []skills.Diagnostic {
	f := &file{path: path}
	f.report(0, "not-loaded", "SKILL.md is a link to a withheld file")
	return f.findings
}
