package store

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/support/atomicfile"
)

// Before the audit trail, a skill's whole history was in .store/history. Such a
// file is read as if its versions were in the trail, and the first write to the
// store puts them there. The file then moves to .store/carried, which nothing
// reads: it is a copy for whoever loses the trail before committing it, and has
// each reason as it was before its secrets were taken out.

const (
	releasedFolder = "history"
	carriedFolder  = "carried"
)

func (s *Store) releasedPath(name string) string { return s.path(releasedFolder, stemOf(name)+".json") }

type releasedFile struct {
	Versions []Version        `json:"versions"`
	Modes    map[string]modes `json:"modes"`
}

// releasedStanding is that of releasedHistory, without the cost of reading each kept version.
func (s *Store) releasedStanding(name string) (standing, error) {
	var file releasedFile
	if _, err := readRecord(s.releasedPath(name), &file); err != nil || len(file.Versions) == 0 {
		return standing{origin: OriginPerson}, err
	}
	return file.Versions[len(file.Versions)-1].standing(), nil
}

func (s *Store) releasedHistory(name string) (history, error) {
	var file releasedFile
	if found, err := readRecord(s.releasedPath(name), &file); !found {
		return history{}, err
	}
	h := history{local: localRecord{Format: format, Notes: map[string]note{}, Modes: file.Modes}}
	for i, v := range file.Versions {
		v.Number = i + 1
		r, n := s.split(h, record{Version: v}, s.keptFiles(name, v.Digest))
		if i > 0 {
			r.After = []string{h.last().ID}
		}
		if !n.isEmpty() {
			h.local.Notes[r.ID] = n
		}
		h.records = append(h.records, r)
	}
	return h, nil
}

// missingFrom returns the records of h that t lacks. It goes by their times,
// since an ID depends on what git ignored when the record was carried over.
func (h history) missingFrom(t trail) []record {
	carried := map[int64]bool{}
	for _, r := range t.records {
		carried[r.Time.UnixNano()] = true
	}
	return slices.DeleteFunc(slices.Clone(h.records), func(r record) bool { return carried[r.Time.UnixNano()] })
}

// carryOver puts all released histories in the trail. It can be cut short and run again. The caller holds the lock.
func (s *Store) carryOver() error {
	names, err := namesIn(s.path(releasedFolder), ".json")
	if err != nil || names == nil {
		return err
	}
	if err := cmp.Or(s.beginTrail(), os.MkdirAll(s.path(carriedFolder), 0o755)); err != nil {
		return err
	}
	errs := make([]error, len(names))
	parallel.For(len(names), writersAtOnce, func(i int) { errs[i] = s.carryOne(names[i]) })
	if err := cmp.Or(errs...); err != nil {
		return fmt.Errorf("the history cannot be moved to the audit trail: %w", err)
	}
	_ = os.Remove(s.path(releasedFolder)) // unless something was left in it
	return nil
}

// carryOne leaves a skill alone whose records cannot be read. Each use of that skill reports it, and it stops no other.
func (s *Store) carryOne(name string) error {
	released, releasedErr := s.releasedHistory(name)
	t, trailErr := s.readTrail(name)
	local, localErr := s.readLocal(name)
	isReadable := cmp.Or(releasedErr, trailErr, localErr) == nil
	neverArrived := exists(s.path(arrivingName, stemOf(name)))
	if !isReadable || neverArrived {
		return nil
	}
	if err := s.writeLocal(name, local.over(released.local)); err != nil {
		return err
	}
	if err := s.addToTrail(name, released.missingFrom(t)); err != nil {
		return err
	}
	path := s.releasedPath(name)
	return atomicfile.Rename(path, s.path(carriedFolder, filepath.Base(path)))
}
