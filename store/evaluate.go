package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/eval"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/withhold"
	"github.com/skills/skills/internal/support/tidy"
)

// An Evaluation is how a proposal did on the evals that its skill already had.
// In each comparison, Baseline is the present version and Skill the proposed one.
type Evaluation struct {
	Time time.Time `json:"time"`
	// Answers is the outcome of evals/evals.json, or nil if there is none.
	Answers *eval.Comparison `json:"answers,omitempty"`
	// Triggers is that of the trigger queries, or nil if there are none or the description stays.
	Triggers *eval.Comparison `json:"triggers,omitempty"`
}

// Evaluate runs a skill's evals on its present and its proposed version, and keeps
// the outcome for [Store.Review]. It covers evals/evals.json and, if the description
// changes, the skill's trigger queries. The evals and their inputs are those of the
// present version, so a proposal cannot rig its own test. The store is not locked
// while the model works. opts.Against is ignored, and a nil opts.Others is the skill's neighbours.
//
// It returns the comparison of the answers, or else that of the triggers, or nil if there
// is nothing to run. It fails with [ErrStale] for a stale proposal. If a call fails, nothing is kept.
func (s *Store) Evaluate(ctx context.Context, id string, m eval.Model, opts eval.Options) (*eval.Comparison, error) {
	p, err := s.readPending(ctx, id)
	if err != nil {
		return nil, wrap("evaluate", id, err)
	}
	if p.Stale {
		return nil, wrap("evaluate", id, ErrStale)
	}
	if !p.hasEvals() {
		return nil, nil
	}
	outcome, err := s.evaluate(ctx, p, m, opts)
	if err != nil {
		return nil, wrap("evaluate", id, err)
	}
	// Meanwhile the proposal may have been decided, and must then stay gone.
	err = s.writing(ctx, func() error {
		record, err := s.proposal(id)
		if err != nil {
			return err
		}
		record.Evaluation = outcome
		return s.writeProposal(record)
	})
	if err != nil {
		return nil, wrap("evaluate", id, err)
	}
	return cmp.Or(outcome.Answers, outcome.Triggers), nil
}

const suiteFile = "evals/evals.json"

func (p pending) hasEvals() bool { return p.hasSuite() || len(p.queryFiles()) > 0 }

func (p pending) hasSuite() bool {
	_, found := p.now.files[suiteFile]
	return found
}

// queryFiles returns the skill's files of trigger queries, if the proposal changes what they measure.
func (p pending) queryFiles() []string {
	before, err := p.now.files.parse(p.Name)
	if err != nil {
		return nil
	}
	after, err := p.files.parse(p.Name)
	if err != nil {
		return nil
	}
	if before.Description == after.Description && before.WhenToUse == after.WhenToUse {
		return nil
	}
	return slices.DeleteFunc(p.now.files.paths(), func(name string) bool { return !p.now.files.holdsQueries(name) })
}

// holdsQueries reports whether a file is a list of trigger queries. Tools agree on their form, but not on a name.
func (c content) holdsQueries(name string) bool {
	inPlace := path.Dir(name) == "." || path.Dir(name) == "evals"
	if !inPlace || !strings.EqualFold(path.Ext(name), ".json") || withhold.InSkill(name) {
		return false
	}
	list := strings.TrimSpace(text.Borrow(c[name].data))
	return strings.HasPrefix(list, "[") && strings.Contains(list, `"should_trigger"`)
}

// changesEvals reports whether next alters or removes a file by which the skill is judged.
func changesEvals(old, next content) bool {
	return slices.ContainsFunc(changedPaths(old, next), func(name string) bool {
		_, existed := old[name]
		return existed && (strings.HasPrefix(name, "evals/") || old.holdsQueries(name))
	})
}

// evaluate works on copies of both versions, so that the model has no reason to go near the live one.
func (s *Store) evaluate(ctx context.Context, p pending, m eval.Model, opts eval.Options) (*Evaluation, error) {
	suite, queries, err := p.readEvals()
	if err != nil {
		return nil, err
	}
	temp, err := os.MkdirTemp("", "skill")
	if err != nil {
		return nil, err
	}
	defer func() { _ = tidy.RemoveAll(temp) }()
	present, err := openCopy(ctx, p.now.files, temp, p.Name)
	if err != nil {
		return nil, fmt.Errorf("the present version: %w", err)
	}
	proposed, err := openCopy(ctx, p.files, temp, p.Name)
	if err != nil {
		return nil, fmt.Errorf("the proposed version: %w", err)
	}

	outcome := &Evaluation{}
	if suite != nil {
		outcome.Answers, err = compareAnswers(ctx, m, present, proposed, suite, filepath.Join(temp, "results"), opts)
		if err != nil {
			return nil, err
		}
	}
	if queries != nil {
		if opts.Others == nil {
			if opts.Others, err = s.neighbours(ctx, p.Name); err != nil {
				return nil, err
			}
		}
		outcome.Triggers, err = compareTriggers(ctx, m, present, proposed, queries, opts)
		if err != nil {
			return nil, err
		}
	}
	outcome.Time = time.Now().UTC()
	return outcome, nil
}

// readEvals parses all that is to be run, so that a mistake shows before any call is paid for.
func (p pending) readEvals() (suite *eval.Suite, queries []eval.Query, err error) {
	if p.hasSuite() {
		if suite, err = eval.ParseSuite(p.now.files[suiteFile].data); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", suiteFile, err)
		}
	}
	seen := map[eval.Query]bool{} // a list often lies beside the parts that it was split into
	for _, name := range p.queryFiles() {
		list, err := eval.ParseQueries(p.now.files[name].data)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", name, err)
		}
		for _, q := range list {
			if !seen[q] {
				seen[q] = true
				queries = append(queries, q)
			}
		}
	}
	return suite, queries, nil
}

// openCopy writes a version below temp, without its withheld files, and opens it. No files give no skill.
func openCopy(ctx context.Context, files content, temp, name string) (*skills.Skill, error) {
	if files == nil {
		return nil, nil
	}
	parent, err := os.MkdirTemp(temp, "") // a name that does not tell the model which version this is
	if err != nil {
		return nil, err
	}
	files = files.without(withheldIn(files))
	dir := filepath.Join(parent, path.Base(name))
	if err := files.writeTo(dir, false); err != nil {
		return nil, err
	}
	r, err := skills.New(ctx, skills.Options{Roots: []skills.Root{skills.Dir(dir)}, Limits: skills.Limits{Depth: 1}})
	if err != nil {
		return nil, err
	}
	info, _, found := r.Owner(dir)
	if !found {
		return nil, errors.New("it does not load")
	}
	return r.OpenAsUserContext(ctx, info.ID)
}

// compareAnswers runs a suite on both versions. proposed is nil for an archive.
//
// [eval.Run] takes the cases' input files from the skill under test. So the present
// version runs in that role, and the two sides change places afterwards.
func compareAnswers(ctx context.Context, m eval.Model, present, proposed *skills.Skill, suite *eval.Suite, dir string, opts eval.Options) (*eval.Comparison, error) {
	opts.Against = proposed
	results, err := eval.Run(ctx, m, present, suite, dir, opts)
	if err != nil {
		return nil, err
	}
	for i, r := range results {
		results[i].Earlier = r.WithSkill
		results[i].WithSkill = !r.WithSkill
	}
	comparison := eval.Compare(results)
	return &comparison, nil
}

func compareTriggers(ctx context.Context, m eval.Model, present, proposed *skills.Skill, queries []eval.Query, opts eval.Options) (*eval.Comparison, error) {
	before, err := eval.Triggers(ctx, m, present.Info, queries, opts)
	if err != nil {
		return nil, err
	}
	after, err := eval.Triggers(ctx, m, proposed.Info, queries, opts)
	if err != nil {
		return nil, err
	}
	comparison := eval.CompareTriggers(after, before)
	return &comparison, nil
}
