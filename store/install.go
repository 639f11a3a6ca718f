package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/download"
	"github.com/skills/skills/internal/support/fetch"
)

// InstallOptions says what an install may do. Every skill is fetched and checked
// before any is written. Each is then changed by itself, whole or not at all.
type InstallOptions struct {
	// Force replaces a folder that the store did not install, that was edited
	// since, or that came from another source. It is kept as a version.
	Force bool
	// AllowRisks installs in spite of lint's security findings.
	AllowRisks bool
	// Confirm, if not nil, sees the changes before any is made, unless there are none. Its error stops them.
	Confirm func([]Change) error
}

// A Report is what an install did, or on an error what it would have done.
// [Change.Applied] tells the two apart.
type Report struct {
	Changes []Change `json:"changes"`
	// Skipped says what in the source could not be loaded, or was passed over.
	Skipped []string `json:"skipped,omitempty"`
}

// Install copies the skills of a source into the folder, whole, and adds them to
// the lock file. Nothing in them is run. from is one of:
//
//   - a folder, or a .zip, .skill or .tar.gz file;
//   - the URL of such an archive, or of a SKILL.md;
//   - the URL of a site that has a well-known index of skills;
//   - a git repository: owner/repo on GitHub, gitlab:owner/repo, or a URL. A
//     subfolder and then #ref may follow.
//
// Any may end in @name, to take one skill and not all.
func (s *Store) Install(ctx context.Context, from string, opts InstallOptions) (report Report, err error) {
	src, err := fetch.Parse(from)
	if err != nil {
		return report, fmt.Errorf("install: %w", download.Hide(err, from))
	}
	f := s.newFetcher()
	defer f.close()
	if src, err = f.sources.Resolve(ctx, src); err != nil {
		return report, wrap("install", src.Shown(), download.Hide(err, src.Address))
	}
	found, err := f.candidates(ctx, src, &report)
	if err != nil {
		return report, wrap("install", src.Shown(), download.Hide(err, src.Address))
	}
	err = s.apply(ctx, "install", found, opts, &report)
	return report, err
}

// Update fetches the named skills again, or all in the lock file, at the ref that
// each was installed from. [InstallOptions.Confirm] sees the difference first.
// Among all, one that its source no longer has is kept, and is in [Report.Skipped].
func (s *Store) Update(ctx context.Context, names []string, opts InstallOptions) (Report, error) {
	return s.refetch(ctx, "update", names, false, opts)
}

// InstallFrozen installs exactly what the lock file says, at its commits, and
// leaves the file as it is. It fails with [ErrMismatch] if any source gives other files.
func (s *Store) InstallFrozen(ctx context.Context, opts InstallOptions) (Report, error) {
	return s.refetch(ctx, "install", nil, true, opts)
}

func (s *Store) refetch(ctx context.Context, op string, names []string, frozen bool, opts InstallOptions) (report Report, err error) {
	if err := s.reading(ctx, func() error { return nil }); err != nil { // a crash may have left the lock file behind
		return report, err
	}
	lock, err := s.readLock()
	if err != nil {
		return report, err
	} else if lock.top == nil {
		return report, fmt.Errorf("%s: %s: %w", op, s.opts.LockFile, skills.ErrNotFound)
	}
	every := len(names) == 0
	if every {
		names = slices.Collect(maps.Keys(lock.skills))
	}
	f := s.newFetcher()
	defer f.close()
	var all []candidate
	var gone []error
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		name = lock.folder(name)
		if lock.skills[name] == nil {
			return report, wrap(op, name, fmt.Errorf("%w in %s", skills.ErrNotFound, s.opts.LockFile))
		}
		locked := entryOf(lock.skills[name])
		src, err := s.source(name, locked)
		if frozen {
			src.Ref = cmp.Or(locked.Commit, src.Ref)
			src.Digest = locked.WellKnownDigest
		}
		var c candidate
		if err == nil {
			c, err = f.follow(ctx, name, src, &report)
		}
		if err == nil && frozen && !locked.pins(c) {
			err = ErrMismatch
		}
		err = download.Hide(err, src.Address)
		if every && !frozen && errors.Is(err, skills.ErrNotFound) {
			gone = append(gone, fmt.Errorf("%s stays as it is, until it is removed: %w", name, err))
			continue
		} else if err != nil {
			return report, wrap(op, name, err)
		}
		if frozen {
			c.lock = lock.skills[name]
		}
		all = append(all, c)
	}
	if all == nil && gone != nil {
		return report, errors.Join(gone...)
	}
	for _, err := range gone {
		report.Skipped = append(report.Skipped, text.Line(err.Error()))
	}
	err = s.apply(ctx, op, all, opts, &report)
	return report, err
}
