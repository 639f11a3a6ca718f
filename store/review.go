package store

import (
	"context"
	"path"
)

// A Review is a proposal with all that a person needs to judge it.
type Review struct {
	Proposal Proposal `json:"proposal"`
	Change   Change   `json:"change"`
	// Stale means that the skill has changed since, so that it can only be rejected.
	Stale bool `json:"stale,omitempty"`
	// HasEvals means that [Store.Evaluate] has something to run.
	HasEvals bool `json:"hasEvals,omitempty"`
	// Evaluation is what Evaluate last found, or nil if it has not run.
	Evaluation *Evaluation `json:"evaluation,omitempty"`
}

// A pending is a proposal with the skill as it is now, and the files that it is to have.
type pending struct {
	proposalRecord
	now   state
	files content
}

// pending reads a proposal. The caller holds the lock.
func (s *Store) pending(id string) (p pending, err error) {
	if p.proposalRecord, err = s.proposal(id); err != nil {
		return p, err
	}
	if p.now, err = s.look(p.Name); err != nil {
		return p, err
	}
	p.Stale = p.isStale(p.now)
	p.files, err = s.recall(p.Digest)
	return p, err
}

// readPending is pending for slow work, which goes on without the lock.
func (s *Store) readPending(ctx context.Context, id string) (p pending, err error) {
	if !exists(s.proposalPath(id)) {
		return p, errNotPending
	}
	err = s.reading(ctx, func() error {
		p, err = s.pending(id)
		return err
	})
	return p, err
}

// Review returns a pending proposal's diff, lint findings and evaluation.
func (s *Store) Review(ctx context.Context, id string) (Review, error) {
	p, err := s.readPending(ctx, id)
	if err != nil {
		return Review{}, wrap("review", id, err)
	}
	r := Review{
		Proposal:   p.Proposal,
		Change:     Change{Name: p.Name, Diff: diff(p.Name, p.now.files, folder{files: p.files})},
		Stale:      p.Stale,
		HasEvals:   !p.Stale && p.hasEvals(),
		Evaluation: p.Evaluation,
	}
	if p.files == nil {
		return r, nil
	}
	_, r.Change.Findings, err = check(ctx, path.Base(p.Name), p.files)
	if err != nil {
		return Review{}, wrap("review", id, err)
	}
	return r, nil
}

// Approve carries out a proposal. It fails with [ErrStale] if the skill is not
// what the proposal started from, and, unless allowRisks, with [ErrRisky].
func (s *Store) Approve(ctx context.Context, id string, allowRisks bool) (v Version, err error) {
	if !exists(s.proposalPath(id)) {
		return v, wrap("approve", id, errNotPending)
	}
	err = s.writing(ctx, func() error {
		p, err := s.pending(id)
		if err != nil {
			return err
		}
		if p.Stale {
			return ErrStale
		}
		if p.files != nil {
			_, findings, err := check(ctx, path.Base(p.Name), p.files)
			if err != nil {
				return err
			}
			if err := (Change{Findings: findings}).risk(); err != nil && !allowRisks {
				return err
			}
		}
		approved := Version{Origin: OriginAgent, Author: p.Author, ApprovedBy: s.opts.User, Reason: p.Reason}
		v, err = s.commit(p.now, folder{files: p.files}, approved, id)
		return err
	})
	return v, wrap("approve", id, err)
}

// Reject drops a proposal.
func (s *Store) Reject(ctx context.Context, id string) error {
	if !exists(s.proposalPath(id)) {
		return wrap("reject", id, errNotPending)
	}
	return wrap("reject", id, s.writing(ctx, func() error { return s.dropProposal(id) }))
}
