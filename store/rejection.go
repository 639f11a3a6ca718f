package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"
)

// A Rejection is a proposal that a person turned down.
type Rejection struct {
	Name     string    `json:"name"`     // the skill, which may never have existed
	Proposal string    `json:"proposal"` // its ID
	Time     time.Time `json:"time"`     // of the rejection
	Action   Action    `json:"action,omitempty"`
	Author   string    `json:"author,omitempty"`
	Reason   string    `json:"reason,omitempty"` // the author's, for proposing it
	Digest   string    `json:"digest,omitempty"` // as the [Version] would have had it; "" for an archive, or if its files were lost
	// Evidence has the IDs of the journal records that it rested on, and never their text.
	Evidence   []string `json:"evidence,omitempty"`
	RejectedBy string   `json:"rejectedBy,omitempty"`
	Why        string   `json:"why,omitempty"` // it was rejected
}

// Rejections returns those in the audit trail, oldest first. If some of the trail
// cannot be read, it returns the rest with the error.
func (s *Store) Rejections(ctx context.Context) ([]Rejection, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	names, err := namesIn(s.trailDir(), trailEnding)
	var all []Rejection
	errs := []error{err}
	for _, name := range names {
		t, err := s.readTrail(name)
		all = append(all, t.rejections...)
		errs = append(errs, err)
	}
	slices.SortFunc(all, compareRejections)
	return all, errors.Join(errs...)
}

func compareRejections(a, b Rejection) int {
	return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Proposal, b.Proposal))
}

// An EarlierRejection is a rejection, set against a new proposal for the same skill.
type EarlierRejection struct {
	Rejection
	// SameContent means that both would leave the skill with the very same files, or both archive it.
	// Like a digest in the trail, it leaves out the files that are withheld or that git ignores.
	SameContent bool `json:"sameContent"`
}

// earlierRejections sets a skill's rejections against the files that are now proposed for it.
func (s *Store) earlierRejections(now state, files content) []EarlierRejection {
	if len(now.history.rejections) == 0 {
		return nil
	}
	digest := s.fileSetOf(now.name, files).public.digest(true)
	var earlier []EarlierRejection
	for _, r := range now.history.rejections {
		filesWereLost := r.Digest == "" && r.Action != Archive
		earlier = append(earlier, EarlierRejection{Rejection: r, SameContent: r.Digest == digest && !filesWereLost})
	}
	return earlier
}

// recordRejection adds r to the trail, unless its proposal is there. The caller holds the lock.
func (s *Store) recordRejection(r Rejection) error {
	t, _ := s.readTrail(r.Name) // a damaged line is no reason to keep a proposal
	if slices.ContainsFunc(t.rejections, func(old Rejection) bool { return old.Proposal == r.Proposal }) {
		return nil
	}
	r.Author = forGit(r.Author)
	r.Reason = proseForGit(r.Reason)
	r.RejectedBy = forGit(r.RejectedBy)
	r.Why = proseForGit(r.Why)
	r.Digest = s.keptFiles(r.Name, r.Digest).public.digest(true)
	return steps(s.beginTrail, func() error { return s.extendTrail(r.Name, line{Rejection: &r}) })
}
