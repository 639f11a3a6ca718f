// Package store is the only code in this module that changes a skills folder: it
// installs and updates skills, and turns an agent's edits into proposals for a
// person to approve.
//
// Every change takes one road: stage, check, swap, record. A file lock keeps
// processes apart, a crash leaves each skill wholly old or wholly new, and what
// was replaced is always kept. Who wrote and approved each version is in the
// folder's .audit, which is meant for git. What only this machine needs is in its
// .store. Discovery looks in neither.
//
// # The files
//
// A skill's folder is read into memory (read.go, content.go, modes.go), and known
// by its path (names.go). The rest follows the road:
//
//   - From a source: install.go, update.go, status.go and adopt.go are the calls.
//     offer.go and candidates.go find the skills, links.go and withheld.go leave out
//     secrets, edits.go finds the user's changes, and apply.go plans and checks.
//   - From an agent: tool.go, action.go and draft.go all lead to propose.go. caution.go
//     and inspect.go judge the result, for review.go, evaluate.go and decide.go.
//   - The swap: commit.go, under the lock of access.go. journal.go finishes it after a
//     crash, and batch.go and arrivals.go do it for many skills.
//   - The records: history.go joins trail.go (.audit) and local.go (.store). public.go and
//     private.go decide what may go into git, and travels.go checks that git takes it. kept.go
//     has the earlier files, and lock.go, keys.go and skillscli.go have skills-lock.json.
//   - From the records: log.go, origin.go, provenance.go, rollback.go and prune.go.
//     match.go and ignored.go tell whether a folder is still what its record says.
package store

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/roots"
	"github.com/skills/skills/internal/core/volume"
)

// The errors to test for with [errors.Is], beside [skills.ErrNotFound] and [skills.ErrTooLarge].
var (
	// ErrConflict is a folder that the store did not write, or that was edited since.
	ErrConflict = errors.New("it would replace or remove files that the store did not put there")
	// ErrRisky is a skill with security findings.
	ErrRisky = errors.New("it has security findings")
	// ErrStale is a change to a skill that is no longer what the change started from.
	ErrStale = errors.New("the skill has changed since")
	// ErrMismatch is a source that does not give what the lock file says.
	ErrMismatch = errors.New("the source no longer matches the lock file")
	// ErrRefused is an edit that an agent may not make, or that makes no sense.
	ErrRefused = errors.New("refused")
	// ErrUnrecorded is a change that is live, although a write failed after it.
	// The next use of the store that can write finishes the records.
	ErrUnrecorded = errors.New("the change is live, but its records are unfinished until the next use of the store")
)

// Options configures a [Store].
type Options struct {
	// LockFile is the skills-lock.json. By default it is at the project's top for a
	// folder called .agents/skills (but in ~/.agents for the user's), and otherwise in the folder.
	LockFile string
	// User is who approves changes, for the history. "" is the system's user name.
	User string
	// Neighbours are further skills that a proposal is linted among, such as
	// [skills.User]. The store's own and its project's always are.
	Neighbours []skills.Root
	// Client makes downloads. Nil is [http.DefaultClient].
	Client *http.Client
	// Timeout limits fetching one source. 0 means five minutes.
	Timeout time.Duration
	// Progress, if not nil, is told now and then how many bytes of a source have come.
	Progress func(source string, bytes int64)
}

// A Store manages one skills folder. It is safe for concurrent use, also by several processes.
type Store struct {
	dir      string
	named    string // dir with its links, which says whose folder it is
	opts     Options
	lastLock atomic.Pointer[lockFile]
	origins  originCache
	flags    func() string // that choose this store in a command
}

// Open returns the store of a skills folder. It writes nothing, and dir need not exist yet.
func Open(dir string, opts Options) (*Store, error) {
	if dir == "" {
		return nil, errors.New("store: the folder's path is empty")
	}
	named, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if opts.LockFile == "" {
		opts.LockFile = defaultLockFile(named)
	}
	if opts.LockFile, err = filepath.Abs(opts.LockFile); err != nil {
		return nil, err
	}
	opts.LockFile = resolve(opts.LockFile)
	if opts.User == "" {
		if u, err := user.Current(); err == nil {
			opts.User = u.Username
		}
	}
	s := &Store{dir: resolve(named), named: named, opts: opts}
	s.flags = sync.OnceValue(func() string { return s.chooseFlags(named) })
	return s, nil
}

func defaultLockFile(dir string) string {
	if user, _ := UserDir(); dir == user {
		return filepath.Join(filepath.Dir(dir), lockName)
	}
	top, _ := strings.CutSuffix(dir, filepath.FromSlash("/"+roots.SharedFolder))
	return filepath.Join(top, lockName)
}

// resolve follows the links in a path, as far as it exists.
func resolve(path string) string {
	resolved, _ := volume.Disk.Resolve(filepath.ToSlash(path), nil)
	return filepath.FromSlash(resolved)
}

// within returns path from dir, with slashes, and whether it is in or below dir.
func within(dir, path string) (rel string, inside bool) {
	return volume.Rel(filepath.ToSlash(dir), filepath.ToSlash(path))
}

func isWithin(dir, path string) bool {
	_, inside := within(dir, path)
	return inside
}

// ProjectDir returns the .agents/skills of the project that dir is in: beside the
// nearest skills-lock.json in its repository, or else at the repository's top.
func ProjectDir(dir string) (string, error) {
	dir, err := volume.Abs(dir)
	if err != nil {
		return "", err
	}
	for _, dir = range roots.Lineage(dir) {
		if _, err := os.Stat(volume.Join(dir, lockName)); err == nil {
			break
		}
	}
	return filepath.Join(dir, roots.SharedFolder), nil
}

// UserDir returns ~/.agents/skills.
func UserDir() (string, error) {
	home, err := os.UserHomeDir()
	return filepath.Join(home, roots.SharedFolder), err
}

// Dir returns the skills folder, absolute and without links.
func (s *Store) Dir() string { return s.dir }

func (s *Store) path(parts ...string) string {
	return filepath.Join(append([]string{s.dir, ".store"}, parts...)...)
}

func wrap(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", op, name, err)
}
