package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skills/skills"
)

const maxProposals = 100

func refuse(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, args...))
}

// Propose checks an edit and keeps it for review. It fails with [ErrRefused] for
// an installed skill, for a hidden or withheld file, and if the result would not load.
// If the same change is pending already, it returns that proposal, with the edit's evidence added.
func (s *Store) Propose(ctx context.Context, e Edit) (Proposal, error) {
	p, _, err := s.propose(ctx, request{Edit: e, change: e.applyTo})
	return p, err
}

// A request is an edit on its way to becoming a proposal.
type request struct {
	Edit
	// change returns the skill's files as they are to become. It leaves its argument alone.
	change func(content) (content, error)
	// autoApply carries the edit out at once, unless it needs a person.
	autoApply bool
	// untrusted says what unreviewed text its author had been shown, if any.
	untrusted string
	// unseen means that its author sees no skill at that place, and must not learn of one.
	unseen bool
}

// propose is the one road for an agent's changes, so that every guard holds for each.
func (s *Store) propose(ctx context.Context, req request) (p Proposal, applied bool, err error) {
	if err := checkName(req.Name); err != nil {
		return Proposal{}, false, err
	}
	op := cmp.Or(string(req.Action), "propose")
	neighbours, err := s.neighboursFor(ctx, req.Action, req.Name)
	if err != nil {
		return Proposal{}, false, wrap(op, req.Name, err)
	}
	err = s.writing(ctx, func() error {
		now, err := s.lookAsAuthor(req)
		if err != nil {
			return err
		}
		record, files, err := s.proposalFor(ctx, now, req, neighbours)
		if err != nil {
			return err
		}
		p = record.Proposal
		waitsAlready := req.Amends != "" || exists(s.proposalPath(p.ID))
		applied = req.autoApply && !waitsAlready && p.Caution == ""
		if !applied {
			return s.fileProposal(record, now.files, files, req.Amends)
		}
		v := Version{Origin: OriginAgent, Author: p.Author, Reason: p.Reason}
		_, err = s.commit(now, folder{files: files}, journal{Version: v})
		return err
	})
	if err != nil {
		return Proposal{}, false, wrap(op, req.Name, err)
	}
	return p, applied, nil
}

// lookAsAuthor returns the skill that a request starts from.
//
// To refuse a name would tell the author of a skill that is hidden from them.
// So such a place counts as empty, and the proposal is stale until it really is.
func (s *Store) lookAsAuthor(req request) (state, error) {
	now, err := s.lookExactly(req.Name)
	isOccupied := now.files != nil || now.lock != nil
	isUnusable := errors.Is(err, ErrRefused) || errors.Is(err, skills.ErrTooLarge)
	if req.unseen && (isOccupied || isUnusable) {
		return state{name: req.Name, store: s, onlySeemsEmpty: true}, nil
	}
	return now, err
}

// proposalFor works out the proposal for a request, and the files that it leads to. It writes nothing.
func (s *Store) proposalFor(ctx context.Context, now state, req request, neighbours *skills.Registry) (proposalRecord, content, error) {
	if now.isInstalled() {
		return proposalRecord{}, nil, refuse("it is installed from a source, and an agent may not change it. Create a skill of another name")
	}
	if now.files == nil && isSkill(s.dir) {
		return proposalRecord{}, nil, refuse("the skills folder has a SKILL.md of its own, and a new skill would be a part of that one")
	}
	if err := req.check(); err != nil {
		return proposalRecord{}, nil, err
	}
	record := proposalRecord{Format: format, Untrusted: req.untrusted, Proposal: Proposal{
		ID:     strings.ToLower(rand.Text()[:8]),
		Name:   req.Name,
		Action: req.Action,
		Time:   time.Now().UTC(),
		Author: req.Author,
		Reason: proseForGit(req.Reason), // it goes into git with the trail
		Base:   now.digest,
	}}
	record.addEvidence(req.Evidence)

	files := now.files
	if req.Amends != "" {
		earlier, err := s.proposal(req.Amends)
		if err != nil || earlier.Name != req.Name || earlier.Base != now.digest {
			return record, nil, refuse("there is no pending proposal %q for the skill as it is now", req.Amends)
		}
		record.inherit(earlier)
		if files, err = s.recall(earlier.Digest); err != nil {
			return record, nil, err
		}
	}

	files, err := req.change(files)
	if err != nil {
		return record, nil, err
	}
	record.Digest = files.digest(true)
	if record.Digest == record.Base {
		return record, nil, refuse("it changes nothing")
	}
	record.settleAction()
	if same, found := s.sameProposal(record.Proposal); found {
		same.addEvidence(record.Evidence)
		same.Untrusted = cmp.Or(same.Untrusted, record.Untrusted)
		record = same
	}
	if err := checkEvidence(record.Evidence); err != nil {
		return record, nil, err
	}
	record.Caution, err = s.caution(ctx, record, now, files, neighbours)
	return record, files, err
}

// sameProposal returns the pending proposal that makes the same change as p.
func (s *Store) sameProposal(p Proposal) (same proposalRecord, found bool) {
	pending, _ := s.proposalRecords() // one that cannot be read cannot be approved
	for _, other := range pending {
		if other.Name == p.Name && other.Base == p.Base && other.Digest == p.Digest {
			return other, true
		}
	}
	return proposalRecord{}, false
}

// isInstalled reports whether the skill is a source's, which only an update may change.
func (now state) isInstalled() bool {
	fromSource := now.files != nil && now.history.last().Origin == OriginSource
	return now.lock != nil || fromSource
}

// fileProposal keeps a proposal for review, in place of the one that it amends, if any.
func (s *Store) fileProposal(record proposalRecord, base, files content, amends string) error {
	pending, err := s.proposalIDs()
	if err != nil {
		return err
	}
	isOneMore := amends == "" && !slices.Contains(pending, record.ID)
	if isOneMore && len(pending) >= maxProposals {
		return refuse("%d proposals are waiting already. Ask the user to review them", len(pending))
	}
	if amends == record.ID { // it added nothing
		amends = ""
	}
	return steps(
		func() error { return s.keep(base) }, // for the diff, once the skill has changed
		func() error { return s.keep(files) },
		func() error { return s.writeProposal(record) },
		func() error { return s.dropProposal(amends) })
}
