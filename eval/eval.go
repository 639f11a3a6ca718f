// Package eval measures a skill with a model: whether its description makes the
// model choose it ([Triggers], [Optimize]), and whether its body makes the answers
// better ([Run]). [Rank] and [Costs] need no model.
package eval

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/proc"
)

// A Model answers a prompt, with no memory of others. It is called from several goroutines at once.
type Model interface {
	Complete(ctx context.Context, prompt string) (string, error)
}

// ModelFunc makes a [Model] of a function.
type ModelFunc func(ctx context.Context, prompt string) (string, error)

// Complete calls f.
func (f ModelFunc) Complete(ctx context.Context, prompt string) (string, error) {
	return f(ctx, prompt)
}

// Command returns a model that is a program. It gets the prompt on standard
// input, and answers on standard output, of which 1 MiB is kept.
func Command(name string, args ...string) Model {
	return ModelFunc(func(ctx context.Context, prompt string) (string, error) {
		cmd := exec.CommandContext(ctx, name, args...)
		stdout, stderr := proc.NewOutput(1<<20), proc.NewOutput(2<<10)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(prompt), stdout, stderr
		if err := proc.Run(cmd); err != nil {
			err = fmt.Errorf("the agent failed: %w", cmp.Or(ctx.Err(), err))
			if said := text.Line(stderr.String()); said != "" {
				err = fmt.Errorf("%w: %s", err, said)
			}
			return "", err
		}
		return stdout.String(), nil
	})
}

// Options says how to run an evaluation. Zero means the default.
type Options struct {
	Runs    int           // of each prompt: 3 for triggers, 1 for a suite
	Workers int           // calls to the model at once; 4
	Timeout time.Duration // of one call; 10 minutes
	// Progress, if not nil, is told as each run ends. Its calls do not overlap.
	Progress func(done, total int)
	// Others are the skills that are listed beside the one under test. Nil lists it alone.
	Others *skills.Registry
	// Iterations is how many descriptions [Optimize] tries, the first included; 5.
	Iterations int
	// Grader judges the answers of [Run]. Nil is the model itself.
	Grader Model
	// Against is an earlier version of the skill, as from [OpenEarlier]. [Run] compares with it in place of no skill.
	Against *skills.Skill
}

func (o Options) ask(ctx context.Context, m Model, prompt string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(o.Timeout, 10*time.Minute))
	defer cancel()
	answer, err := m.Complete(ctx, prompt)
	// Some programs on Windows start their output with a byte order mark.
	return strings.TrimPrefix(answer, "\uFEFF"), err
}

func (o Options) workers() int { return cmp.Or(max(o.Workers, 0), 4) }

// each does n runs in parallel. It goes on past a failed one, unless the first
// few all fail, and returns the first failure.
func (o Options) each(ctx context.Context, n int, run func(i int) error) error {
	t := tally{total: n, progress: o.Progress}
	parallel.For(n, o.workers(), func(i int) {
		if ctx.Err() == nil && !t.hopeless() {
			t.add(run(i))
		}
	})
	return t.err(ctx)
}

// A tally counts runs as they end.
type tally struct {
	total    int
	progress func(done, total int)

	mu           sync.Mutex
	done, failed int
	first        error
}

func (t *tally) add(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.done++
	if err != nil {
		t.first = cmp.Or(t.first, err)
		t.failed++
	}
	if t.progress != nil {
		t.progress(t.done, t.total)
	}
}

// hopeless reports whether the first few runs have all failed.
func (t *tally) hopeless() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.failed >= 5 && t.failed == t.done
}

// err says, once the runs are over, why some did not finish.
func (t *tally) err(ctx context.Context) error {
	finished := t.done - t.failed
	if finished == t.total {
		return nil
	}
	return fmt.Errorf("eval: %d of %d runs finished: %w", finished, t.total, cmp.Or(ctx.Err(), t.first))
}

// A Ranking is where a search puts a skill for one prompt.
type Ranking struct {
	Query
	Rank int    `json:"rank"` // from 1; 0 if not among the first ten
	Top  string `json:"top"`  // the skill that came first, if any
}

// Rank reports where [skills.Registry.Search] ranks a skill for each query. It
// measures shared words, and says nothing of what a model would choose.
func Rank(r *skills.Registry, name string, queries []Query) []Ranking {
	rankings := make([]Ranking, len(queries))
	for i, q := range queries {
		rankings[i].Query = q
		for place, m := range r.Search(q.Query, 10) {
			rankings[i].Top = cmp.Or(rankings[i].Top, m.Name)
			if m.Name == name {
				rankings[i].Rank = place + 1
			}
		}
	}
	return rankings
}
