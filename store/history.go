package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/jsonfile"
	"github.com/skills/skills/internal/support/atomicfile"
	"github.com/skills/skills/internal/support/download"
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
	// As in Author, a URL is given without its user and its query values.
	Lock json.RawMessage `json:"lock,omitempty"`
	// Unlinked has the agents' folders from which a removal took the skill's link, relative to the project or home folder.
	Unlinked []string `json:"unlinked,omitempty"`
	// Pruned means that [Store.Prune] has deleted its files.
	Pruned bool `json:"pruned,omitempty"`
	// Added names the user's own files, which an update carried into this version.
	Added []string `json:"added,omitempty"`
	// Evidence has the IDs of the journal records that its proposal rested on, and never their text.
	Evidence []string `json:"evidence,omitempty"`
}

// format is the version of every record in .store.
const format = 1

type history struct {
	Format   int       `json:"format"`
	Versions []Version `json:"versions"`
	// Modes has the unusual ones that each version had when it was replaced, by digest.
	Modes map[string]modes `json:"modes,omitempty"`
}

// after returns h with the change j, which replaced old and its entry in the lock file.
func (h history) after(j journal, old folder, locked json.RawMessage) history {
	h.Versions = slices.Clone(h.Versions)
	add := func(v Version) {
		v.Number = len(h.Versions) + 1
		h.Versions = append(h.Versions, v)
	}
	if old.files == nil {
		add(j.Version)
		return h
	}
	// It is what was swapped out that counts, so an edit at the last instant is kept too.
	digest := old.files.digest(true)
	if digest != h.last().Digest {
		found := Version{Time: j.Version.Time, Origin: OriginPerson, Reason: "written by hand", Digest: digest, Lock: locked}
		if entry := entryOf(locked); entry.matches(old.files) {
			found.Origin = OriginSource
			found.Author = download.Redact(entry.Source)
			found.Reason = "found as the lock file has it"
		}
		add(found)
	}
	add(j.Version)
	kept := map[string]modes{}
	maps.Copy(kept, h.Modes)
	kept[digest] = old.modes.unusual()
	h.Modes = kept
	return h
}

// modesOf returns the modes of a kept version. One that the store never
// replaced, as when it was edited by hand, has only those of its files.
func (h history) modesOf(digest string, files content) modes {
	if m, recorded := h.Modes[digest]; recorded {
		return m
	}
	m := modes{}
	for name, f := range files {
		if f.mode.IsRegular() {
			m[name] = f.mode
		}
	}
	return m
}

// redacted returns v for a caller. Its source may be from a lock file in which
// a person or another tool left a secret.
func (v Version) redacted() Version {
	if v.Origin == OriginSource {
		v.Author = download.Redact(v.Author)
	}
	locked := entryOf(v.Lock)
	shown := locked
	shown.Source = download.Redact(locked.Source)
	shown.SourceURL = download.Redact(locked.SourceURL)
	if shown != locked {
		v.Lock = shown.over(v.Lock)
	}
	return v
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

func (s *Store) historyPath(name string) string { return s.path("history", stemOf(name)+".json") }

func (s *Store) history(name string) (history, error) {
	h := history{Format: format}
	_, err := readRecord(s.historyPath(name), &h)
	return h, err
}

func (s *Store) writeHistory(name string, h history) error {
	return atomicfile.WriteJSON(s.historyPath(name), h)
}

// recordedNames returns the skills that have a history.
func (s *Store) recordedNames() ([]string, error) { return namesIn(s.path("history"), ".json") }

// Log returns the versions of the skill in the folder called name, oldest first.
// It fails with [skills.ErrNotFound] if the store has no record of it.
func (s *Store) Log(ctx context.Context, name string) (versions []Version, err error) {
	if name, err = s.nameFor(name); err == nil {
		err = s.reading(ctx, func() error {
			h, err := s.liveHistory(name)
			for _, v := range h.Versions {
				v.Pruned = s.isPruned(v)
				versions = append(versions, v.redacted())
			}
			return err
		})
	}
	if err == nil && versions == nil {
		err = fmt.Errorf("%w: the store has no record of it", skills.ErrNotFound)
	}
	return versions, wrap("log", name, err)
}

// liveHistory is history with a change that is live, but that could not be recorded yet.
func (s *Store) liveHistory(name string) (history, error) {
	if neverArrived := exists(s.path(arrivingName, name)); neverArrived {
		return history{Format: format}, nil
	}
	u, err := s.unsettled()
	if err != nil {
		return history{}, err
	}
	if u != nil && u.swapped && u.Name == name {
		return s.historyAfter(u)
	}
	return s.history(name)
}

// Rollback makes an earlier version the current one, as a new version. number 0
// is the one before the present state. Edits by hand are kept as a version first.
// A skill that was removed gets its links back. It fails with [ErrPruned] if the files are gone.
func (s *Store) Rollback(ctx context.Context, name string, number int) (v Version, err error) {
	if name, err = s.nameFor(name); err != nil {
		return v, wrap("roll back", name, err)
	}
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
		if s.isPruned(v) {
			return fmt.Errorf("version %d: %w", number, ErrPruned)
		}
		files, err := s.recall(v.Digest)
		if err != nil {
			return err
		}
		v.Pruned = false
		v.Unlinked = nil
		v.Evidence = nil
		v.ApprovedBy = s.opts.User
		v.Reason = fmt.Sprint("rolled back to version ", number)
		v, err = s.commit(now, folder{files: files, modes: now.history.modesOf(v.Digest, files)}, v, "")
		if err != nil || files == nil {
			return err
		}
		return s.relink(name, now.history.last())
	})
	if err != nil {
		return Version{}, wrap("roll back", name, err)
	}
	return v, nil
}
