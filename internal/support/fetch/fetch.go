// Package fetch brings the files of a source to the disk: from git, over HTTP, or out of an archive.
package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/download"
	"github.com/skills/skills/internal/support/proc"
	"github.com/skills/skills/internal/support/spec"
	"github.com/skills/skills/wellknown"
)

// MaxBytes is the most that a git repository may take on disk, at depth one.
const MaxBytes = 1 << 30

// A Checkout is a source's files on disk.
type Checkout struct {
	Dir     string // without links
	Commit  string
	Digests map[string]string // from a well-known index, by folder
	// Skipped says what the source has that is not in Dir, and why.
	Skipped []string
}

// Options are those of the same names in store.Options.
type Options struct {
	Client   *http.Client
	Timeout  time.Duration
	Progress func(source string, bytes int64)
}

// A Fetcher fetches each source once, into a scratch folder.
type Fetcher struct {
	opts    Options
	temp    string
	done    map[Source]Checkout
	indexes map[string]*siteIndex
}

// New returns a fetcher, which the caller must close.
func New(opts Options) *Fetcher {
	return &Fetcher{opts: opts, done: map[Source]Checkout{}, indexes: map[string]*siteIndex{}}
}

// A siteIndex is a well-known index, in which an update looks up each skill in turn.
type siteIndex struct {
	*wellknown.Index
	byName map[string][]wellknown.Entry
}

// Close removes all that was fetched.
func (f *Fetcher) Close() { _ = os.RemoveAll(f.temp) }

// Fetch returns the files of src.
func (f *Fetcher) Fetch(ctx context.Context, src Source) (c Checkout, err error) {
	src.Folder = ""
	if src.Kind != WellKnown { // which is fetched skill by skill
		src.Skill = ""
	}
	if c, ok := f.done[src]; ok {
		return c, nil
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(f.opts.Timeout, 5*time.Minute))
	defer cancel()
	if f.temp == "" {
		if f.temp, err = os.MkdirTemp("", "skills"); err != nil {
			return c, err
		}
	}
	// The folder's name is that of a skill at its top that has no other.
	base, _, _ := strings.Cut(filepath.ToSlash(src.Public()), "?")
	if walk.IsSkillFile(path.Base(base)) {
		base = path.Dir(base)
	}
	base, _, _ = strings.Cut(path.Base(base), ".")
	c.Dir = filepath.Join(f.temp, fmt.Sprint(len(f.done)), spec.Slug(base))
	progress := func(n int64) {
		if f.opts.Progress != nil {
			f.opts.Progress(src.Shown(), n)
		}
	}
	var data []byte
	switch src.Kind {
	case Local:
		if info, e := os.Stat(src.Address); e != nil || info.IsDir() {
			c.Dir, err = src.Address, e
		} else if walk.IsSkillFile(info.Name()) {
			c.Dir = filepath.Dir(src.Address)
		} else if data, err = volume.Disk.ReadFile(filepath.ToSlash(src.Address), download.Limit); err == nil {
			err = unpack(data, c.Dir)
		}
	case WellKnown:
		c.Digests, err = f.discover(ctx, src, c.Dir, progress)
		if err == nil && src.Skill == "" {
			c.Skipped = f.indexes[src.Address].Skipped
		}
	case Download:
		if data, _, err = download.Get(ctx, f.opts.Client, src.Address, progress); err == nil {
			err = unpack(data, c.Dir)
		}
	default:
		c.Commit, err = clone(ctx, src, c.Dir, progress)
	}
	if err == nil {
		c.Dir, err = filepath.EvalSymlinks(c.Dir)
	}
	if err == nil {
		f.done[src] = c
	}
	return c, err
}

// index reads a site's index, once.
func (f *Fetcher) index(ctx context.Context, address string) (*siteIndex, error) {
	if index := f.indexes[address]; index != nil {
		return index, nil
	}
	found, err := wellknown.Discover(ctx, f.opts.Client, address)
	if err != nil {
		return nil, err
	}
	index := &siteIndex{Index: found, byName: map[string][]wellknown.Entry{}}
	for _, e := range found.Skills {
		index.byName[e.Name] = append(index.byName[e.Name], e)
	}
	f.indexes[address] = index
	return index, nil
}

// discover downloads the skills of a well-known index to dir, or the one that src names.
func (f *Fetcher) discover(ctx context.Context, src Source, dir string, progress func(int64)) (digests map[string]string, err error) {
	index, err := f.index(ctx, src.Address)
	if err != nil {
		return nil, err
	}
	wanted := index.Skills
	if len(wanted) == 0 {
		return nil, fmt.Errorf("%w: its index lists no skill", skills.ErrNotFound)
	}
	if src.Skill != "" {
		wanted = index.byName[spec.Slug(src.Skill)]
	}
	if wanted == nil {
		var names []string
		for _, e := range index.Skills {
			names = append(names, e.Name)
		}
		return nil, fmt.Errorf("%w: it has no such skill. It has: %s", skills.ErrNotFound, text.Some(names, 50))
	}
	digests = map[string]string{}
	var size int64
	for _, e := range wanted {
		files, err := index.Download(ctx, e)
		if err == nil {
			err = os.CopyFS(filepath.Join(dir, e.Name), files)
		}
		digests[e.Name], size = e.Digest, size+sizeOf(filepath.Join(dir, e.Name))
		progress(size)
		if err == nil && size > MaxBytes {
			err = fmt.Errorf("%w: its skills take over 1 GiB", skills.ErrTooLarge)
		}
		if err != nil {
			return nil, err
		}
	}
	return digests, nil
}

// unpack writes an archive, or a SKILL.md by itself, to dir.
func unpack(data []byte, dir string) error {
	if bytes.HasPrefix(data, []byte("PK")) || bytes.HasPrefix(data, []byte("\x1f\x8b")) {
		files, err := bundle.Read(data)
		if err != nil {
			return err
		}
		return os.CopyFS(dir, files)
	}
	// A login page, or an error, would otherwise load as a skill without a header.
	if h := header.Parse(text.Borrow(data)); !h.Closed || h.Name == "" || bytes.HasPrefix(bytes.TrimSpace(data), []byte("<!D")) {
		return errNoSkill
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, walk.FileName), data, 0o644)
}

var errNoSkill = errors.New("it is neither a zip, a tar.gz, nor a SKILL.md with a header")

// clone checks out one commit with the user's own git, and so with their credentials and proxies.
func clone(ctx context.Context, src Source, dir string, progress func(int64)) (commit string, err error) {
	if strings.HasPrefix(src.Ref, "-") || strings.ContainsAny(src.Ref, ": *") {
		return "", fmt.Errorf("%q is no branch, tag or commit", src.Ref)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel(nil)
	wg.Go(func() { // git has no limit of its own
		for tick := time.Tick(250 * time.Millisecond); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			size := sizeOf(dir)
			progress(size)
			if size > MaxBytes {
				cancel(fmt.Errorf("%w: the repository takes over 1 GiB", skills.ErrTooLarge))
			}
		}
	})
	git := func(args ...string) (string, error) {
		cmd := exec.CommandContext(ctx, "git", append([]string{"-C", dir, "-c", "core.hooksPath=" + os.DevNull, "-c", "core.autocrlf=false", "-c", "core.eol=lf"}, args...)...)
		// Within a git hook, these would point at the user's own repository.
		cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
			name, _, _ := strings.Cut(v, "=")
			return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}, name)
		})
		// No protocol that runs a command, whatever a lock file names.
		cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL="+cmp.Or(os.Getenv("GIT_ALLOW_PROTOCOL"), "file:git:http:https:ssh"))
		stdout, stderr := proc.NewOutput(1<<10), proc.NewOutput(1<<20)
		cmd.Stdout, cmd.Stderr = stdout, stderr
		if err := proc.Run(cmd); err != nil {
			// It is clipped last, since half a URL would not be known for one.
			said := download.Hide(errors.New(text.Line(stderr.String())), src.Address)
			return "", fmt.Errorf("git %s: %w: %s", args[0], cmp.Or(context.Cause(ctx), err), text.Clip(said.Error(), 1<<10))
		}
		return strings.TrimSpace(stdout.String()), nil
	}
	if _, err := git("init", "--quiet", "--template="); err != nil {
		return "", err
	}
	want := "FETCH_HEAD"
	_, err = git("fetch", "--quiet", "--depth=1", "--", src.Address, cmp.Or(src.Ref, "HEAD"))
	if err != nil && len(src.Ref) >= 7 && strings.Trim(src.Ref, "0123456789abcdef") == "" {
		// A short commit, or a server that hands out only the tips of its branches.
		want = src.Ref
		_, err = git("fetch", "--quiet", "--tags", "--", src.Address, "+refs/heads/*:refs/remotes/origin/*")
	}
	if err == nil {
		_, err = git("checkout", "--quiet", "--detach", want)
	}
	if err != nil {
		return "", err
	}
	return git("rev-parse", "HEAD")
}

// sizeOf returns about how much of the disk dir takes.
func sizeOf(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, d fs.DirEntry, err error) error { // files come and go meanwhile
		if err == nil {
			if info, err := d.Info(); err == nil {
				size += max(info.Size(), 4096)
			}
		}
		return nil
	})
	return size
}
