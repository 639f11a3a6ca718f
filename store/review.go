package store

import (
	"context"

	"github.com/skills/skills"
)

// A Review is a proposal with all that a person needs to judge it.
type Review struct {
	Proposal Proposal `json:"proposal"`
	// Change has the diff from the files that the proposal started from, also if it is stale.
	Change Change `json:"change"`
	// BaseLost means that it is stale and those files are gone. The diff is then from the skill as it is now.
	BaseLost bool `json:"baseLost,omitempty"`
	// Stale means that the skill has changed since, so that it can only be rejected.
	Stale bool `json:"stale,omitempty"`
	// NewErrors are the lint errors among the findings that the skill does not have now.
	// Approving then takes [Decision.AllowErrors]. Security findings are not among them.
	NewErrors []skills.Diagnostic `json:"newErrors,omitempty"`
	// Rejections are those of earlier proposals for the skill, oldest first.
	Rejections []EarlierRejection `json:"rejections,omitempty"`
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
	if p.now, err = s.lookExactly(p.Name); err != nil {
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

// baseOf returns the files that p started from, or if those are lost the skill's present ones.
func (s *Store) baseOf(p pending) (base content, isLost bool) {
	if p.Base == p.now.digest {
		return p.now.files, false
	}
	base, err := s.recall(p.Base)
	if err != nil { // the first release kept no copy
		return p.now.files, true
	}
	return base, false
}

// Review returns a pending proposal's diff, evaluation and lint findings. It is linted among
// the store's other skills and those of its project, whose own findings are left out.
func (s *Store) Review(ctx context.Context, id string) (Review, error) {
	p, err := s.readPending(ctx, id)
	if err != nil {
		return Review{}, wrap("review", id, err)
	}
	base, isLost := s.baseOf(p)
	r := Review{
		Proposal:   p.Proposal,
		Change:     Change{Name: p.Name, Diff: diff(p.Name, base, folder{files: p.files})},
		BaseLost:   isLost,
		Stale:      p.Stale,
		Rejections: s.earlierRejections(p.now, p.files),
		HasEvals:   !p.Stale && p.hasEvals(),
		Evaluation: p.Evaluation,
	}
	neighbours, err := s.neighboursFor(ctx, p.Action, p.Name)
	if err != nil {
		return Review{}, wrap("review", id, err)
	}
	found, err := s.inspect(ctx, p.now, p.files, neighbours)
	if err != nil {
		return Review{}, wrap("review", id, err)
	}
	r.Change.Findings = found.findings
	r.NewErrors = found.newErrors
	return r, nil
}
