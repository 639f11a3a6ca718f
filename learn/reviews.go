package learn

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/skills/skills/store"
)

// reviews are the proposals that wait, and those that a person turned down.
type reviews struct {
	pending    []store.Proposal
	rejections []store.Rejection
}

// read keeps what can be read, also after an error: one skill's damaged record stops no other.
// The error names the work that had to do without the rest.
func (r *reviews) read(ctx context.Context, s *store.Store, work string) error {
	var pendingErr, rejectionsErr error
	r.pending, pendingErr = s.Proposals(ctx)
	r.rejections, rejectionsErr = s.Rejections(ctx)
	if err := errors.Join(pendingErr, rejectionsErr); err != nil {
		return fmt.Errorf("%s: %w", work, err)
	}
	return nil
}

// pendingFor returns the proposal for a skill that can still be approved.
func (r *reviews) pendingFor(name string) (store.Proposal, bool) {
	for _, p := range r.pending {
		if p.Name == name && !p.Stale {
			return p, true
		}
	}
	return store.Proposal{}, false
}

// lastRefusal returns when a person last rejected a proposal to archive a skill.
func (r *reviews) lastRefusal(name string) time.Time {
	var last time.Time
	for _, rejection := range r.rejections {
		if rejection.Name == name && rejection.Action == store.Archive {
			last = later(last, rejection.Time)
		}
	}
	return last
}
