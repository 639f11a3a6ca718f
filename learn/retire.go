package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/store"
)

const defaultIdleDays = 30

// RetireOptions configures [Journal.Retire].
type RetireOptions struct {
	// IdleDays is how many days of recorded activity a skill may go unused. 0 means 30.
	IdleDays int
	// DryRun reports the skills as [Deferred], and proposes nothing.
	DryRun bool
}

// Retire proposes to archive the skills of r that an agent alone wrote in the
// journal's store, and that have gone unused. It needs no model.
//
// Only days on which something was recorded count, so a holiday retires nothing.
// They are counted from the skill's last use, its last version, or the last time
// that a person refused to archive it. A skill that another requires stays, and one
// with a proposal that waits for review is [Deferred].
// One skill's failure stops no other, and the error joins them all.
func (j *Journal) Retire(ctx context.Context, r *skills.Registry, opts RetireOptions) ([]Outcome, error) {
	opts.IdleDays = cmp.Or(max(opts.IdleDays, 0), defaultIdleDays)
	usage, err := j.Usage(ctx)
	if err != nil || len(usage.Days) < opts.IdleDays {
		return nil, err
	}
	run := &retirement{store: j.store, registry: r.Snapshot(), opts: opts, usage: usage}
	run.required = sync.OnceValues(func() (map[string]bool, error) { return prerequisites(ctx, run.registry) })
	unused := run.unused()
	if len(unused) == 0 {
		return nil, nil
	}

	unlock, err := j.folder.lock(ctx, learnLock)
	if err != nil {
		return nil, err
	}
	defer unlock()
	unread := run.reviews.read(ctx, j.store, "retiring unused skills")

	var outcomes []Outcome
	for _, info := range unused {
		if ctx.Err() != nil {
			return outcomes, ctx.Err()
		}
		if o, isDue := run.consider(ctx, info); isDue {
			outcomes = append(outcomes, o)
		}
	}
	return outcomes, errors.Join(unread, failures(outcomes))
}

// A retirement is one run of Retire.
type retirement struct {
	reviews
	store    *store.Store
	registry *skills.Registry
	opts     RetireOptions

	usage    Usage
	required func() (map[string]bool, error) // the prerequisites, which are read only if needed
}

// unused returns the agent's skills whose last use is long enough ago. It reads no file.
func (run *retirement) unused() []skills.Info {
	var unused []skills.Info
	for _, info := range run.registry.List() {
		isIdle := run.usage.daysAfter(run.lastUse(info)) >= run.opts.IdleDays
		if isIdle && run.store.Origin(info) == store.OriginAgent {
			unused = append(unused, info)
		}
	}
	return unused
}

// consider proposes to archive a skill, if it is due. It reports whether there is anything to tell.
func (run *retirement) consider(ctx context.Context, info skills.Info) (Outcome, bool) {
	o := Outcome{Skill: info.ID}
	provenance, err := run.store.Provenance(ctx, info)
	if err != nil {
		return o.failed(err), true
	}
	since := later(run.lastUse(info), later(provenance.Last.Time, run.lastRefusal(provenance.Name)))
	idleDays := run.usage.daysAfter(since)
	if !provenance.AgentOnly || idleDays < run.opts.IdleDays {
		return o, false
	}
	if p, found := run.pendingFor(provenance.Name); found {
		return o.waitingFor(p), true
	}
	required, err := run.required()
	if err != nil {
		return o.failed(err), true
	}
	if required[info.ID] {
		return o, false
	}

	reason := fmt.Sprintf("It has gone unused for %d days of recorded activity, since %s.", idleDays, since.Format(time.DateOnly))
	if !run.usage.hasLoads() {
		reason += " No load of any skill has been counted, so this goes by the notes alone."
	}
	if run.opts.DryRun {
		return o.because(Deferred, reason), true
	}
	p, err := run.store.Propose(ctx, store.Edit{Action: store.Archive, Name: provenance.Name, Author: author, Reason: reason})
	if err != nil {
		return o.failed(err), true
	}
	return o.proposed(p), true
}

// lastUse also goes by the skill's name, which is its ID in a registry where it has no rival.
func (run *retirement) lastUse(info skills.Info) time.Time {
	return later(run.usage.Skills[info.ID].Last, run.usage.Skills[info.Name].Last)
}

// prerequisites returns the IDs of the skills that others require. Only opening a skill tells.
func prerequisites(ctx context.Context, r *skills.Registry) (map[string]bool, error) {
	required := map[string]bool{}
	for _, info := range r.List() {
		skill, err := r.OpenAsUserContext(ctx, info.ID) // a manual-only skill has prerequisites too
		if err := interruption(ctx, err); err != nil {
			return nil, fmt.Errorf("cannot tell whether another skill requires it: %w", err)
		}
		if err != nil { // a skill that cannot be loaded needs nothing
			continue
		}
		for _, id := range skill.Requires.Skills {
			required[id] = true
		}
	}
	return required, nil
}

func later(a, b time.Time) time.Time {
	return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare)
}
