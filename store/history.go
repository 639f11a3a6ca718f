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
	"strings"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/jsonfile"
	"github.com/skills/skills/internal/volume"
)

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

// checkFolder is checkName, and refuses a name that finds a folder only because
// the file system ignores letter case: the records are under the exact one.
func (s *Store) checkFolder(name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	var near string
	entries, _ := os.ReadDir(s.dir) // it need not exist yet
	for _, e := range entries {
		if e.Name() == name {
			return nil
		} else if volume.Same(e.Name(), name) {
			near = e.Name()
		}
	}
	if near != "" {
		return refuse("the folder is spelt %s", near)
	}
	return nil
}

// Log returns the versions of the skill in the folder called name, oldest first.
// It fails with [skills.ErrNotFound] if the store has never written it.
func (s *Store) Log(ctx context.Context, name string) (versions []Version, err error) {
	if err = s.checkFolder(name); err == nil {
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
			number = len(versions)
			if now.history.last().Digest == now.digest {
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
	if err := s.checkFolder(name); err != nil {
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
