package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/download"
	"github.com/skills/skills/internal/support/fetch"
)

// errWithdrawn is a skill whose source is there, and no longer has it.
var errWithdrawn = errors.New("its source has withdrawn it")

// Update fetches the named skills again, or all in the lock file, at the ref that
// each was installed from. [InstallOptions.Confirm] sees the difference first.
// Outcomes and the error are as for [Store.Install].
//
// A skill that its source no longer has is in [Report.Withdrawn], and stays unless
// [InstallOptions.Prune] is set. If it was named or has no folder, it fails with [skills.ErrNotFound].
// An update of all also fills in [Report.New].
func (s *Store) Update(ctx context.Context, names []string, opts InstallOptions) (Report, error) {
	r, err := s.newLockedRun(ctx, "update", opts)
	if err != nil {
		return Report{}, err
	}
	defer r.close()
	r.again = func(name string) []string { return []string{"update", quote(name)} }
	every := len(names) == 0
	if every {
		names = r.lockedNames()
	}
	for _, name := range r.folders(names) {
		if r.addIfCurrent(ctx, name) {
			continue
		}
		c := r.refetch(ctx, name, atRef, &r.report)
		if errors.Is(c.err, errWithdrawn) {
			r.withdraw(ctx, c, every)
		} else {
			r.add(ctx, c)
		}
	}
	if every {
		r.report.New = r.news(ctx)
	}
	return r.apply(ctx)
}

// folders returns the folders of skills that are named by folder or by key, in order.
func (r *run) folders(names []string) []string {
	var folders []string
	for _, name := range names {
		folders = append(folders, r.lock.folder(name))
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// isCurrent reports whether a skill's source is known to be as it was locked, without fetching its files.
func (r *run) isCurrent(ctx context.Context, name string) bool {
	locked := entryOf(r.lock.skills[name])
	src, err := r.source(name, locked)
	return err == nil && r.sources.Unchanged(ctx, src, locked.Commit, locked.WellKnownDigest)
}

// addIfCurrent plans nothing for a skill whose source and folder are both as they were locked.
func (r *run) addIfCurrent(ctx context.Context, name string) bool {
	if r.options.Force || !r.isCurrent(ctx, name) {
		return false
	}
	now, err := r.lookWith(r.lock, name)
	if err != nil || now.files == nil {
		return false
	}
	local := now.edits(folder{}, nil)
	if local.Edited() || !entryOf(now.lock).matches(local.own) {
		return false
	}
	r.plans = append(r.plans, &plan{vetted: true, change: Change{Name: name, Outcome: Unchanged, Edits: local.Edits}})
	return true
}

// withdraw plans what becomes of a skill that its source no longer has.
func (r *run) withdraw(ctx context.Context, c candidate, amongAll bool) {
	r.report.Withdrawn = append(r.report.Withdrawn, c.name)
	if r.options.Prune {
		r.drop(ctx, c.name, errWithdrawn.Error())
		return
	}
	p := &plan{candidate: c, vetted: true, change: Change{Name: c.name, Outcome: Unchanged, Reason: errWithdrawn.Error()}}
	p.change.Command = r.commandFor(p)
	r.plans = append(r.plans, p)
	if amongAll && exists(filepath.Join(r.dir, c.name)) {
		r.report.Skipped = append(r.report.Skipped, text.Line(c.name+": "+errWithdrawn.Error()+", and it stays until it is removed"))
	} else {
		p.change.stop(r.op, c.err)
	}
}

// InstallFrozen installs exactly what the lock file says, at its commits, and leaves the file
// as it is. A skill whose source gives other files is held back with [ErrMismatch]. A skill that
// the store installed, and that the file no longer has, is removed and kept for [Store.Rollback].
// Outcomes and the error are as for [Store.Install].
func (s *Store) InstallFrozen(ctx context.Context, opts InstallOptions) (Report, error) {
	r, err := s.newLockedRun(ctx, "install", opts)
	if err != nil {
		return Report{}, err
	}
	defer r.close()
	r.again = func(name string) []string { return []string{"install", "--frozen", "--skill", quote(name)} }
	unlocked := r.unlocked()
	names := slices.Concat(r.lockedNames(), unlocked)
	if len(opts.Skills) > 0 {
		names = opts.Skills
	}
	for _, name := range r.folders(names) {
		if _, found := slices.BinarySearch(unlocked, name); found {
			r.drop(ctx, name, "the lock file no longer has it")
		} else {
			r.addFrozen(ctx, name)
		}
	}
	return r.apply(ctx)
}

func (r *run) addFrozen(ctx context.Context, name string) {
	locked := entryOf(r.lock.skills[name])
	c := r.refetch(ctx, name, asLocked, &r.report)
	c.lock = r.lock.skills[name]
	if c.err != nil || locked.pins(c.folder) {
		r.add(ctx, c)
		return
	}
	c.err = ErrMismatch
	p := r.add(ctx, c)
	p.change.Command = r.command("update", quote(name))
}

// unlocked returns the skills that the store installed, and that the lock file no longer has, in order.
func (r *run) unlocked() []string {
	var names []string
	entries, _ := os.ReadDir(r.dir) // it need not exist yet
	for _, e := range entries {
		if !e.IsDir() || checkPart(e.Name()) != nil || r.lock.skills[e.Name()] != nil {
			continue
		}
		// Without a record that can be read, a folder is the user's own. Without a kept copy, it was installed elsewhere.
		if h, _ := r.history(e.Name()); h.last().Lock != nil && r.isKept(h.keptAs(h.last())) {
			names = append(names, e.Name())
		}
	}
	return names
}

// newLockedRun is newRun for work that starts from the lock file, which must exist.
func (s *Store) newLockedRun(ctx context.Context, op string, opts InstallOptions) (*run, error) {
	r, err := s.newRun(ctx, op, opts)
	if err == nil && r.lock.top == nil {
		r.close()
		return nil, fmt.Errorf("%s: %s: %w", op, s.opts.LockFile, skills.ErrNotFound)
	}
	return r, err
}

func (r *run) lockedNames() []string { return slices.Sorted(maps.Keys(r.lock.skills)) }

// An edition says which state of a source to fetch.
type edition int

const (
	atRef    edition = iota // the newest
	asLocked                // the locked commit or digest, where the source keeps those
)

// refetch returns a skill of the lock file as its source has it.
func (r *run) refetch(ctx context.Context, name string, which edition, report *Report) candidate {
	if r.lock.skills[name] == nil {
		return candidate{name: name, err: fmt.Errorf("%w in %s", skills.ErrNotFound, r.opts.LockFile)}
	}
	locked := entryOf(r.lock.skills[name])
	src, err := r.source(name, locked)
	if err != nil {
		return candidate{name: name, err: download.Hide(err, src.Address)}
	}
	if which == asLocked {
		src.Ref = cmp.Or(locked.Commit, src.Ref)
		src.Digest = locked.WellKnownDigest
	}
	c, err := r.follow(ctx, name, src, report)
	if err == nil {
		return c
	}
	err = download.Hide(err, src.Address)
	if errors.Is(err, skills.ErrNotFound) && r.isWithdrawn(ctx, name, src) {
		err = fmt.Errorf("%w: %w", errWithdrawn, skills.ErrNotFound)
	}
	return candidate{name: name, err: err}
}

// isWithdrawn tells why a skill was not found. A source that is gone or has no
// skill left, as an unmounted disk has not, is a failure and no reason to prune.
func (r *run) isWithdrawn(ctx context.Context, name string, src fetch.Source) bool {
	offered := r.offeredNames(ctx, src)
	if src.Kind == fetch.WellKnown {
		return offered != nil && !slices.Contains(offered, name)
	}
	c, err := r.sources.Fetch(ctx, src)
	return err == nil && (offered != nil || c.Commit != "")
}

// lockedFiles fetches a skill as the lock file has it, or returns nil.
func (r *run) lockedFiles(ctx context.Context, now state) content {
	return r.refetch(ctx, now.name, asLocked, &Report{}).files
}
