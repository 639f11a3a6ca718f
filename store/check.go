package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing/fstest"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/core/withhold"
	"github.com/skills/skills/internal/support/download"
	"github.com/skills/skills/lint"
	skillsource "github.com/skills/skills/source"
)

// parse reads the header of the skill with these files, as if it were in the folder called name.
func (c content) parse(name string) (*skills.Skill, error) {
	dir := path.Base(name)
	file := cmp.Or(skillFile(c), walk.FileName)
	fsys := fstest.MapFS{}
	for _, name := range []string{file, skillsource.SidecarFile} {
		if f, found := c[name]; found {
			fsys[dir+"/"+name] = &fstest.MapFile{Data: f.data}
		}
	}
	skill, _, err := skills.Parse(fsys, dir)
	return skill, err
}

// description returns that of the skill with these files, or "" if it does not load.
func (c content) description(name string) string {
	skill, err := c.parse(name)
	if err != nil {
		return ""
	}
	return skill.Description
}

// check loads and lints files at the path place within a scratch folder, with other
// files beside them. It fails if lint has not looked at them.
func check(ctx context.Context, place string, files, beside content) (*skills.Skill, []skills.Diagnostic, error) {
	temp, err := os.MkdirTemp("", "skill")
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = os.RemoveAll(temp) }()
	dir := filepath.Join(temp, place)
	if err := files.writeTo(dir, false); err != nil {
		return nil, nil, err
	}
	// Where letter case is ignored, two names may be one file.
	if err := beside.writeTo(temp, false); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, nil, err
	}
	skill, _, err := skills.Parse(os.DirFS(filepath.Dir(dir)), path.Base(place))
	if err != nil {
		return nil, nil, refuseUnloadable(err)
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

// refuseUnloadable words an error of [skills.Parse], without the path that it was given.
func refuseUnloadable(err error) error {
	return fmt.Errorf("%w: %w", ErrRefused, cmp.Or(errors.Unwrap(err), err))
}

func (c Change) risk() error {
	for _, d := range c.Findings {
		if lint.IsSecurity(d) {
			return fmt.Errorf("%w, such as %s:%d: %s", ErrRisky, d.Path, d.Line, d.Message)
		}
	}
	return nil
}

// waived returns [Version.Waived] for a change that goes ahead. It has only codes, since a message may quote a secret.
func waived(findings, newErrors []skills.Diagnostic) []string {
	var codes []string
	for _, d := range findings {
		if lint.IsSecurity(d) {
			codes = append(codes, d.Code)
		}
	}
	for _, d := range newErrors {
		codes = append(codes, d.Code)
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}
