package learn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/eval"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/store"
)

const (
	defaultTimes    = 3
	defaultMaxTasks = 10
	defaultTimeout  = 10 * time.Minute

	// attempts is how often the model is asked about one task. Each later time it is told what was wrong.
	attempts = 2
)

// ReflectOptions configures [Journal.Reflect]. Zero means the default.
type ReflectOptions struct {
	// Times is how many fresh records make a task recurring; 3.
	Times int
	// MaxTasks is how many tasks one run puts to the model; 10. The rest are deferred.
	MaxTasks int
	// Timeout limits one call of the model; 10 minutes.
	Timeout time.Duration
	// Progress, if not nil, is told before each task how many are done.
	Progress func(done, total int)
}

// Reflect takes each [Journal.Recurring] task to the model, with its records and the
// skills of r that come nearest. The model answers with a patch to one of those,
// a new skill, or neither. An edit is filed as an ordinary proposal with the
// records as its evidence, and is never applied. If the skill has evals, the
// model runs them on both versions, for [store.Store.Review] to show.
//
// A task comes up again only once it has recurred anew, whatever became of its
// proposal. One task's failure stops no other, and the error joins them all.
// The model is shown unreviewed text, so it should have no tools.
func (j *Journal) Reflect(ctx context.Context, r *skills.Registry, m eval.Model, opts ReflectOptions) ([]Outcome, error) {
	if m == nil {
		return nil, errors.New("reflection needs a model")
	}
	// Taking the lock would make the folder.
	if names, err := j.folder.list(); err != nil || len(names) == 0 {
		return nil, err
	}
	unlock, err := j.folder.lock(ctx, learnLock)
	if err != nil {
		return nil, err
	}
	defer unlock()

	tasks, err := j.Recurring(ctx, opts.Times)
	if err != nil || len(tasks) == 0 {
		return nil, err
	}
	run := &reflection{journal: j, registry: r.Snapshot(), model: m, opts: opts}
	unread := run.reviews.read(ctx, j.store, "reflecting on recurring tasks")

	var outcomes []Outcome
	for i, task := range tasks {
		if ctx.Err() != nil {
			return outcomes, ctx.Err()
		}
		if opts.Progress != nil {
			opts.Progress(i, len(tasks))
		}
		outcomes = append(outcomes, run.takeUp(ctx, task))
	}
	return outcomes, errors.Join(unread, failures(outcomes))
}

// learnLock keeps two runs from proposing the same thing. Writers of records do not wait for it.
const learnLock = "learn.lock"

// A reflection is one run of Reflect.
type reflection struct {
	reviews
	journal  *Journal
	registry *skills.Registry
	model    eval.Model
	opts     ReflectOptions
	asked    int // tasks that were put to the model
}

func (run *reflection) takeUp(ctx context.Context, task Recurring) Outcome {
	o := Outcome{Task: task.newest().Task, Records: len(task.Records)}
	if run.asked >= cmp.Or(run.opts.MaxTasks, defaultMaxTasks) {
		return o.because(Deferred, "this run has had its share of tasks")
	}
	restsOnTask := func(p store.Proposal) bool { return task.has(evidenceIDs(p)) }
	if i := slices.IndexFunc(run.pending, restsOnTask); i >= 0 {
		return o.waitingFor(run.pending[i])
	}

	run.asked++
	o = run.ask(ctx, task, o)
	if o.Status != Proposed && o.Status != Declined {
		return o
	}
	// What is filed must be marked, even if the run has been interrupted meanwhile.
	o.Err = run.journal.markConsidered(context.WithoutCancel(ctx), task)
	if o.Proposal == nil {
		return o
	}
	run.pending = append(run.pending, *o.Proposal)
	if _, err := run.journal.store.Evaluate(ctx, o.Proposal.ID, run.model, eval.Options{Timeout: run.opts.Timeout}); err != nil {
		o.Err = errors.Join(o.Err, fmt.Errorf("it is proposed, but its evals did not finish: %w", err))
	}
	return o
}

func evidenceIDs(p store.Proposal) []string {
	var ids []string
	for _, e := range p.Evidence {
		ids = append(ids, e.ID)
	}
	return ids
}

// ask puts a task to the model, and files what it answers.
func (run *reflection) ask(ctx context.Context, task Recurring, o Outcome) Outcome {
	nearest, err := run.candidates(ctx, task)
	if err != nil {
		return o.failed(err)
	}
	question := run.prompt(task, nearest)

	var mistake error
	for range attempts {
		reply, err := run.complete(ctx, withCorrection(question, mistake))
		if err != nil {
			return o.failed(fmt.Errorf("the model failed: %w", err))
		}
		edit, err := readEdit(reply, run.registry, nearest)
		if err != nil {
			mistake = err
			continue
		}
		outcome := run.file(ctx, edit, task, o)
		if !errors.Is(outcome.Err, store.ErrRefused) {
			return outcome
		}
		mistake = outcome.Err
	}
	return o.failed(fmt.Errorf("the model's answer could not be used: %w", mistake))
}

func (run *reflection) complete(ctx context.Context, prompt string) (string, error) {
	timeout := cmp.Or(run.opts.Timeout, defaultTimeout)
	return parallel.Within(ctx, timeout, func(ctx context.Context) (string, error) {
		return run.model.Complete(ctx, prompt)
	})
}

// file proposes the model's edit, if it has one.
func (run *reflection) file(ctx context.Context, edit store.Edit, task Recurring, o Outcome) Outcome {
	if edit.Action == noAction {
		return o.because(Declined, edit.Reason)
	}
	// Approving one of two proposals for a skill would make the other stale.
	if p, found := run.pendingFor(edit.Name); found {
		return o.waitingFor(p)
	}
	edit.Evidence = task.evidence()
	p, err := run.journal.store.Propose(ctx, edit)
	if err != nil {
		return o.failed(err)
	}
	return o.proposed(p)
}
