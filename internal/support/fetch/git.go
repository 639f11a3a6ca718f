package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/download"
	"github.com/skills/skills/internal/support/git"
)

// A repository is a scratch folder in which git runs.
type repository struct {
	dir      string
	remote   string
	settings []string // as KEY=VALUE
}

// clone checks out one commit.
func (f *Fetcher) clone(ctx context.Context, src Source, dir string) (Checkout, error) {
	if strings.HasPrefix(src.Ref, "-") || strings.ContainsAny(src.Ref, ": *") {
		return Checkout{}, fmt.Errorf("%q is no branch, tag or commit", src.Ref)
	}
	// One that could not be listed would only make the caller wait again.
	if err := f.refs[src.Address].err; err != nil {
		return Checkout{}, err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return Checkout{}, err
	}
	repo := repository{dir: dir, remote: src.Address}
	revision, err := f.receive(ctx, src, repo)
	if err != nil {
		return Checkout{}, err
	}
	err = f.metered(ctx, src, dir, func(ctx context.Context) error { return repo.checkOut(ctx, revision) })
	if err != nil {
		return Checkout{}, err
	}
	commit, err := repo.git(ctx, "rev-parse", "HEAD")
	return Checkout{Dir: dir, Commit: commit}, err
}

// receive fetches the commit that src names, and returns what to call it in repo.
//
// Nearly every server sends one commit in one exchange, so that comes first. After a
// failure, the list of refs tells what is different, and git's messages need not be read.
func (f *Fetcher) receive(ctx context.Context, src Source, repo repository) (revision string, err error) {
	const fetched = "FETCH_HEAD"
	err = f.metered(ctx, src, repo.dir, func(ctx context.Context) error {
		if _, err := repo.git(ctx, "init", "--quiet", "--template="); err != nil {
			return err
		}
		return repo.fetch(ctx, "--depth=1", cmp.Or(src.Ref, "HEAD"))
	})
	isFinal := ctx.Err() != nil || errors.Is(err, skills.ErrTooLarge)
	if err == nil || isFinal {
		return fetched, err
	}
	listed, err := f.listRefs(ctx, src)
	if err != nil {
		return "", err
	}
	name := listed.find(src.Ref)
	if name == "" && !isCommit(src.Ref) {
		return "", listed.missing(src.Ref)
	}
	revision = fetched
	err = f.metered(ctx, src, repo.dir, func(ctx context.Context) error {
		if err := repo.startOver(ctx, listed.objectFormat()); err != nil {
			return err
		}
		if repo.fetch(ctx, "--depth=1", cmp.Or(name, src.Ref)) == nil {
			return nil
		}
		if name != "" { // a plain web server cannot leave history out
			return repo.fetch(ctx, "--no-tags", name)
		}
		// A short commit, or a server that hands out only the tips of its branches.
		revision = src.Ref
		return repo.fetch(ctx, "--tags", "+refs/heads/*:refs/remotes/origin/*")
	})
	return revision, err
}

// metered runs work while it reports the size of dir, and stops it past [MaxBytes]. Git has no limit of its own.
func (f *Fetcher) metered(ctx context.Context, src Source, dir string, work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel(nil)
	wg.Go(func() {
		tick := time.Tick(250 * time.Millisecond)
		for {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			size := sizeOf(dir)
			f.opts.Progress(src.Shown(), size)
			if size > MaxBytes {
				cancel(fmt.Errorf("%w: the repository takes over 1 GiB", skills.ErrTooLarge))
			}
		}
	})
	return work(ctx)
}

func (r repository) startOver(ctx context.Context, objectFormat string) error {
	if err := os.RemoveAll(filepath.Join(r.dir, ".git")); err != nil {
		return err
	}
	_, err := r.git(ctx, "init", "--quiet", "--template=", "--object-format="+objectFormat)
	return err
}

func (r repository) fetch(ctx context.Context, option, refspec string) error {
	_, err := r.git(ctx, "fetch", "--quiet", option, "--", r.remote, refspec)
	return err
}

// checkOut writes the files of a revision. Where the user's settings demand
// git-lfs and it is not installed, its files stay pointers.
func (r repository) checkOut(ctx context.Context, revision string) error {
	args := []string{"checkout", "--quiet", "--force", "--detach", revision}
	_, err := r.git(ctx, args...)
	if err == nil {
		return nil
	}
	_, lfsErr := r.git(ctx, "lfs", "version")
	if hasLFS := lfsErr == nil; hasLFS {
		return err
	}
	r.settings = []string{"filter.lfs.process=", "filter.lfs.smudge=", "filter.lfs.clean=", "filter.lfs.required=false"}
	_, err = r.git(ctx, args...)
	return err
}

// git runs a command, and returns its output.
func (r repository) git(ctx context.Context, args ...string) (string, error) {
	command := git.Command{
		Dir:      r.dir,
		Env:      gitEnvironment(),
		Settings: append([]string{"core.autocrlf=false", "core.eol=lf"}, r.settings...),
	}
	output, said, err := command.Run(ctx, args...)
	if err != nil {
		// It is clipped last, since half a URL would not be known for one.
		said = download.Hide(errors.New(said), r.remote).Error()
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, text.Clip(said, 1<<10))
	}
	return strings.TrimSpace(output), nil
}

func gitEnvironment() []string {
	env := git.Environ(git.HookVariables...)
	// No protocol that runs a command, whatever a lock file names.
	protocols := cmp.Or(os.Getenv("GIT_ALLOW_PROTOCOL"), "file:git:http:https:ssh")
	return append(env, "GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL="+protocols)
}
