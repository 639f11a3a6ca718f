package learn

import (
	"context"
	"errors"
	"time"

	"github.com/skills/skills/store"
)

// reviews are the proposals that wait, and those that a person turned down.
type reviews struct {
	pending    []store.Proposal
	rejections []store.Rejection
}

// readReviews returns what can be read, also with an error: one skill's damaged record stops no other.
func readReviews(ctx context.Context, s *store.Store) (reviews, error) {
	pending, pendingErr := s.Proposals(ctx)
	rejections, rejectionsErr := s.Rejections(ctx)
	return reviews{pending: pending, rejections: rejections}, errors.Join(pendingErr, rejectionsErr)
}

// pendingFor returns the proposal for a skill that can still be approved.
func (r reviews) pendingFor(name string) (store.Proposal, bool) {
	for _, p := range r.pending {
		if p.Name == name && !p.Stale {
			return p, true
		}
	}
	return store.Proposal{}, false
}

// lastRefusal returns when a person last rejected a proposal to archive a skill.
func (r reviews) lastRefusal(name string) time.Time {
	var last time.Time
	for _, rejection := range r.rejections {
		if rejection.Name == name && rejection.Action == store.Archive {
			last = later(last, rejection.Time)
		}
	}
	return last
}
