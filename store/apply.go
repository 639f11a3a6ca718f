package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/download"
	"github.com/skills/skills/internal/support/fetch"
)

// A run is one install or update. It makes a plan for each skill, checks the
// plans, shows them, and then carries out those that nothing has stopped.
type run struct {
	*fetcher
	op      string
	options InstallOptions
	lock    *lockFile
	plans   []*plan
	report  Report
	// again returns the words of the command that does the same for one skill.
	again func(name string) []string
}

// A plan is what a run will do to one skill.
type plan struct {
	candidate
	change Change
	shown  string   // the digest of the folder that it was made for
	next   content  // the candidate's files, with those that the user added
	kept   []string // those added files
	writes bool     // it changes the folder or the lock file
	vetted bool     // the very files are installed already
	// conflict is why the folder may not be replaced.
	conflict error
}

func (s *Store) newRun(ctx context.Context, op string, opts InstallOptions) (*run, error) {
	if err := s.reading(ctx, func() error { return nil }); err != nil { // a crash may have left the lock file behind
		return nil, err
	}
	lock, err := s.readLock()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", op, err)
	}
	r := &run{fetcher: s.newFetcher(), op: op, options: opts, lock: lock}
	r.report.DryRun = opts.DryRun
	return r, nil
}

// add plans to install c, or notes why it could not be read.
func (r *run) add(ctx context.Context, c candidate) *plan {
	p := &plan{candidate: c, change: Change{Name: c.name}}
	r.plans = append(r.plans, p)
	if c.err != nil {
		p.change.stop(r.op, c.err)
		return p
	}
	now, err := r.lookWith(r.lock, c.name)
	if err != nil {
		p.change.stop(r.op, err)
		return p
	}
	p.fit(now, r.options.Force, func() content { return r.lockedFiles(ctx, now) })
	return p
}

// fit works out what p does to the skill as it is now.
func (p *plan) fit(now state, force bool, fetchLocked func() content) {
	old := entryOf(now.lock)
	sameSource := old.sameSource(p.entry)
	local := comparison{own: now.files}
	switch {
	case now.files == nil || now.lock == nil:
	case sameSource:
		local = now.edits(p.folder, fetchLocked)
	default:
		local = now.edits(folder{}, fetchLocked)
	}
	merged, kept, clashes := carry(p.files, now.files, local.Added)
	p.next = merged
	p.kept = kept
	same := local.own.digest(true) == old.asCopied(p.files, now.files).digest(true)
	rewritesLineEnds := force && local.LineEnds != nil

	p.shown = now.digest
	p.vetted = same && now.lock != nil
	p.writes = !same || rewritesLineEnds || old != entryOf(p.lockOver(now.lock))
	p.change.Edits = local.Edits
	switch {
	case same:
		p.change.Outcome = Unchanged
	case now.files == nil:
		p.change.Outcome = Installed
	default:
		p.change.Outcome = Updated
	}
	if !same {
		p.change.Diff = diff(p.name, local.own, p.folder)
	}
	switch {
	case force || now.files == nil:
		p.conflict = nil
	case now.lock == nil:
		p.conflict = fmt.Errorf("%w: the folder was not installed", ErrConflict)
	case !sameSource:
		p.conflict = fmt.Errorf("%w: the folder was installed from %s", ErrConflict, download.Redact(old.Source))
	case local.Edited() && !same:
		p.conflict = local.conflict()
	case clashes != nil:
		p.conflict = fmt.Errorf("%w: its source now has files in the place of the added %s", ErrConflict, text.Some(clashes, 20))
	}
}

// conflict returns the error for a folder with these edits.
func (e Edits) conflict() error {
	work := Edits{Changed: e.Changed, Deleted: e.Deleted, Unknown: e.Unknown}
	return fmt.Errorf("%w: the folder was edited since it was installed (%s)", ErrConflict, work)
}

func (e entry) sameSource(other entry) bool {
	if e.SourceType == fetch.WellKnown && fetch.WithoutSecrets(e.SourceURL) != fetch.WithoutSecrets(other.SourceURL) {
		return false
	}
	return fetch.WithoutSecrets(e.Source) == fetch.WithoutSecrets(other.Source)
}

// drop plans to remove a skill, for a reason.
func (r *run) drop(ctx context.Context, name, reason string) {
	p := &plan{candidate: candidate{name: name}, change: Change{Name: name, Outcome: Removed, Reason: reason}, vetted: true}
	r.plans = append(r.plans, p)
	now, err := r.lookWith(r.lock, name)
	if err != nil {
		p.change.stop(r.op, err)
		return
	}
	p.shown = now.digest
	if now.files != nil {
		p.change.Edits = now.edits(folder{}, func() content { return r.lockedFiles(ctx, now) }).Edits
	}
	if p.change.Edits.Edited() && !r.options.Force {
		p.conflict = fmt.Errorf("%s, but %w", reason, p.change.Edits.conflict())
	}
}

// vet checks the files of p, and holds it back if they or the folder call for a decision.
func (r *run) vet(ctx context.Context, p *plan) {
	if p.change.stopped() {
		return
	}
	if !p.vetted {
		var err error
		if _, p.change.Findings, err = check(ctx, p.name, p.files, nil); err != nil {
			p.change.stop(r.op, err)
			return
		}
	}
	risk := p.change.risk()
	if r.options.allowsRisks(p.name) {
		risk = nil
	}
	if err := errors.Join(risk, p.conflict); err != nil {
		p.change.stop(r.op, err)
		p.change.Command = r.commandFor(p)
	}
}

// commandFor returns the command that carries out p, whatever holds it back.
func (r *run) commandFor(p *plan) string {
	words := r.again(p.name)
	if p.files == nil && r.op == "update" {
		words = append(words, "--prune")
	}
	if p.change.risk() != nil {
		words = append(words, "--allow-risks="+quote(p.name))
	}
	if p.conflict != nil || r.options.Force {
		words = append(words, "--force")
	}
	return r.command(words...)
}

// apply takes the plans to their end.
func (r *run) apply(ctx context.Context) (Report, error) {
	checked := r.tally(Checking, len(r.plans))
	parallel.For(len(r.plans), runtime.GOMAXPROCS(0), func(i int) {
		r.vet(ctx, r.plans[i])
		checked.add()
	})
	var err error
	if !r.options.DryRun {
		err = r.confirmAndWrite(ctx)
	}
	for _, p := range r.plans {
		r.report.Changes = append(r.report.Changes, p.change)
	}
	r.report.Skipped = distinct(r.report.Skipped)
	return r.report, r.report.err(err)
}

func (r *run) confirmAndWrite(ctx context.Context) error {
	var writes, removals []*plan
	for _, p := range r.plans {
		switch {
		case p.change.stopped():
		case p.change.Outcome == Removed:
			removals = append(removals, p)
		case p.writes:
			writes = append(writes, p)
		}
	}
	if err := r.confirm(); err != nil {
		r.giveUp(slices.Concat(writes, removals), HeldBack, "it was not confirmed")
		return err
	}
	var err error
	if writes != nil {
		err = r.writing(ctx, func() error { return r.write(ctx, writes) })
	}
	if err != nil {
		r.giveUp(writes, Failed, "the store could not be written")
	}
	for _, p := range removals {
		if err := r.removeOne(ctx, p); err != nil {
			p.change.stop(r.op, err)
		}
	}
	return err
}

// confirm shows the changes that go ahead, unless all leave their skills as they are.
func (r *run) confirm() error {
	var changes []Change
	for _, p := range r.plans {
		if !p.change.stopped() {
			changes = append(changes, p.change)
		}
	}
	matters := slices.ContainsFunc(changes, func(c Change) bool { return c.Outcome != Unchanged })
	if r.options.Confirm == nil || !matters {
		return nil
	}
	return r.options.Confirm(changes)
}

// giveUp sets the outcome of the changes that an error of the whole run has prevented.
func (r *run) giveUp(plans []*plan, outcome Outcome, reason string) {
	for _, p := range plans {
		if p.change.Applied || p.change.stopped() || p.change.Outcome == Unchanged {
			continue
		}
		p.change.Outcome = outcome
		p.change.Reason = reason
		p.change.Command = r.commandFor(p)
	}
}

func (r *run) removeOne(ctx context.Context, p *plan) error {
	now, err := r.lookWith(r.lock, p.name)
	if err != nil {
		return err
	}
	if now.digest != p.shown {
		return ErrStale
	}
	err = r.Remove(ctx, p.name, true)
	p.change.Applied = err == nil || errors.Is(err, ErrUnrecorded)
	return cmp.Or(errors.Unwrap(err), err)
}

// distinct returns list without its repeats, in order.
func distinct(list []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(list, func(s string) bool {
		repeat := seen[s]
		seen[s] = true
		return repeat
	})
}

func (o InstallOptions) allowsRisks(name string) bool {
	return o.AllowRisks || slices.ContainsFunc(o.AllowRisksFor, func(allowed string) bool { return strings.EqualFold(allowed, name) })
}
