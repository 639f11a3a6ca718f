package store

import (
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
	if id == "" {
		return nil
	}
	if err := os.Remove(s.proposalPath(id)); !errors.Is(err, fs.ErrNotExist) {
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

// review returns a pending proposal, the skill as it is now, and the proposed files.
func (s *Store) review(ctx context.Context, id string) (r Review, now state, files content, err error) {
	if r.Proposal, err = s.proposal(id); err != nil {
		return r, now, nil, err
	}
	if now, err = s.look(r.Proposal.Name); err != nil {
		return r, now, nil, err
	}
	if files, err = s.recall(r.Proposal.Digest); err != nil {
		return r, now, nil, err
	}
	r.Change = Change{Name: now.name, Diff: diff(now.name, now.files, folder{files: files})}
	r.Stale = now.digest != r.Proposal.Base || now.lock != nil
	if files != nil {
		_, r.Change.Findings, err = check(ctx, now.name, files)
	}
	return r, now, files, err
}

var errNoProposals = fmt.Errorf("%w: there are no proposals", skills.ErrNotFound)

// Review returns a pending proposal's diff and lint findings.
func (s *Store) Review(ctx context.Context, id string) (Review, error) {
	if !exists(s.path()) {
		return Review{}, wrap("review", id, errNoProposals)
	}
	var r Review
	err := s.reading(ctx, func() (err error) {
		r, _, _, err = s.review(ctx, id)
		return err
	})
	if err != nil {
		return Review{}, wrap("review", id, err)
	}
	return r, nil
}

// Approve carries out a proposal. It fails with [ErrStale] if the skill is not
// what the proposal started from, and, unless allowRisks, with [ErrRisky].
func (s *Store) Approve(ctx context.Context, id string, allowRisks bool) (v Version, err error) {
	if !exists(s.path()) {
		return v, wrap("approve", id, errNoProposals)
	}
	err = s.writing(ctx, func() error {
		r, now, files, err := s.review(ctx, id)
		if err != nil {
			return err
		}
		if r.Stale {
			return ErrStale
		}
		if err := r.Change.risk(); err != nil && !allowRisks {
			return err
		}
		approved := Version{Origin: OriginAgent, Author: r.Proposal.Author, ApprovedBy: s.opts.User, Reason: r.Proposal.Reason}
		v, err = s.commit(now, folder{files: files}, approved, id)
		return err
	})
	return v, wrap("approve", id, err)
}

// Reject drops a proposal.
func (s *Store) Reject(ctx context.Context, id string) error {
	if _, err := os.Stat(s.proposalPath(id)); err != nil {
		return wrap("reject", id, fmt.Errorf("%w among the pending proposals", skills.ErrNotFound))
	}
	return wrap("reject", id, s.writing(ctx, func() error { return s.dropProposal(id) }))
}
