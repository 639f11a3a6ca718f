package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/skills/skills"
)

// ErrLint is a proposal that would give a skill lint errors which it does not have now.
var ErrLint = errors.New("it has lint errors")

// A Decision is a person's answer to a proposal.
type Decision struct {
	// Approve carries the proposal out. Otherwise it is rejected.
	Approve bool
	// AllowRisks approves in spite of security findings.
	AllowRisks bool
	// AllowErrors approves in spite of [Review.NewErrors].
	AllowErrors bool
	// Reason says why, for the audit trail. It is optional, and may have 8 KiB.
	Reason string
}

// Decide approves or rejects a proposal, and records that in the audit trail, with the IDs of its
// evidence and what was waived. An approval returns the new version. It fails with [ErrStale] if the
// skill is not what the proposal started from and, unless d allows them, with [ErrRisky] and [ErrLint].
func (s *Store) Decide(ctx context.Context, id string, d Decision) (Version, error) {
	op := "reject"
	if d.Approve {
		op = "approve"
	}
	switch {
	case len(d.Reason) > maxRemark:
		return Version{}, wrap(op, id, refuse("a reason may have up to 8 KiB"))
	case !exists(s.proposalPath(id)):
		return Version{}, wrap(op, id, errNotPending)
	}
	if !d.Approve {
		return Version{}, wrap(op, id, s.writing(ctx, func() error { return s.reject(id, d.Reason) }))
	}
	p, err := s.proposal(id) // an ID never stands for another change, so this needs no lock
	if err != nil {
		return Version{}, wrap(op, id, err)
	}
	neighbours, err := s.neighboursFor(ctx, p.Action, p.Name)
	if err != nil {
		return Version{}, wrap(op, id, err)
	}
	var v Version
	err = s.writing(ctx, func() (err error) {
		v, err = s.approve(ctx, id, d, neighbours)
		return err
	})
	return v, wrap(op, id, err)
}

// Approve is [Store.Decide] with one switch: allowRisks overrides both security findings and lint errors.
func (s *Store) Approve(ctx context.Context, id string, allowRisks bool) (Version, error) {
	return s.Decide(ctx, id, Decision{Approve: true, AllowRisks: allowRisks, AllowErrors: allowRisks})
}

// Reject is [Store.Decide] for a rejection without a reason.
func (s *Store) Reject(ctx context.Context, id string) error {
	_, err := s.Decide(ctx, id, Decision{})
	return err
}

func (s *Store) approve(ctx context.Context, id string, d Decision, neighbours *skills.Registry) (Version, error) {
	p, err := s.pending(id)
	if err != nil {
		return Version{}, err
	}
	if p.Stale {
		return Version{}, ErrStale
	}
	found, err := s.inspect(ctx, p.now, p.files, neighbours)
	if err != nil {
		return Version{}, err
	}
	// Both are reported at once, so that one flag is not followed by the demand for another.
	var objections []error
	if !d.AllowRisks {
		objections = append(objections, found.risk())
	}
	if !d.AllowErrors {
		objections = append(objections, found.lintError())
	}
	if err := errors.Join(objections...); err != nil {
		return Version{}, err
	}
	approved := Version{
		Origin:     OriginAgent,
		Author:     p.Author,
		ApprovedBy: s.opts.User,
		Reason:     p.Reason,
		Why:        d.Reason,
		Waived:     waived(found.findings, found.newErrors),
		Evidence:   p.evidenceIDs(),
	}
	return s.commit(p.now, folder{files: p.files}, journal{Version: approved, Proposal: id})
}

// reject needs neither the skill nor the proposed files, so it works whatever has become of them.
func (s *Store) reject(id, why string) error {
	p, err := s.proposal(id)
	if err != nil {
		// A record that cannot be read has nothing for the trail, and must not block the list for ever.
		if errors.Is(err, errNotPending) {
			return err
		}
		if dropErr := s.dropProposal(id); dropErr != nil {
			return dropErr
		}
		return fmt.Errorf("it is dropped, but left out of the audit trail: %w", err)
	}
	err = s.recordRejection(Rejection{
		Name:       p.Name,
		Proposal:   p.ID,
		Time:       time.Now().UTC(),
		Action:     p.Action,
		Author:     p.Author,
		Reason:     p.Reason,
		Digest:     p.Digest,
		Evidence:   p.evidenceIDs(),
		RejectedBy: s.opts.User,
		Why:        why,
	})
	if err != nil {
		return err
	}
	return s.dropProposal(id)
}
