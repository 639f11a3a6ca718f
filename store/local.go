package store

import (
	"cmp"
	"encoding/json"
	"maps"
)

const localFolder = "local"

// A localRecord is what only this machine knows of a skill's versions. It goes by
// IDs and digests, so it stays true when a pull or another branch changes the trail.
type localRecord struct {
	Format int             `json:"format"`
	Notes  map[string]note `json:"notes,omitempty"` // by ID
	// Modes has the unusual ones that each version had when it was replaced, by digest.
	Modes map[string]modes `json:"modes,omitempty"`
}

type note struct {
	// Kept is the digest of the whole folder, if that differs from the version's: by
	// private files, or by what a checkout changed. It is set once, so no copy is orphaned.
	Kept string `json:"kept,omitempty"`
	// Added names all of the user's own files, if some are private.
	Added []string `json:"added,omitempty"`
	// Ignored has the files that git ignores and a model can read. Nil leaves them as
	// an earlier note has them, and empty means that they are gone.
	Ignored hashes `json:"ignored,omitzero"`
	// Lock is the entry in the lock file, if the trail leaves some of it out.
	Lock     json.RawMessage `json:"lock,omitempty"`
	Unlinked []string        `json:"unlinked,omitempty"`
	Pruned   bool            `json:"pruned,omitempty"`
}

func (n note) isEmpty() bool {
	tellsOfFiles := n.Kept != "" || n.Added != nil || n.Ignored != nil
	tellsOfFate := n.Unlinked != nil || n.Pruned
	return !tellsOfFiles && !tellsOfFate && n.Lock == nil
}

// over returns l, with whatever only older has.
func (l localRecord) over(older localRecord) localRecord {
	merged := localRecord{Format: format, Notes: map[string]note{}, Modes: map[string]modes{}}
	for _, from := range []localRecord{older, l} {
		maps.Copy(merged.Notes, from.Notes)
		maps.Copy(merged.Modes, from.Modes)
	}
	return merged
}

func (l localRecord) with(id string, n note) localRecord {
	if n.isEmpty() {
		return l
	}
	return localRecord{Notes: map[string]note{id: n}}.over(l)
}

// keeping returns l with what it takes to bring back the folder that was r.
func (l localRecord) keeping(r record, was state) localRecord {
	l = localRecord{Modes: map[string]modes{was.digest: was.modes.unusual()}}.over(l)
	n := l.Notes[r.ID]
	if lacksHashes := r.Lock != nil && entryOf(r.Lock).ComputedHash == ""; lacksHashes && n.Lock == nil {
		n.Lock = was.lock // in a clone, only the lock file has them
	}
	return l.with(r.ID, n).keptUnder(r, was.digest)
}

// keptUnder returns l with the digest under which this machine has r's files.
func (l localRecord) keptUnder(r record, digest string) localRecord {
	if digest == r.Digest {
		return l
	}
	n := l.Notes[r.ID]
	n.Kept = digest
	return l.with(r.ID, n)
}

// addedTo returns the user's own files in r, with the private ones if this machine knows them.
func (h history) addedTo(r record) []string {
	if all := h.local.Notes[r.ID].Added; all != nil {
		return all
	}
	return r.Added
}

// keptAs returns the digest under which this machine would have r's files.
func (h history) keptAs(r record) string { return cmp.Or(h.local.Notes[r.ID].Kept, r.Digest) }

// lockOf returns r's entry for the lock file.
func (h history) lockOf(r record) json.RawMessage {
	if whole := h.local.Notes[r.ID].Lock; whole != nil {
		return whole
	}
	return r.Lock
}

// modesOf returns the modes of a kept version. One that the store never
// replaced, as when it was edited by hand, has only those of its files.
func (h history) modesOf(digest string, files content) modes {
	if m, recorded := h.local.Modes[digest]; recorded {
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

func (s *Store) localPath(name string) string { return s.path(localFolder, stemOf(name)+".json") }

func (s *Store) readLocal(name string) (localRecord, error) {
	var l localRecord
	_, err := readRecord(s.localPath(name), &l)
	return l, err
}

func (s *Store) writeLocal(name string, l localRecord) error {
	if len(l.Notes)+len(l.Modes) == 0 {
		return nil
	}
	return writeRecord(s.localPath(name), l)
}
