package store

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/git"
)

// ErrTrailIgnored is an audit trail that git leaves out, although it takes the skills.
var ErrTrailIgnored = errors.New("git takes the skills but ignores their audit trail")

// CheckTrail fails with [ErrTrailIgnored] if git would commit a skill that is on record, but not
// a new file of the trail, as under a rule for all hidden files. The error has the line that mends
// that. Call it after a change. It returns nil if git cannot say, or ignores those skills too.
func (s *Store) CheckTrail(ctx context.Context) error {
	if !exists(s.trailDir()) || !s.onlyTrailIsIgnored(ctx) {
		return ctx.Err()
	}
	names, err := s.recordedNames()
	if err != nil {
		return err
	}
	var skillFiles []string
	for _, name := range names {
		skillFiles = append(skillFiles, name+"/"+walk.FileName)
	}
	ignored := git.Ignored(ctx, s.dir, skillFiles)
	isTaken := func(path string) bool { return !ignored[path] }
	if ctx.Err() != nil || !slices.ContainsFunc(skillFiles, isTaken) {
		return ctx.Err()
	}
	// The nearest .gitignore overrides a rule from anywhere else.
	return fmt.Errorf("%w, so a clone has no history and takes an agent's skill for a person's. Add the line !%s/ at the end of %s",
		ErrTrailIgnored, trailFolder, filepath.Join(s.dir, ".gitignore"))
}

// onlyTrailIsIgnored reports whether git ignores the trail's folder, and not the skills folder around it.
// It settles the usual cases without a question about each skill.
func (s *Store) onlyTrailIsIgnored(ctx context.Context) bool {
	// Git ignores no file that it tracks already, so this is one that no skill can have.
	const newFile = trailFolder + "/.new" + trailEnding
	if !git.Ignored(ctx, s.dir, []string{newFile})[newFile] {
		return false
	}
	parent, folder := filepath.Split(s.dir)
	return !git.Ignored(ctx, parent, []string{folder})[folder]
}
