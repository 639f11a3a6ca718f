package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/eval"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/atomicfile"
	"github.com/skills/skills/internal/support/proc"
)

// An evaluation is one run of the eval command.
type evaluation struct {
	*app
	cmd                         *cobra.Command
	opts                        eval.Options
	agent, grader, queries, out string
	against                     string
	minPass                     rateFlag
	optimize                    bool
	skill                       *skills.Skill
	started                     bool // the model has been called
}

func (a *app) eval() *cobra.Command {
	e := &evaluation{app: a}
	e.cmd = &cobra.Command{
		Use: "eval DIR", Short: "Measure a skill with a model, or where search ranks it", Args: takes(1, 1),
		Long: `Measure a skill. With --agent it runs evals/evals.json with and without the skill, or, with
--queries, measures how often the model chooses the skill. The agent is a command line that gets
a prompt on standard input and answers on standard output. Without one, it reports where search
ranks the skill for each prompt.

--against compares with an earlier version in place of no skill: a folder, or a branch, tag or
commit of the skill's repository. A failed call fails the command, and so does a rate under --min-pass.`,
		RunE: func(_ *cobra.Command, args []string) error { return e.run(args[0]) },
	}
	flags := e.cmd.Flags()
	flags.StringVar(&e.agent, "agent", "", "the `COMMAND` that is the model")
	flags.StringVar(&e.grader, "grader", "", "the `COMMAND` that grades answers, if not the agent")
	flags.StringVar(&e.queries, "queries", "", "a JSON `FILE` of {query, should_trigger}, in place of evals.json")
	flags.BoolVar(&e.optimize, "optimize", false, "with --queries, have the model propose better descriptions")
	flags.StringVarP(&e.out, "output", "o", "", "the `DIR` for results (default: a new iteration-N in .skill-evals/NAME)")
	flags.StringVar(&e.against, "against", "", "compare with the earlier version at `REF|DIR`")
	flags.Var(&e.minPass, "min-pass", "fail if the skill's pass rate is under `RATE`, such as 0.8 or 80%")
	flags.IntVar(&e.opts.Runs, "runs", 0, "runs of each prompt (default 3 with --queries, else 1)")
	flags.IntVar(&e.opts.Workers, "workers", 4, "calls at once")
	flags.DurationVar(&e.opts.Timeout, "timeout", 0, "limit for one call (default 10m)")
	return e.cmd
}

// model returns the model that a shell command line stands for.
func model(line string) eval.Model {
	argv := proc.Shell(line)
	return eval.Command(argv[0], argv[1:]...)
}

func (e *evaluation) checkFlags() error {
	flags := e.cmd.Flags()
	gradesAnswers := e.agent != "" && e.queries == ""
	judges := flags.Changed("against") || flags.Changed("min-pass")
	switch {
	case e.opts.Runs < 0 || e.opts.Workers < 0 || e.opts.Timeout < 0:
		return errors.New("--runs, --workers and --timeout cannot be negative")
	case e.grader != "" && !gradesAnswers:
		return errors.New("--grader judges answers, so it needs --agent and does not go with --queries")
	case e.optimize && (e.agent == "" || e.queries == ""):
		return errors.New("--optimize needs --agent and --queries")
	case judges && e.agent == "":
		return errors.New("--against and --min-pass need --agent")
	case judges && e.optimize:
		return errors.New("--optimize tries other descriptions, so it takes neither --against nor --min-pass")
	}
	return e.checkNamed()
}

func (e *evaluation) run(dir string) (err error) {
	if err := e.checkFlags(); err != nil {
		return err
	}
	ctx := e.cmd.Context()
	e.skill, err = e.openFolder(e.cmd, dir)
	if err != nil {
		return err
	}
	suite, queries, err := e.readPrompts()
	if err != nil {
		return err
	}
	e.opts.Others, err = e.competitors()
	if err != nil {
		return err
	}
	if e.agent == "" {
		return e.rank(queries)
	}
	if e.against != "" {
		earlier, remove, err := eval.OpenEarlier(ctx, e.skill, e.against)
		if err != nil {
			return err
		}
		defer remove()
		e.opts.Against = earlier
		e.opts.Others = e.opts.Others.Filter(func(info skills.Info) bool { return info.Dir != earlier.Dir })
	}
	if err := e.chooseOutput(); err != nil {
		return err
	}
	tell(e.cmd, screen.Plain("results go to "), screen.Whole(e.out))
	count := countProgress(e.cmd, "evaluating "+e.skill.Name, "run")
	e.opts.Progress = func(done, total int) {
		e.started = true
		count(done, total)
	}
	switch {
	case suite != nil:
		return e.suite(suite)
	case e.optimize:
		return e.descriptions(queries)
	default:
		return e.triggers(queries)
	}
}

// competitors loads the skill with those that the flags name, or else with its neighbours.
func (e *evaluation) competitors() (*skills.Registry, error) {
	opts := skills.Options{Roots: []skills.Root{skills.Dir(e.skill.Dir)}}
	if e.named() == nil {
		opts.Roots = append(opts.Roots, skills.Dir(filepath.Dir(e.skill.Dir)))
		opts.Limits.Depth = 1
	}
	return e.registry(e.cmd, opts)
}

// readPrompts reads --queries, which gives no suite, or else the skill's evals.json.
func (e *evaluation) readPrompts() (*eval.Suite, []eval.Query, error) {
	file := cmp.Or(e.queries, filepath.Join(e.skill.Dir, "evals", "evals.json"))
	data, err := os.ReadFile(file)
	if e.queries == "" && errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf("%s has no evals: write them in %s, or pass --queries", e.skill.Name, file)
	}
	if err != nil {
		return nil, nil, err
	}
	if e.queries != "" {
		queries, err := eval.ParseQueries(data)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", file, err)
		}
		return nil, queries, nil
	}
	suite, err := eval.ParseSuite(data)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", file, err)
	}
	return suite, suite.Queries(), nil
}

func (e *evaluation) rank(queries []eval.Query) error {
	rankings := eval.Rank(e.opts.Others, e.skill.Name, queries)
	return e.print(e.cmd, map[string][]eval.Ranking{"search_rank": rankings}, func(page *screen.Page) {
		page.Text("Search rank among %s. No model was asked, so these are not trigger rates.", counted(len(e.opts.Others.List()), "skill"))
		table := screen.Table{Titles: []string{"RANK", "WANTED", "FIRST", "PROMPT"}, Last: screen.Cut}
		for _, r := range rankings {
			rank := "-"
			if r.Rank > 0 {
				rank = fmt.Sprint(r.Rank)
			}
			table.Row(rank, fmt.Sprint(r.ShouldTrigger), cmp.Or(r.Top, "-"), text.Line(r.Query.Query))
		}
		page.Table(&table)
	})
}

func (e *evaluation) suite(suite *eval.Suite) error {
	if e.grader != "" {
		e.opts.Grader = model(e.grader)
	}
	results, err := eval.Run(e.cmd.Context(), model(e.agent), e.skill, suite, e.out, e.opts)
	err = errors.Join(err, e.report(eval.Report{Results: results, Suite: suite, Err: err}))
	if len(results) == 0 {
		return err
	}
	comparison := eval.Compare(results)
	printErr := e.print(e.cmd, results, func(page *screen.Page) {
		writeAnswers(page, results)
		writeComparison(page, comparison)
	})
	if comparison.Skill.Runs == 0 { // there is no rate, and err says why
		return errors.Join(err, printErr)
	}
	return errors.Join(err, printErr, e.minPass.check(comparison.Skill.PassRate))
}

func (e *evaluation) descriptions(queries []eval.Query) error {
	o, err := eval.Optimize(e.cmd.Context(), model(e.agent), e.skill, queries, e.opts)
	err = errors.Join(err, e.report(eval.Report{Optimization: o, Err: err}))
	if o.Attempts == nil {
		return err
	}
	writeErr := atomicfile.WriteJSON(filepath.Join(e.out, "optimization.json"), o)
	printErr := e.print(e.cmd, o, func(page *screen.Page) {
		for _, a := range o.Attempts {
			page.Text("train %d of %d, held out %d of %d: %s",
				a.Train.Summary.Passed, a.Train.Summary.Total, a.Test.Summary.Passed, a.Test.Summary.Total, text.Line(a.Train.Description))
		}
		page.Blank()
		page.Text("Best on the held-out queries: %s", o.Best)
	})
	return errors.Join(err, writeErr, printErr)
}

// triggersFile is triggers.json. It has the last two fields only under --against.
type triggersFile struct {
	eval.TriggerReport
	Earlier    *eval.TriggerReport `json:"earlier,omitempty"`
	Comparison *eval.Comparison    `json:"comparison,omitempty"`
}

func (e *evaluation) triggers(queries []eval.Query) error {
	ctx := e.cmd.Context()
	report, err := eval.Triggers(ctx, model(e.agent), e.skill.Info, queries, e.opts)
	if report.Results == nil {
		return errors.Join(err, e.report(eval.Report{Err: err}))
	}
	file := triggersFile{TriggerReport: report}
	if e.opts.Against != nil {
		// It stands in for this version, which must not be listed beside it.
		info := e.opts.Against.Info
		info.Dir = e.skill.Dir
		earlier, earlierErr := eval.Triggers(ctx, model(e.agent), info, queries, e.opts)
		if earlierErr != nil {
			err = errors.Join(err, fmt.Errorf("the earlier version: %w", earlierErr))
		}
		comparison := eval.CompareTriggers(report, earlier)
		file.Earlier = &earlier
		file.Comparison = &comparison
	}
	err = errors.Join(err, e.report(eval.Report{Triggers: report, EarlierTriggers: file.Earlier, Err: err}))
	writeErr := atomicfile.WriteJSON(filepath.Join(e.out, "triggers.json"), file)
	printErr := e.print(e.cmd, file, func(page *screen.Page) {
		writeTriggers(page, report)
		if file.Comparison != nil {
			writeComparison(page, *file.Comparison)
		}
	})
	return errors.Join(err, writeErr, printErr, e.minPass.check(report.Summary.PassRate))
}
