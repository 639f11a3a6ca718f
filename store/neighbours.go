package store

import (
	"context"
	"path/filepath"

	"github.com/skills/skills"
	"github.com/skills/skills/lint"
)

// neighbours returns the skills that a model would see beside the one in the
// folder called name: the store's others, its project's, and [Options.Neighbours].
func (s *Store) neighbours(ctx context.Context, name string) (*skills.Registry, error) {
	roots := append([]skills.Root{skills.Dir(s.dir), skills.Project(s.named)}, s.opts.Neighbours...)
	r, err := skills.New(ctx, skills.Options{Roots: roots})
	if err != nil {
		return nil, err
	}
	own := filepath.Join(s.dir, name)
	return r.Filter(func(info skills.Info) bool { return info.Dir != own }), nil
}

// neighboursFor returns the skills that a change is linted among, or nil for an archive, which is not linted.
// A large catalog takes long to load, so it is called before the store is locked.
func (s *Store) neighboursFor(ctx context.Context, action Action, name string) (*skills.Registry, error) {
	if action == Archive {
		return nil, nil
	}
	return s.neighbours(ctx, name)
}

// lintInPlace loads and lints files as they would be in the folder called name, among neighbours.
//
// Lint follows links on the disk, and a proposal must not be put where a registry would
// see it. So the scratch folder repeats the skill's real path, and holds a stand-in for
// each file outside the skill that its text leads to. The other neighbours cost nothing.
func (s *Store) lintInPlace(ctx context.Context, name string, files content, neighbours *skills.Registry) (*skills.Skill, []skills.Diagnostic, error) {
	live := filepath.Join(s.dir, name)
	skill, findings, err := check(ctx, belowRoot(live), files, standIns(live, files))
	if err != nil {
		return nil, nil, err
	}
	for _, d := range lint.Among(skill, neighbours) {
		d.Path = skillFile(files)
		findings = append(findings, d)
	}
	return skill, findings, nil
}
