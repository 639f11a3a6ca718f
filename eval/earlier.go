package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/git"
	"github.com/skills/skills/internal/support/local"
)

// OpenEarlier opens an earlier version of skill, for [Options.Against]. version is a
// folder or, if there is no such folder, a ref of the git repository that holds skill.
// A ref is copied to a temporary folder, and the repository and its work tree do not change.
// Unless there is an error, call remove once the skill is no longer used.
func OpenEarlier(ctx context.Context, skill *skills.Skill, version string) (earlier *skills.Skill, remove func(), err error) {
	if namesFolder(version) {
		earlier, err := local.Open(ctx, version)
		if err != nil {
			return nil, nil, fmt.Errorf("eval: the earlier version: %w", err)
		}
		return earlier, func() {}, nil
	}
	scratch, err := os.MkdirTemp("", "skill-")
	if err != nil {
		return nil, nil, fmt.Errorf("eval: %w", err)
	}
	remove = func() { _ = os.RemoveAll(scratch) } // what stays is the system's to clear
	earlier, err = openRef(ctx, skill.Dir, version, scratch)
	if err != nil {
		remove()
		return nil, nil, fmt.Errorf("eval: the earlier version %q: %w", version, err)
	}
	return earlier, remove, nil
}

// namesFolder reports whether path is a folder, or the SKILL.md that stands for one.
// Another file, such as a program called main, must not hide the ref of its name.
func namesFolder(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	return info.IsDir() || walk.IsSkillFile(filepath.Base(path))
}

// openRef opens the skill in dir as it was at ref.
//
// Git writes the commit below scratch, through an index of its own. It writes the whole
// commit, since a skill may point to files beside it. An archive would not do, because
// it leaves out what is marked export-ignore.
func openRef(ctx context.Context, dir, ref, scratch string) (*skills.Skill, error) {
	if dir == "" {
		return nil, errors.New("it is no folder, and the skill is not on disk")
	}
	repo := repository{dir: dir, index: filepath.Join(scratch, "index")}
	prefix, err := repo.git(ctx, "rev-parse", "--show-prefix")
	if err != nil {
		return nil, fmt.Errorf("it is no folder, and git cannot read the skill's repository: %w", err)
	}
	commit, err := repo.git(ctx, "rev-parse", "--verify", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return nil, fmt.Errorf("it is no folder, and no branch, tag or commit here (a shallow clone may lack it): %w", err)
	}
	if _, err := repo.git(ctx, "cat-file", "-e", commit+":"+prefix); err != nil {
		return nil, fmt.Errorf("that commit has no %s: %w", prefix, err)
	}
	gitDir, err := repo.git(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return nil, err
	}
	// A skill at the top of its repository may take its name from the folder.
	repo.dir = filepath.Join(scratch, "tree", filepath.Base(dir))
	if err := os.MkdirAll(repo.dir, 0o755); err != nil {
		return nil, err
	}
	_, err = repo.git(ctx, "--git-dir="+gitDir, "--work-tree=.", "read-tree", "--reset", "-u", "--no-recurse-submodules", commit)
	if err != nil {
		return nil, err
	}
	return local.Open(ctx, filepath.Join(repo.dir, prefix))
}

// A repository runs git in dir, with an index that is not the user's.
type repository struct{ dir, index string }

// git returns the line that a command prints.
func (r repository) git(ctx context.Context, args ...string) (string, error) {
	command := git.Command{
		Dir:      r.dir,
		Env:      append(git.Environ(), "GIT_INDEX_FILE="+r.index),
		Settings: []string{"core.sparseCheckout=false", "core.splitIndex=false"},
	}
	output, said, err := command.Run(ctx, args...)
	if err != nil {
		return "", fmt.Errorf("git: %w: %s", cmp.Or(ctx.Err(), err), text.Clip(said, 2<<10))
	}
	return strings.TrimSuffix(output, "\n"), nil
}
