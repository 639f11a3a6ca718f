package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/skills/skills/internal/support/atomicfile"
)

// ErrPruned is a version whose files [Store.Prune] has deleted.
var ErrPruned = errors.New("that version was pruned, so its files are gone")

// PruneOptions says what [Store.Prune] spares.
type PruneOptions struct {
	// Keep is how many earlier versions of each skill stay, newest first.
	Keep int
	// DryRun reports, and deletes nothing.
	DryRun bool
}

// Pruned is what [Store.Prune] deleted.
type Pruned struct {
	Versions int   `json:"versions"`
	Bytes    int64 `json:"bytes"`
	// Skills has the numbers of each skill's versions that lose their files. Versions need not be
	// their sum: it counts the same files once, and those of rejected proposals too.
	Skills map[string][]int `json:"skills,omitempty"`
}

// Prune deletes the files of earlier versions, removed skills and rejected proposals,
// but never those of a live version or a pending proposal. [Store.Log] still has every
// version. It deletes nothing if a record cannot be read.
func (s *Store) Prune(ctx context.Context, opts PruneOptions) (Pruned, error) {
	var pruned Pruned
	if opts.Keep < 0 {
		return pruned, fmt.Errorf("prune: cannot keep %d versions", opts.Keep)
	}
	if !exists(s.path()) {
		return pruned, nil
	}
	access := s.writing
	if opts.DryRun {
		access = s.reading
	}
	err := access(ctx, func() error {
		histories, err := s.histories()
		if err != nil {
			return err
		}
		spared, err := s.spared(histories, opts.Keep)
		if err != nil {
			return err
		}
		going := s.going(histories, spared)
		if !opts.DryRun {
			if err := s.markPruned(histories, going); err != nil {
				return err
			}
		}
		pruned, err = s.deleteVersions(spared, opts.DryRun)
		pruned.Skills = going
		return err
	})
	return pruned, wrap("prune", s.dir, err)
}

func (s *Store) histories() (map[string]history, error) {
	names, err := s.recordedNames()
	if err != nil {
		return nil, err
	}
	all := map[string]history{}
	for _, name := range names {
		if all[name], err = s.history(name); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// spared returns the paths of the kept versions that must stay. Skills may share one.
func (s *Store) spared(histories map[string]history, keep int) (map[string]bool, error) {
	spared := map[string]bool{}
	for name, h := range histories {
		var digests []string
		for _, head := range h.heads() {
			digests = append(digests, h.keptAs(head))
		}
		earlier := 0
		for _, r := range slices.Backward(h.records) {
			digest := h.keptAs(r)
			if earlier < keep && s.isKept(digest) && !slices.Contains(digests, digest) {
				digests = append(digests, digest)
				earlier++
			}
		}
		// A person may have put an earlier version back by hand.
		if live, err := s.readLive(name); err == nil {
			digests = append(digests, live.files.digest(true))
		}
		for _, digest := range digests {
			spared[s.versionPath(digest)] = true
		}
	}
	ids, err := s.proposalIDs()
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		var p Proposal
		if _, err := readRecord(s.proposalPath(id), &p); err != nil {
			return nil, err
		}
		spared[s.versionPath(p.Digest)] = true
		spared[s.versionPath(p.Base)] = true
	}
	return spared, nil
}

// going returns the numbers of each skill's versions whose files are kept, and not spared.
func (s *Store) going(histories map[string]history, spared map[string]bool) map[string][]int {
	going := map[string][]int{}
	for name, h := range histories {
		for _, r := range h.records {
			if digest := h.keptAs(r); !spared[s.versionPath(digest)] && s.isKept(digest) {
				going[name] = append(going[name], r.Number)
			}
		}
	}
	return going
}

// markPruned comes before the files go, so that a pruned version is never taken for a damaged one.
func (s *Store) markPruned(histories map[string]history, going map[string][]int) error {
	for name, numbers := range going {
		h := histories[name]
		for _, number := range numbers {
			id := h.records[number-1].ID
			n := h.local.Notes[id]
			n.Pruned = true
			h.local.Notes[id] = n
		}
		if err := s.writeLocal(name, h.local); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) deleteVersions(spared map[string]bool, dryRun bool) (Pruned, error) {
	var pruned Pruned
	digests, err := stemsIn(s.path("versions"), ".zip")
	if err != nil {
		return pruned, err
	}
	for _, digest := range digests {
		path := s.versionPath(digest)
		if spared[path] {
			continue
		}
		info, err := os.Lstat(path)
		if err != nil {
			return pruned, err
		}
		if !dryRun {
			if err := atomicfile.Remove(path); err != nil {
				return pruned, err
			}
		}
		pruned.Versions++
		pruned.Bytes += info.Size()
	}
	return pruned, nil
}

// isPruned reports whether r's files are gone. A later version may have brought the same ones back.
func (s *Store) isPruned(h history, r record) bool {
	return h.local.Notes[r.ID].Pruned && !s.isKept(h.keptAs(r))
}
