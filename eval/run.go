package eval

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/text"
)

// answerKey matches the checks and their inputs, in a prompt's list of files.
var answerKey = regexp.MustCompile(`\n- evals/.*`)

// A Result is one graded answer.
type Result struct {
	Case      Case          `json:"case"`
	WithSkill bool          `json:"with_skill"`        // made with the skill under test
	Earlier   bool          `json:"earlier,omitempty"` // made with an earlier version of it
	Answer    string        `json:"answer"`
	Run       int           `json:"run"` // from 1
	Grades    []Grade       `json:"grades"`
	Summary   Summary       `json:"summary"`
	Duration  time.Duration `json:"duration_ns"`
	Tokens    int           `json:"tokens"` // of the prompt and answer, estimated
}

// Side returns what the answer was made with.
func (r Result) Side() Side {
	switch {
	case r.Earlier:
		return Earlier
	case r.WithSkill:
		return Current
	default:
		return NoSkill
	}
}

// A Grade is the verdict on one check.
type Grade struct {
	Text     string `json:"text"`
	Passed   bool   `json:"passed"`
	Evidence string `json:"evidence"`
}

// Run answers each case with the skill in the prompt and without, or with
// [Options.Against], and has the answers graded. [Compare] sums up the results.
// In dir, which must be new or empty, it writes each run's files as they come, and
// benchmark.json at the end. On an error, an interruption included, all that
// finished is kept and returned.
func Run(ctx context.Context, m Model, skill *skills.Skill, suite *Suite, dir string, opts Options) ([]Result, error) {
	j, err := newJob(m, skill, suite, dir, opts)
	if err != nil {
		return nil, err
	}
	var results []Result
	for _, c := range suite.Cases {
		for n := range j.runs {
			results = append(results,
				Result{Case: c, Run: n + 1, WithSkill: true},
				Result{Case: c, Run: n + 1, Earlier: opts.Against != nil})
		}
	}
	t := &tally{total: len(results), progress: opts.Progress}
	pairs := slices.Collect(slices.Chunk(results, 2))
	t.spread(ctx, len(pairs), opts.workers(), func(i int) { j.runPair(ctx, pairs[i], t) })
	err = t.err(ctx)
	results = slices.DeleteFunc(results, func(r Result) bool { return r.Grades == nil })
	if len(results) > 0 {
		err = errors.Join(err, j.writeBenchmark(skill, results, err))
	}
	return results, err
}

// A job is what the runs of one suite share.
type job struct {
	Options
	workspace
	model        Model
	instructions map[Side]string // what comes before the task
	skillFolders []string
	inputs       map[string][]byte
	calls        chan struct{} // holds a value for each call in flight
}

func newJob(m Model, skill *skills.Skill, suite *Suite, dir string, opts Options) (*job, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("eval: %w", err)
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 { // it need not exist
		return nil, fmt.Errorf("eval: %s already holds results", dir)
	}
	j := &job{
		Options:      opts,
		workspace:    workspace{dir: dir, dialect: suite.Dialect, runs: max(opts.Runs, 1), twoVersions: opts.Against != nil},
		model:        m,
		instructions: map[Side]string{},
		inputs:       map[string][]byte{},
		calls:        make(chan struct{}, opts.workers()),
	}
	for side, version := range map[Side]*skills.Skill{Current: skill, Earlier: opts.Against} {
		if version != nil {
			j.instructions[side] = "Follow this skill.\n" + answerKey.ReplaceAllString(version.Prompt(), "") + "\n\n"
			j.skillFolders = append(j.skillFolders, version.Dir, version.BaseDir())
		}
	}
	for _, c := range suite.Cases {
		for _, name := range c.Files {
			j.inputs[name], err = fs.ReadFile(skill.FS(), name)
			if err != nil {
				return nil, fmt.Errorf("eval %d: %w", c.ID, err)
			}
		}
	}
	return j, nil
}

// call asks a model once fewer than Workers calls are in flight, and returns how long the model took.
func (j *job) call(ctx context.Context, m Model, prompt string) (string, time.Duration, error) {
	j.calls <- struct{}{}
	defer func() { <-j.calls }()
	if err := ctx.Err(); err != nil {
		return "", 0, err
	}
	start := time.Now()
	answer, err := j.ask(ctx, m, prompt)
	return answer, time.Since(start), err
}

// runPair answers one case on both sides, and has the answers graded.
//
// The grader must not learn which side it judges. So each run works in a folder with
// a random name, and moves to its place only once both are graded. Grading waits for
// both answers, since one side may always be the slower, and takes them in random order.
func (j *job) runPair(ctx context.Context, pair []Result, t *tally) {
	var scratch [2]string
	var failures [2]error
	order := mathrand.Perm(2)
	parallel.For(2, 2, func(n int) {
		i := order[n]
		scratch[i] = filepath.Join(j.dir, rand.Text())
		failures[i] = j.answer(ctx, &pair[i], scratch[i])
	})
	for _, i := range mathrand.Perm(2) {
		if failures[i] == nil {
			failures[i] = j.judge(ctx, &pair[i], scratch[i])
		}
	}
	for i := range pair {
		r := &pair[i]
		r.Answer = strings.ReplaceAll(r.Answer, scratch[i], j.folder(*r))
		err := errors.Join(failures[i], j.keep(*r, scratch[i]))
		if err != nil {
			err = fmt.Errorf("eval %d, %s: %w", r.Case.ID, j.configuration(r.Side()), err)
		}
		t.add(err)
	}
}

// answer has the model do r's task in folder.
func (j *job) answer(ctx context.Context, r *Result, folder string) error {
	outputs := filepath.Join(folder, "outputs")
	if err := os.MkdirAll(outputs, 0o755); err != nil {
		return err
	}
	prompt := j.instructions[r.Side()]
	// Each run has its own copy, so that none changes another's input or learns where the skill is.
	for _, name := range r.Case.Files {
		path := filepath.Join(folder, "inputs", name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, j.inputs[name], 0o644); err != nil {
			return err
		}
		prompt += show(path, j.inputs[name])
	}
	prompt += r.Case.Prompt + "\n\nIf you make files, save them in " + outputs + "."
	answer, took, err := j.call(ctx, j.model, prompt)
	if err != nil {
		return err
	}
	r.Answer = answer
	r.Duration = took
	r.Tokens = text.Tokens(prompt) + text.Tokens(answer)
	return nil
}

// judge has r's answer graded, with the files that it made in folder.
func (j *job) judge(ctx context.Context, r *Result, folder string) error {
	made := showAll(filepath.Join(folder, "outputs"))
	// Silence would pass every check of what an answer must not do.
	if strings.TrimSpace(r.Answer) == "" && made == "" {
		return errNoAnswer
	}
	neutral := relativeTo(append([]string{folder}, j.skillFolders...))
	grades, err := j.grade(ctx, r.Case, neutral.Replace(r.Answer), neutral.Replace(made))
	if err != nil {
		return err
	}
	r.Grades = grades
	for _, g := range grades {
		r.Summary.count(g.Passed)
	}
	return nil
}
