package store

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"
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
	Number int       `json:"number"` // its place in the log, from 1, which a merge of branches may move
	Time   time.Time `json:"time"`
	Origin Origin    `json:"origin"`
	Author string    `json:"author,omitempty"` // the agent's name, or the source
	// ApprovedBy is "" for an edit made by hand, and for an agent's that needed no review.
	ApprovedBy string `json:"approvedBy,omitempty"`
	Reason     string `json:"reason"`
	// Why is the approver's reason, if they gave one. Reason is the author's.
	Why string `json:"why,omitempty"`
	// Waived has the rule codes of the security findings and new lint errors in spite of which it was approved or installed.
	Waived []string `json:"waived,omitempty"`
	// Digest covers the paths, contents and execute bits of the files, except those that are
	// withheld or that git ignores. It is "" where the skill was removed.
	Digest string `json:"digest,omitempty"`
	// Lock is the skill's entry in the lock file, which a rollback puts back.
	// As in Author, a URL is given without its user and its query values, and a path of this machine by its last part.
	Lock json.RawMessage `json:"lock,omitempty"`
	// Unlinked has the agents' folders from which a removal took the skill's link, relative to the project or home folder.
	// Like Pruned, it is known only on the machine where that happened.
	Unlinked []string `json:"unlinked,omitempty"`
	// Pruned means that [Store.Prune] has deleted its files.
	Pruned bool `json:"pruned,omitempty"`
	// Added names the user's own files, which an update carried into this version, with the same exceptions as Digest.
	Added []string `json:"added,omitempty"`
	// Evidence has the IDs of the journal records that its proposal rested on, and never their text.
	Evidence []string `json:"evidence,omitempty"`
}

// A record is a version as the trail has it.
//
// Two branches may each make a "version 2", so a number identifies nothing. A
// record has an ID, and names those that it follows. One that no other follows is
// a head. There is one head, except between a merge and the skill's next change.
type record struct {
	ID string `json:"id"`
	Version
	After    []string `json:"after,omitempty"`    // the one that it replaced comes last
	Restores string   `json:"restores,omitempty"` // for a rollback
	Files    hashes   `json:"files,omitempty"`
}

// idOf depends on v alone, so a version that is recorded twice is one record.
func idOf(v Version) string {
	sum := sha256.Sum256(fmt.Appendln(nil, v.Number, v.Time.UnixNano(), v.Digest))
	return fmt.Sprintf("%x", sum[:8])
}

// A history is a skill's records, oldest first, with what this machine knows of them.
type history struct {
	records    []record
	rejections []Rejection
	local      localRecord
}

// history returns what can be read of it, also with an error.
func (s *Store) history(name string) (history, error) {
	// In the order of carrying over, so that one of the two has each record.
	released, releasedErr := s.releasedHistory(name)
	t, trailErr := s.readTrail(name)
	local, localErr := s.readLocal(name)
	h := history{
		records:    inOrder(append(t.records, released.missingFrom(t)...)),
		rejections: t.rejections,
		local:      local.over(released.local),
	}
	return h, errors.Join(releasedErr, trailErr, localErr)
}

// inOrder sorts and numbers records: by time, but never before one that they follow, since clocks differ.
func inOrder(records []record) []record {
	slices.SortFunc(records, func(a, b record) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Number, b.Number), cmp.Compare(a.ID, b.ID))
	})
	waiting := map[string]record{}
	for _, r := range records {
		waiting[r.ID] = r
	}
	var ordered []record
	var place func(id string)
	place = func(id string) {
		r, isWaiting := waiting[id]
		if !isWaiting {
			return
		}
		delete(waiting, id)
		for _, earlier := range r.After {
			place(earlier)
		}
		r.Number = len(ordered) + 1
		ordered = append(ordered, r)
	}
	for _, r := range records {
		place(r.ID)
	}
	return ordered
}

func (h history) last() record {
	if len(h.records) == 0 {
		return record{}
	}
	return h.records[len(h.records)-1]
}

// heads returns the records that no later one follows, oldest first.
func (h history) heads() []record {
	var heads []record
	followed := map[string]bool{}
	for _, r := range slices.Backward(h.records) {
		if !followed[r.ID] {
			heads = append(heads, r)
		}
		for _, id := range r.After {
			followed[id] = true
		}
	}
	slices.Reverse(heads)
	return heads
}

// standing is that of all heads, since a merge may have kept the files of any.
func (h history) standing() standing {
	all := standing{origin: OriginPerson}
	for _, head := range h.heads() {
		all = all.and(head.standing())
	}
	return all
}

// numbers returns each record's number, by ID.
func (h history) numbers() map[string]int {
	numbers := map[string]int{}
	for _, r := range h.records {
		numbers[r.ID] = r.Number
	}
	return numbers
}

// restoredBy returns the record that r brings back, if r is a rollback.
func (h history) restoredBy(r record) (record, bool) {
	if r.Restores == "" {
		return record{}, false
	}
	i := slices.IndexFunc(h.records, func(earlier record) bool { return earlier.ID == r.Restores })
	if i < 0 {
		return record{}, false
	}
	return h.records[i], true
}

// has reports whether the change that makes v is on record.
func (h history) has(v Version) bool {
	return slices.ContainsFunc(h.records, func(r record) bool { return r.Time.Equal(v.Time) && h.keptAs(r) == v.Digest })
}

// with returns h with r, whose files are c, as its only head.
// replaced is the ID of the head whose files r takes the place of, or "".
func (s *Store) with(h history, r record, c fileSet, replaced string) history {
	for _, head := range h.heads() {
		if head.ID != replaced {
			r.After = append(r.After, head.ID)
		}
	}
	if replaced != "" {
		r.After = append(r.After, replaced)
	}
	r.Number = len(h.records) + 1
	r, n := s.split(h, r, c)
	h.records = append(slices.Clip(h.records), r)
	h.local = h.local.with(r.ID, n)
	return h
}

// after returns the history of was with the change j, which replaced its folder by files, and its entry in the lock file.
func (s *Store) after(was state, j journal, files fileSet) history {
	h := was.history
	next := record{Version: j.Version, Restores: j.Restores}
	if was.files == nil {
		if was.isPutBackBy(j.Version, files) {
			return h.putBack(j.Version.Digest, files)
		}
		return s.with(h, next, files, "")
	}
	replaced := was.current
	if was.needsRecord() {
		h = s.with(h, s.asFound(was, j.Version), s.fileSetOf(was.name, was.files), "")
		replaced = h.last()
	}
	h.local = h.local.keeping(replaced, was)
	return s.with(h, next, files, replaced.ID)
}

// asFound returns the record of a folder that is not on record, and that next replaces. A folder that
// was only moved keeps its origin, or a rollback to it would make an agent's skill a person's.
// An install does not look for a move, since it may replace thousands of folders.
func (s *Store) asFound(was state, next Version) record {
	r := record{Version: was.found(next.Time)}
	isNewcomer := len(was.history.records) == 0 && r.Origin == OriginPerson
	if !isNewcomer || next.Origin == OriginSource {
		return r
	}
	if name, former := s.formerRecord(was.folder); name != "" {
		r.Origin = former.Origin
		r.Author = former.Author
		r.Reason = "moved by hand from " + name
		r.After = []string{former.ID} // which this history lacks, so it never counts as an agent's alone
	}
	return r
}

// formerRecord returns a skill whose folder is gone, and whose last record has just the files of f. The name is "" for none.
func (s *Store) formerRecord(f folder) (name string, last record) {
	names, _ := s.recordedNames() // what cannot be read matches nothing
	for _, name := range names {
		if !s.isVacant(name) {
			continue
		}
		h, _ := s.history(name)
		if last := s.stateOf(name, h, f, nil).current; last.ID != "" {
			return name, last
		}
	}
	return "", record{}
}

// The reasons of a version that the store found, and did not make.
const (
	writtenByHand = "written by hand"
	foundAsLocked = "found as the lock file has it"
)

func (v Version) wasFound() bool {
	return v.Origin != OriginAgent && (v.Reason == writtenByHand || v.Reason == foundAsLocked)
}

// found describes a folder that is not on record.
func (now state) found(at time.Time) Version {
	v := Version{Time: at, Origin: OriginPerson, Reason: writtenByHand, Digest: now.digest, Lock: now.lock}
	if entry := entryOf(now.lock); entry.matches(now.files) {
		v.Origin = OriginSource
		v.Author = entry.Source
		v.Reason = foundAsLocked
	}
	return v
}

// isPutBackBy reports whether v only installs again what the trail and the lock file
// have already. That is no new version, so a frozen install leaves a clone's trail alone.
func (now state) isPutBackBy(v Version, files fileSet) bool {
	last := now.history.last()
	if kept := now.history.local.Notes[last.ID].Kept; kept != "" && kept != v.Digest {
		return false // the private files differ
	}
	sameFiles := last.Origin == OriginSource && last.Digest == files.publicDigest(v)
	return sameFiles && now.lock != nil && entryOf(now.lock) == entryOf(v.Lock)
}

// putBack returns h once this machine has the files of its last version, under that digest.
func (h history) putBack(digest string, files fileSet) history {
	last := h.last()
	n := h.local.Notes[last.ID]
	n.Ignored = h.ignoredNote(files)
	h.local = h.local.with(last.ID, n).keptUnder(last, digest)
	return h
}

func (s *Store) addToTrail(name string, records []record) error {
	if len(records) == 0 {
		return nil
	}
	return s.extendTrail(name, linesOf(records)...)
}

// recordedNames returns the skills that have a record of any kind, in order.
func (s *Store) recordedNames() ([]string, error) {
	released, releasedErr := namesIn(s.path(releasedFolder), ".json")
	names, err := namesIn(s.trailDir(), trailEnding)
	names = append(names, released...)
	slices.Sort(names)
	return slices.Compact(names), errors.Join(releasedErr, err)
}

// liveHistory is history with a change that is live, but that could not be recorded yet.
func (s *Store) liveHistory(name string) (history, error) {
	if neverArrived := exists(s.path(arrivingName, stemOf(name))); neverArrived {
		return history{}, nil
	}
	u, err := s.unsettled()
	if err != nil {
		return history{}, err
	}
	h, err := s.history(name)
	isUnrecorded := u != nil && u.swapped && u.Name == name
	if err != nil || !isUnrecorded {
		return h, err
	}
	return s.historyAfter(h, u)
}
