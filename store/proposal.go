package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/skills/skills"
)

// A Proposal is an edit that waits for a person. No registry sees it.
type Proposal struct {
	ID   string `json:"id"` // never stands for other content
	Name string `json:"name"`
	// Action is [Create] for a new skill and [Archive] for one that is to go. Any other
	// change is a [Patch], unless it is known to come from [WriteFile] alone.
	Action Action    `json:"action"`
	Time   time.Time `json:"time"`
	Author string    `json:"author"`
	Reason string    `json:"reason"`
	Base   string    `json:"base,omitempty"`   // the digest that it started from; "" for a new skill
	Digest string    `json:"digest,omitempty"` // that it leads to; "" for an archive
	// Caution says why it needs a person even where an agent's edits apply by themselves.
	Caution string `json:"caution,omitempty"`
	// Evidence is that of its edit, after that of the proposal that it amends.
	Evidence []Evidence `json:"evidence,omitempty"`
	// Stale means that the skill has changed since, so that it can only be rejected.
	Stale bool `json:"stale,omitempty"`
}

// Evidence is a record that led to an edit, such as a note on a past task. Its text
// is for the reviewer, and goes when the proposal does: the history keeps only its ID.
type Evidence struct {
	ID   string    `json:"id"`
	Time time.Time `json:"time,omitzero"`
	Text string    `json:"text"`
}

const (
	maxEvidence     = 1000    // records
	maxEvidenceText = 1 << 20 // bytes, of all together
	maxEvidenceID   = 128
)

func checkEvidence(evidence []Evidence) error {
	size := 0
	for _, e := range evidence {
		if e.ID == "" || len(e.ID) > maxEvidenceID {
			return refuse("each record of evidence needs an ID, of up to %d bytes", maxEvidenceID)
		}
		size += len(e.Text)
	}
	if len(evidence) > maxEvidence || size > maxEvidenceText {
		return refuse("a proposal may have %d records of evidence, with 1 MiB of text", maxEvidence)
	}
	return nil
}

// addEvidence adds the records whose IDs p does not have yet.
func (p *Proposal) addEvidence(evidence []Evidence) {
	known := map[string]bool{}
	for _, e := range p.Evidence {
		known[e.ID] = true
	}
	for _, e := range evidence {
		if !known[e.ID] {
			known[e.ID] = true
			p.Evidence = append(p.Evidence, e)
		}
	}
}

func (p *Proposal) evidenceIDs() []string {
	var ids []string
	for _, e := range p.Evidence {
		ids = append(ids, e.ID)
	}
	return ids
}

// settleAction makes the action say what p does to the skill as a whole.
func (p *Proposal) settleAction() {
	switch {
	case p.Base == "":
		p.Action = Create
	case p.Digest == "":
		p.Action = Archive
	case p.Action != WriteFile:
		p.Action = Patch
	}
}

// isStale reports whether the skill is no longer what p started from.
func (p *Proposal) isStale(now state) bool { return now.digest != p.Base || now.lock != nil }

// A proposalRecord is a proposal's file in .store.
type proposalRecord struct {
	Format int `json:"format"`
	Proposal
	// Untrusted says what unreviewed text its author had been shown.
	Untrusted  string      `json:"untrusted,omitempty"`
	Evaluation *Evaluation `json:"evaluation,omitempty"`
}

// inherit takes over what stays true of a proposal that r amends. Its evaluation was of other files.
func (r *proposalRecord) inherit(earlier proposalRecord) {
	r.Reason = earlier.Reason + " " + r.Reason
	r.Untrusted = cmp.Or(r.Untrusted, earlier.Untrusted)
	if r.Action != earlier.Action {
		r.Action = Patch
	}
	added := r.Evidence
	r.Evidence = earlier.Evidence
	r.addEvidence(added)
}

var errNotPending = fmt.Errorf("%w among the pending proposals", skills.ErrNotFound)

func (s *Store) proposalPath(id string) string { return s.path("proposals", filepath.Base(id)+".json") }

func (s *Store) proposalIDs() ([]string, error) { return stemsIn(s.path("proposals"), ".json") }

func (s *Store) proposal(id string) (proposalRecord, error) {
	var r proposalRecord
	found, err := readRecord(s.proposalPath(id), &r)
	if err != nil {
		return r, err
	}
	if !found || r.ID != id {
		return r, errNotPending
	}
	r.settleAction() // the first release stored none
	return r, checkName(r.Name)
}

func (s *Store) writeProposal(r proposalRecord) error {
	return writeRecord(s.proposalPath(r.ID), r)
}

func (s *Store) dropProposal(id string) error {
	if id == "" {
		return nil
	}
	return removeRecord(s.proposalPath(id))
}

// proposalRecords returns those that can be read, with an error that names any others.
func (s *Store) proposalRecords() ([]proposalRecord, error) {
	ids, err := s.proposalIDs()
	if err != nil {
		return nil, err
	}
	var records []proposalRecord
	var failures []error
	for _, id := range ids {
		r, err := s.proposal(id)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		records = append(records, r)
	}
	return records, errors.Join(failures...)
}

// Proposals returns those that are pending, oldest first. One that cannot be
// read is named in the error, and the others are still returned.
func (s *Store) Proposals(ctx context.Context) ([]Proposal, error) {
	var all []Proposal
	err := s.reading(ctx, func() error {
		records, err := s.proposalRecords()
		for _, r := range records {
			// A skill that can no longer be read is not what the proposal started from.
			now, err := s.lookExactly(r.Name)
			r.Stale = err != nil || r.isStale(now)
			all = append(all, r.Proposal)
		}
		return err
	})
	slices.SortFunc(all, func(a, b Proposal) int { return a.Time.Compare(b.Time) })
	return all, err
}
