// Package store is the only code in this module that changes a skills folder: it
// installs and updates skills, and turns an agent's edits into proposals for a
// person to approve.
//
// Every change takes one road: stage, check, swap, record. A file lock keeps
// processes apart, a crash leaves each skill wholly old or wholly new, and what
// was replaced is always kept. The records are in the folder's .store, where
// discovery does not look.
package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/jsonfile"
	"github.com/skills/skills/internal/roots"
	"github.com/skills/skills/internal/volume"
)

// The errors to test for with [errors.Is], beside [skills.ErrNotFound] and [skills.ErrTooLarge].
var (
	// ErrConflict is a folder that the store did not write, or that was edited since.
	ErrConflict = errors.New("it would replace files that the store did not put there")
	// ErrRisky is a skill with security findings.
	ErrRisky = errors.New("it has security findings")
	// ErrStale is a change to a skill that is no longer what the change started from.
	ErrStale = errors.New("the skill has changed since")
	// ErrMismatch is a source that does not give what the lock file says.
	ErrMismatch = errors.New("the source no longer matches the lock file")
	// ErrRefused is an edit that an agent may not make, or that makes no sense.
	ErrRefused = errors.New("refused")
)

// Options configures a [Store].
type Options struct {
	// LockFile is the skills-lock.json. By default it is at the project's top for a
	// folder called .agents/skills (but in ~/.agents for the user's), and otherwise in the folder.
	LockFile string
	// User is who approves changes, for the history. "" is the system's user name.
	User string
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
	opts     Options
	lastLock atomic.Pointer[lockFile]
	origins  sync.Map // a file's path to its parsed: see Origin
}

// Open returns the store of a skills folder. It writes nothing, and dir need not exist yet.
func Open(dir string, opts Options) (*Store, error) {
	named, err := filepath.Abs(dir)
	if err != nil || dir == "" {
		return nil, cmp.Or(err, errors.New("store: the folder's path is empty"))
	}
	if opts.LockFile == "" {
		top := named
		if user, _ := UserDir(); named == user {
			top = filepath.Dir(named)
		} else if project, ok := strings.CutSuffix(named, filepath.FromSlash("/.agents/skills")); ok {
			top = project
		}
		opts.LockFile = filepath.Join(top, lockName)
	}
	if opts.LockFile, err = filepath.Abs(opts.LockFile); err != nil {
		return nil, err
	}
	lock, _ := volume.Disk.Resolve(filepath.ToSlash(opts.LockFile), nil) // as far as it exists
	opts.LockFile = filepath.FromSlash(lock)
	if opts.User == "" {
		if u, err := user.Current(); err == nil {
			opts.User = u.Username
		}
	}
	resolved, _ := volume.Disk.Resolve(filepath.ToSlash(named), nil) // as far as it exists
	return &Store{dir: filepath.FromSlash(resolved), opts: opts}, nil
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
	return filepath.Join(dir, ".agents", "skills"), nil
}

// UserDir returns ~/.agents/skills.
func UserDir() (string, error) {
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".agents", "skills"), err
}

// Dir returns the skills folder, absolute and without links.
func (s *Store) Dir() string { return s.dir }

func (s *Store) path(parts ...string) string {
	return filepath.Join(append([]string{s.dir, ".store"}, parts...)...)
}

// An Origin says who wrote a skill.
type Origin string

// The origins.
const (
	OriginPerson Origin = "person" // also whatever the store has no record of
	OriginAgent  Origin = "agent"
	OriginSource Origin = "source" // installed
)

// A Version is one state of a skill.
type Version struct {
	Number int       `json:"number"` // from 1
	Time   time.Time `json:"time"`
	Origin Origin    `json:"origin"`
	Author string    `json:"author,omitempty"` // the agent's name, or the source
	// ApprovedBy is "" for an edit made by hand, and for an agent's that needed no review.
	ApprovedBy string `json:"approvedBy,omitempty"`
	Reason     string `json:"reason"`
	// Digest covers the paths, contents and execute bits of all files. It is "" where the skill was removed.
	Digest string `json:"digest,omitempty"`
	// Lock is the skill's entry in the lock file, which a rollback puts back.
	Lock json.RawMessage `json:"lock,omitempty"`
}

// format is the version of every record in .store.
const format = 1

type history struct {
	Format   int       `json:"format"`
	Versions []Version `json:"versions"`
}

func (h history) last() Version {
	if len(h.Versions) == 0 {
		return Version{}
	}
	return h.Versions[len(h.Versions)-1]
}

// readRecord decodes a record into v, whose Format it checks. A missing one leaves v as it is.
func readRecord(path string, v any) (found bool, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	var head struct{ Format int }
	if err == nil {
		err = jsonfile.Decode(data, &head)
	}
	if err == nil && head.Format != format {
		err = fmt.Errorf("it has format %d, and this release reads %d", head.Format, format)
	}
	if err = cmp.Or(err, jsonfile.Decode(data, v)); err != nil {
		return false, fmt.Errorf("%s: %w", path, err)
	}
	return true, nil
}

func (s *Store) history(name string) (history, error) {
	h := history{Format: format}
	_, err := readRecord(s.path("history", name+".json"), &h)
	return h, err
}

// checkName accepts only what is one visible folder's name on every system.
func checkName(name string) error {
	if !filepath.IsLocal(name) || name[0] == '.' || len(name) > 200 || strings.ContainsAny(name, "/\\:\x00") {
		return fmt.Errorf("%w: %q is not the name of a skill's folder", ErrRefused, name)
	}
	return nil
}

// Log returns the versions of the skill in the folder called name, oldest first.
// It fails with [skills.ErrNotFound] if the store has never written it.
func (s *Store) Log(ctx context.Context, name string) (versions []Version, err error) {
	if err = checkName(name); err == nil {
		err = s.reading(ctx, func() error {
			h, err := s.history(name)
			versions = h.Versions
			return err
		})
	}
	if err == nil && versions == nil {
		err = fmt.Errorf("%w: the store has not written it", skills.ErrNotFound)
	}
	return versions, wrap("log", name, err)
}

// Rollback makes an earlier version the current one, as a new version. number 0
// is the one before the present state. Edits by hand are kept as a version first.
func (s *Store) Rollback(ctx context.Context, name string, number int) (v Version, err error) {
	if _, err := s.Log(ctx, name); err != nil {
		return v, wrap("roll back", name, errors.Unwrap(err))
	}
	err = s.writing(ctx, func() error {
		now, err := s.look(name)
		if err != nil {
			return err
		}
		versions := now.history.Versions
		if number == 0 {
			if number = len(versions); now.history.last().Digest == now.digest {
				number--
			}
		}
		if number < 1 || number > len(versions) {
			return fmt.Errorf("%w: there is no such earlier version; the last is %d", skills.ErrNotFound, len(versions))
		}
		v = versions[number-1]
		files, err := s.recall(v.Digest)
		if err == nil {
			v.ApprovedBy, v.Reason = s.opts.User, fmt.Sprint("rolled back to version ", number)
			v, err = s.commit(now, files, v, "")
		}
		return err
	})
	return v, wrap("roll back", name, err)
}

// Remove takes a skill out of the folder and the lock file. [Store.Rollback]
// brings it back. Without force it fails with [ErrConflict] for one that the
// store did not write, or that was edited since.
func (s *Store) Remove(ctx context.Context, name string, force bool) error {
	if err := checkName(name); err != nil {
		return wrap("remove", name, err)
	}
	return wrap("remove", name, s.writing(ctx, func() error {
		now, err := s.look(name)
		switch {
		case err != nil:
			return err
		case now.files == nil && now.lock == nil:
			return fmt.Errorf("%w in %s", skills.ErrNotFound, s.dir)
		case !force && !now.untouched():
			return ErrConflict
		}
		_, err = s.commit(now, nil, Version{Origin: OriginPerson, ApprovedBy: s.opts.User, Reason: "removed"}, "")
		return err
	}))
}

func wrap(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", op, name, err)
}

// Origin returns who wrote a skill, by the store's records and never by the
// skill's own files. It is quick enough for [skills.Registry.Filter]. A skill in
// another folder is [OriginPerson], or [OriginSource] in a plugin; one whose
// record cannot be read is [OriginAgent], the least trusted.
func (s *Store) Origin(info skills.Info) Origin {
	rel, ok := volume.Rel(filepath.ToSlash(s.dir), filepath.ToSlash(info.Dir))
	if !ok && info.Plugin != "" {
		return OriginSource
	} else if !ok {
		return OriginPerson
	}
	name, _, _ := strings.Cut(rel, "/")
	// In the order of writing, so that a change in flight is seen in one of them.
	pending := remember(s, s.path("journal.json"), func(path string) (j journal, err error) {
		_, err = readRecord(path, &j)
		return j, err
	})
	recorded := remember(s, s.path("history", name+".json"), func(string) (history, error) { return s.history(name) })
	locked := remember(s, s.opts.LockFile, func(string) (*lockFile, error) { return s.readLock() })
	origins := []Origin{recorded.value.last().Origin}
	if pending.value.Name == name {
		origins = append(origins, pending.value.Version.Origin)
	}
	switch {
	case recorded.err != nil || slices.Contains(origins, OriginAgent):
		return OriginAgent
	case slices.Contains(origins, OriginSource) || locked.err == nil && locked.value.skills[name] != nil:
		return OriginSource
	}
	return OriginPerson
}

type parsed[T any] struct {
	stamp uint64
	value T
	err   error
}

// remember reads a file again only when it has changed.
func remember[T any](s *Store, path string, read func(string) (T, error)) parsed[T] {
	st, err := volume.Disk.Stat(filepath.ToSlash(path))
	old, _ := s.origins.Load(path)
	if p, ok := old.(parsed[T]); ok && p.stamp == st.Stamp {
		return p
	}
	p := parsed[T]{stamp: st.Stamp}
	if p.value, p.err = read(path); volume.Missing(err) && p.err == nil || st.Settled(time.Now()) {
		s.origins.Store(path, p)
	}
	return p
}
