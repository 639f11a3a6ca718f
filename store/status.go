package store

import (
	"cmp"
	"context"
	"errors"

	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/download"
)

// An Upstream is how a skill's source stands to the lock file.
type Upstream string

// What a source may have. It is "" if the source was not asked, or did not answer.
const (
	UpstreamSame      Upstream = "up to date"
	UpstreamChanged   Upstream = "update pending"
	UpstreamWithdrawn Upstream = "withdrawn"
)

// A Status is the state of one skill of the lock file.
type Status struct {
	Name   string `json:"name"`
	Source string `json:"source"` // a URL is given without its user and its query values
	Ref    string `json:"ref,omitempty"`
	// Version is the locked commit, or for another kind of source the locked hash.
	Version string `json:"version"`
	// Missing means that it has no folder.
	Missing  bool     `json:"missing,omitempty"`
	Edits    Edits    `json:"edits,omitzero"`
	Upstream Upstream `json:"upstream,omitempty"`
	// Problem says why its folder or its source could not be read, or is "".
	Problem string `json:"problem,omitempty"`
}

// StatusOptions configures [Store.Status].
type StatusOptions struct {
	// Offline fetches nothing, and leaves [Status.Upstream] empty.
	Offline bool
}

// Status returns the state of each skill in the lock file, by name. It changes no skill.
// One skill's trouble is in its [Status.Problem], and is no error.
func (s *Store) Status(ctx context.Context, opts StatusOptions) ([]Status, error) {
	r, err := s.newRun(ctx, "status", InstallOptions{})
	if err != nil {
		return nil, err
	}
	defer r.close()
	var all []Status
	for _, name := range r.lockedNames() {
		status, err := r.status(ctx, name, opts)
		if err != nil {
			status.Problem = text.Line(err.Error())
		}
		all = append(all, status)
	}
	return all, ctx.Err()
}

func (r *run) status(ctx context.Context, name string, opts StatusOptions) (Status, error) {
	locked := entryOf(r.lock.skills[name])
	status := Status{
		Name:    name,
		Source:  download.Redact(cmp.Or(locked.Source, locked.SourceURL)),
		Ref:     locked.Ref,
		Version: cmp.Or(locked.Commit, locked.ComputedHash),
	}
	if err := checkPart(name); err != nil {
		return status, err
	}
	now, err := r.lookWith(r.lock, name)
	if err != nil {
		return status, err
	}
	var fetchLocked func() content
	if !opts.Offline {
		fetchLocked = func() content { return r.lockedFiles(ctx, now) }
	}
	// The skills CLI's copy can be judged only beside its source.
	isCurrent := !opts.Offline && !locked.isByCLI() && r.isCurrent(ctx, name)
	var upstream candidate
	if !opts.Offline && !isCurrent {
		upstream = r.refetch(ctx, name, atRef, &Report{})
	}
	status.Missing = now.files == nil
	if !status.Missing {
		status.Edits = now.edits(upstream.folder, fetchLocked).Edits
	}
	switch {
	case errors.Is(upstream.err, errWithdrawn):
		status.Upstream = UpstreamWithdrawn
	case opts.Offline || upstream.err != nil:
		return status, upstream.err
	case isCurrent || locked.pins(upstream.folder):
		status.Upstream = UpstreamSame
	default:
		status.Upstream = UpstreamChanged
	}
	return status, nil
}
