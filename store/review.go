package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skills/skills"
)

func (s *Store) proposalPath(id string) string { return s.path("proposals", filepath.Base(id)+".json") }

func (s *Store) proposal(id string) (Proposal, error) {
	var r proposalRecord
	found, err := readRecord(s.proposalPath(id), &r)
	if err == nil && (!found || r.ID != id) {
		err = fmt.Errorf("%w among the pending proposals", skills.ErrNotFound)
	} else if err == nil {
		err = checkName(r.Name)
	}
	return r.Proposal, err
}

func (s *Store) dropProposal(id string) error {
	if err := os.Remove(s.proposalPath(id)); id != "" && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Proposals returns those that are pending, oldest first.
func (s *Store) Proposals(ctx context.Context) (all []Proposal, err error) {
	err = s.reading(ctx, func() error {
		entries, err := os.ReadDir(s.path("proposals"))
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		for _, e := range entries {
			if id, ok := strings.CutSuffix(e.Name(), ".json"); ok {
				p, bad := s.proposal(id)
				err = errors.Join(err, bad)
				if bad == nil {
					all = append(all, p)
				}
			}
		}
		return err
	})
	slices.SortFunc(all, func(a, b Proposal) int { return a.Time.Compare(b.Time) })
	return all, err
}

// A Review is a proposal with all that a person needs to judge it.
type Review struct {
	Proposal Proposal `json:"proposal"`
	Change   Change   `json:"change"`
	// Stale means that the skill has changed since, so that it can only be rejected.
	Stale bool `json:"stale,omitempty"`
}

// review runs do, under the lock, on a pending proposal.
func (s *Store) review(ctx context.Context, op, id string, do func(r Review, now state, files content) error) error {
	err := fmt.Errorf("%w: there are no proposals", skills.ErrNotFound)
	failure := s.reading(ctx, func() error {
		var r Review
		r.Proposal, err = s.proposal(id)
		if err != nil {
			return err
		}
		now, err1 := s.look(r.Proposal.Name)
		files, err2 := s.recall(r.Proposal.Digest)
		if err = cmp.Or(err1, err2); err == nil && files != nil {
			_, r.Change.Findings, err = check(ctx, now.name, files)
		}
		if err != nil {
			return err
		}
		r.Change.Name, r.Change.Diff = now.name, diff(now.name, now.files, files)
		r.Stale = now.digest != r.Proposal.Base || now.lock != nil
		return do(r, now, files)
	})
	return wrap(op, id, cmp.Or(failure, err))
}

// Review returns a pending proposal's diff and lint findings.
func (s *Store) Review(ctx context.Context, id string) (review Review, err error) {
	err = s.review(ctx, "review", id, func(r Review, _ state, _ content) error {
		review = r
		return nil
	})
	return review, err
}

// Approve carries out a proposal. It fails with [ErrStale] if the skill is not
// what the proposal started from, and, unless allowRisks, with [ErrRisky].
func (s *Store) Approve(ctx context.Context, id string, allowRisks bool) (v Version, err error) {
	err = s.review(ctx, "approve", id, func(r Review, now state, files content) (err error) {
		if r.Stale {
			return ErrStale
		}
		if err := r.Change.risk(); err != nil && !allowRisks {
			return err
		}
		v, err = s.commit(now, files, Version{Origin: OriginAgent, Author: r.Proposal.Author, ApprovedBy: s.opts.User, Reason: r.Proposal.Reason}, id)
		return err
	})
	return v, err
}

// Reject drops a proposal.
func (s *Store) Reject(ctx context.Context, id string) error {
	if _, err := os.Stat(s.proposalPath(id)); err != nil {
		return wrap("reject", id, fmt.Errorf("%w among the pending proposals", skills.ErrNotFound))
	}
	return wrap("reject", id, s.writing(ctx, func() error { return s.dropProposal(id) }))
}
