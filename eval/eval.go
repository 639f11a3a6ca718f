// Package eval measures a skill with a model: whether its description makes the
// model choose it ([Triggers], [Optimize]), and whether its body makes the answers
// better ([Run]). [Rank] and [Costs] need no model.
package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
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
		stdout := proc.NewOutput(1 << 20)
		stderr := proc.NewOutput(2 << 10)
		cmd.Stdin = strings.NewReader(prompt)
		cmd.Stdout = stdout
		cmd.Stderr = stderr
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

var errNoAnswer = errors.New("the model gave no answer")

func (o Options) ask(ctx context.Context, m Model, prompt string) (string, error) {
	answer, err := parallel.Within(ctx, o.timeout(), func(ctx context.Context) (string, error) { return m.Complete(ctx, prompt) })
	// Some programs on Windows start their output with a byte order mark.
	return strings.TrimPrefix(answer, "\uFEFF"), err
}

func (o Options) timeout() time.Duration { return cmp.Or(o.Timeout, 10*time.Minute) }

func (o Options) workers() int { return cmp.Or(max(o.Workers, 0), 4) }

// each does n runs in parallel, and says why if some did not finish.
func (o Options) each(ctx context.Context, n int, run func(i int) error) error {
	t := &tally{total: n, progress: o.Progress}
	t.spread(ctx, n, o.workers(), func(i int) { t.add(run(i)) })
	return t.err(ctx)
}
