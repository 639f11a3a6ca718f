package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/atomicfile"
	"github.com/skills/skills/lint"
)

// writing runs do under the store's lock, after finishing or undoing what a crash left.
func (s *Store) writing(ctx context.Context, do func() error) error {
	// A stranger's repository could ship links here, to have records written elsewhere.
	for _, name := range []string{"", "lock", ".gitignore", "journal.json", "history", "versions", "proposals"} {
		if info, err := os.Lstat(s.path(name)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return fmt.Errorf("%s is a link, and the store keeps none", s.path(name))
		}
	}
	if err := cmp.Or(ctx.Err(), os.MkdirAll(s.path(), 0o755)); err != nil {
		return err
	}
	lock := flock.New(s.path("lock"))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return err
	}
	defer func() { _ = lock.Close() }() // the system releases it at the latest with the process
	if info, err := os.Stat(s.path(".gitignore")); err != nil || info.Size() == 0 {
		if err := os.WriteFile(s.path(".gitignore"), []byte("*\n"), 0o644); err != nil {
			return err
		}
	}
	if err := s.settle(); err != nil {
		return fmt.Errorf("an earlier change cannot be finished: %w", err)
	}
	return do()
}

// reading is writing, except that it does nothing where there is no store yet.
func (s *Store) reading(ctx context.Context, do func() error) error {
	if _, err := os.Lstat(s.path()); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return s.writing(ctx, do)
}

// A state is a skill as it is now, with the store's records of it.
type state struct {
	name    string
	files   content
	digest  string
	history history
	lock    json.RawMessage
}

func (s *Store) look(name string) (now state, err error) {
	now.name = name
	lock, err := s.readLock()
	if err != nil {
		return now, err
	}
	now.lock = lock.skills[name]
	if now.history, err = s.history(name); err != nil {
		return now, err
	}
	now.files, err = readIfThere(filepath.Join(s.dir, name))
	now.digest = now.files.digest(true)
	return now, err
}

func readIfThere(dir string) (content, error) {
	if info, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%w: %s is a link or a file, which the store never replaces", ErrRefused, filepath.Base(dir))
	}
	return readFolder(dir, "")
}

// untouched reports whether the folder is absent, or just as the store or the lock file has it.
func (now state) untouched() bool {
	last := now.history.last()
	return now.files == nil || last.Digest == now.digest && last.Origin != OriginPerson || entryOf(now.lock).matches(now.files)
}

// A Change is what installing or approving does to one skill.
type Change struct {
	Name string `json:"name"` // of its folder
	// Diff is in the unified format, and "" if nothing changes.
	Diff string `json:"diff,omitempty"`
	// Findings are lint's on the new files, with paths within the skill.
	Findings []skills.Diagnostic `json:"findings,omitempty"`
}

// check loads and lints files, in a scratch folder.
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
		return nil, nil, fmt.Errorf("%w: %w", ErrRefused, errors.Unwrap(err))
	}
	// Its prerequisites are not in the scratch folder.
	report, err := lint.Check(ctx, dir, lint.Options{Disable: []string{"missing-prerequisite"}})
	for i, d := range report.Findings {
		rel, _ := filepath.Rel(report.Skills[0].Dir, d.Path) // both are absolute
		report.Findings[i].Path = filepath.ToSlash(rel)
	}
	return skill, report.Findings, err
}

func (c Change) risk() error {
	for _, d := range c.Findings {
		if lint.IsSecurity(d) {
			return fmt.Errorf("%w, such as %s:%d: %s", ErrRisky, d.Path, d.Line, d.Message)
		}
	}
	return nil
}

// A journal is a change that has been staged. Once its folders are swapped it
// must be recorded, and until then it is as if it had never been.
type journal struct {
	Format   int     `json:"format"`
	Name     string  `json:"name"`
	Version  Version `json:"version"`
	Before   int     `json:"before"`             // versions in the history without it
	Proposal string  `json:"proposal,omitempty"` // the one that it carries out
}

// step runs one write. Tests replace it, to make each fail in turn.
var step = func(write func() error) error { return write() }

func steps(writes ...func() error) error {
	for _, write := range writes {
		if err := step(write); err != nil {
			return err
		}
	}
	return nil
}

// commit is the one way in which a skill changes. files nil removes it. The caller holds the lock.
func (s *Store) commit(now state, files content, v Version, proposal string) (Version, error) {
	live, staged, aside := filepath.Join(s.dir, now.name), s.path("stage", "new"), s.path("stage", "old")
	err := steps(
		func() error { return s.keep(now.files) },
		func() error { return files.writeTo(staged, true) },
		func() (err error) {
			if files != nil { // as this file system holds them, which may be without execute bits
				files, err = readIfThere(staged)
			}
			v.Time, v.Digest = time.Now().UTC(), files.digest(true)
			return cmp.Or(err, s.keep(files))
		},
		func() error {
			return atomicfile.WriteJSON(s.path("journal.json"), journal{format, now.name, v, len(now.history.Versions), proposal})
		},
		func() error {
			switch {
			case v.Digest == now.digest: // only the records change
				return os.Rename(staged, s.path("stage", "unused"))
			case files == nil:
				return os.Rename(live, aside)
			case now.files == nil:
				return os.Rename(staged, live)
			case exchange(staged, live) == nil:
				return nil
			}
			// Without an exchange the skill is absent for a moment. After a crash, settle puts it back.
			return steps(func() error { return os.Rename(live, aside) }, func() error { return os.Rename(staged, live) })
		})
	if err = errors.Join(err, s.settle()); err != nil {
		return Version{}, err
	}
	h, err := s.history(now.name)
	return h.last(), err
}

// settle records the change in the journal if its folders were swapped, and
// otherwise drops it. It can be cut short and run again any number of times.
func (s *Store) settle() error {
	var j journal
	found, err := readRecord(s.path("journal.json"), &j)
	if err != nil || !found {
		return cmp.Or(err, os.RemoveAll(s.path("stage")))
	}
	if err := checkName(j.Name); err != nil {
		return err
	}
	staged, err := readIfThere(s.path("stage", "new"))
	aside, err2 := readIfThere(s.path("stage", "old"))
	if err = cmp.Or(err, err2); err != nil {
		return err
	}
	switch removal := j.Version.Digest == ""; {
	case staged == nil, removal && aside != nil:
		err = s.record(j, aside)
	case !removal && staged.digest(true) != j.Version.Digest: // the exchange left the old one here
		err = s.record(j, staged)
	case aside != nil:
		err = step(func() error { return os.Rename(s.path("stage", "old"), filepath.Join(s.dir, j.Name)) })
	}
	if err != nil {
		return err
	}
	return steps(func() error { return os.Remove(s.path("journal.json")) }, func() error { return os.RemoveAll(s.path("stage")) })
}

// record writes down a change that has replaced old.
func (s *Store) record(j journal, old content) error {
	h, err := s.history(j.Name)
	lock, err2 := s.readLock()
	if err = cmp.Or(err, err2); err != nil {
		return err
	}
	add := func(v Version) {
		v.Number = len(h.Versions) + 1
		h.Versions = append(h.Versions, v)
	}
	if len(h.Versions) <= j.Before {
		// It is what was swapped out that counts, so an edit at the last instant is kept too.
		if old != nil && old.digest(true) != h.last().Digest {
			found := Version{Time: j.Version.Time, Origin: OriginPerson, Reason: "written by hand", Digest: old.digest(true), Lock: lock.skills[j.Name]}
			if entry := entryOf(found.Lock); entry.matches(old) {
				found.Origin, found.Author, found.Reason = OriginSource, entry.Source, "found as the lock file has it"
			}
			add(found)
		}
		add(j.Version)
	}
	return steps(
		func() error { return s.keep(old) },
		func() error { return atomicfile.WriteJSON(s.path("history", j.Name+".json"), h) },
		func() error { return s.writeLock(j.Name, j.Version.Lock) },
		func() error { return s.dropProposal(j.Proposal) })
}
