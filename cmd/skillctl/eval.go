package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/eval"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/atomicfile"
	"github.com/skills/skills/internal/support/local"
	"github.com/skills/skills/internal/support/proc"
)

type evaluation struct {
	*app
	cmd                         *cobra.Command
	opts                        eval.Options
	agent, grader, queries, out string
	optimize                    bool
	skill                       *skills.Skill
	started                     bool // the model has been called
}

func (a *app) eval() *cobra.Command {
	e := &evaluation{app: a}
	e.cmd = &cobra.Command{
		Use: "eval DIR", Short: "Measure a skill with a model, or where search ranks it", Args: cobra.ExactArgs(1),
		Long: `Measure a skill. With --agent it runs evals/evals.json with and without the skill, or, with
--queries, measures how often the model chooses the skill. The agent is a command line that gets
a prompt on standard input and answers on standard output. Without one, it reports where search
ranks the skill for each prompt.`,
		RunE: func(_ *cobra.Command, args []string) error { return e.run(args[0]) },
	}
	flags := e.cmd.Flags()
	flags.StringVar(&e.agent, "agent", "", "the `COMMAND` that is the model")
	flags.StringVar(&e.grader, "grader", "", "the `COMMAND` that grades answers, if not the agent")
	flags.StringVar(&e.queries, "queries", "", "a JSON `FILE` of {query, should_trigger}, in place of evals.json")
	flags.BoolVar(&e.optimize, "optimize", false, "with --queries, have the model propose better descriptions")
	flags.StringVarP(&e.out, "output", "o", "", "the `DIR` for results (default: a new iteration-N in DIR-workspace)")
	flags.IntVar(&e.opts.Runs, "runs", 0, "runs of each prompt (default 3 with --queries, else 1)")
	flags.IntVar(&e.opts.Workers, "workers", 4, "calls at once")
	flags.DurationVar(&e.opts.Timeout, "timeout", 0, "limit for one call (default 10m)")
	return e.cmd
}

func model(line string) eval.Model {
	argv := proc.Shell(line)
	return eval.Command(argv[0], argv[1:]...)
}

func (e *evaluation) run(dir string) (err error) {
	if e.optimize && (e.agent == "" || e.queries == "") {
		return errors.New("--optimize needs --agent and --queries")
	}
	ctx := e.cmd.Context()
	if e.skill, err = local.Open(ctx, dir); err != nil {
		return err
	}
	file := cmp.Or(e.queries, filepath.Join(e.skill.Dir, "evals", "evals.json"))
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var suite *eval.Suite
	var queries []eval.Query
	if e.queries != "" {
		queries, err = eval.ParseQueries(data)
	} else if suite, err = eval.ParseSuite(data); err == nil {
		queries = suite.Queries()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	// The skill competes with those that the flags name, or else with its neighbours.
	own := skills.Options{Roots: []skills.Root{skills.Dir(e.skill.Dir)}}
	if e.roots == nil && e.plugins == nil {
		own.Roots, own.Limits.Depth = append(own.Roots, skills.Dir(filepath.Dir(e.skill.Dir))), 1
	}
	if e.opts.Others, err = e.registry(ctx, own); err != nil {
		return err
	}
	if e.agent == "" {
		return e.rank(queries)
	}
	for n := 1; e.out == ""; n++ {
		e.out = filepath.Join(e.skill.Dir+"-workspace", fmt.Sprint("iteration-", n))
		if _, err := os.Lstat(e.out); err == nil {
			e.out = ""
		}
	}
	if entries, _ := os.ReadDir(e.out); len(entries) > 0 { // it need not exist
		return fmt.Errorf("%s already holds results", e.out)
	}
	e.opts.Progress = func(done, total int) {
		e.started = true
		if done*20/total != (done-1)*20/total {
			say(e.cmd, "%d of %d runs", done, total)
		}
	}
	defer say(e.cmd, "results are in %s", e.out)
	if suite != nil {
		return e.suite(suite)
	}
	return e.triggers(queries)
}

func brief(s string) string { return text.Clip(text.Line(s), 80) }

func (e *evaluation) rank(queries []eval.Query) error {
	rankings := eval.Rank(e.opts.Others, e.skill.Name, queries)
	return e.print(e.cmd, map[string][]eval.Ranking{"search_rank": rankings}, func(w io.Writer) {
		fmt.Fprintf(w, "Search rank among %d skills. No model was asked, so these are not trigger rates.\n", len(e.opts.Others.List()))
		t := table(w)
		defer t.Flush()
		fmt.Fprintln(t, "RANK\tWANTED\tFIRST\tPROMPT")
		for _, r := range rankings {
			rank := "-"
			if r.Rank > 0 {
				rank = fmt.Sprint(r.Rank)
			}
			fmt.Fprintf(t, "%s\t%t\t%s\t%s\n", rank, r.ShouldTrigger, cmp.Or(r.Top, "-"), brief(r.Query.Query))
		}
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
	return errors.Join(err, e.print(e.cmd, results, func(w io.Writer) {
		t := table(w)
		defer t.Flush()
		fmt.Fprintln(t, "EVAL\tSKILL\tRUN\tPASSED\tPROMPT")
		for _, r := range results {
			with := map[bool]string{true: "with", false: "without"}[r.WithSkill]
			fmt.Fprintf(t, "%d\t%s\t%d\t%d of %d\t%s\n", r.Case.ID, with, r.Run, r.Summary.Passed, r.Summary.Total, brief(r.Case.Prompt))
		}
	}))
}

func (e *evaluation) triggers(queries []eval.Query) error {
	if e.optimize {
		o, err := eval.Optimize(e.cmd.Context(), model(e.agent), e.skill, queries, e.opts)
		err = errors.Join(err, e.report(eval.Report{Optimization: o, Err: err}))
		if o.Attempts == nil {
			return err
		}
		return errors.Join(err, atomicfile.WriteJSON(filepath.Join(e.out, "optimization.json"), o), e.print(e.cmd, o, func(w io.Writer) {
			for _, a := range o.Attempts {
				fmt.Fprintf(w, "train %d of %d, held out %d of %d: %s\n",
					a.Train.Summary.Passed, a.Train.Summary.Total, a.Test.Summary.Passed, a.Test.Summary.Total, brief(a.Train.Description))
			}
			fmt.Fprintln(w, "\nBest on the held-out queries:", o.Best)
		}))
	}
	report, err := eval.Triggers(e.cmd.Context(), model(e.agent), e.skill.Info, queries, e.opts)
	err = errors.Join(err, e.report(eval.Report{Triggers: report, Err: err}))
	if report.Results == nil {
		return err
	}
	return errors.Join(err, atomicfile.WriteJSON(filepath.Join(e.out, "triggers.json"), report), e.print(e.cmd, report, func(w io.Writer) {
		t := table(w)
		fmt.Fprintln(t, "PASS\tWANTED\tCHOSEN\tQUERY")
		for _, r := range report.Results {
			fmt.Fprintf(t, "%t\t%t\t%d of %d\t%s\n", r.Pass, r.ShouldTrigger, r.Triggers, r.Runs, brief(r.Query.Query))
		}
		t.Flush()
		fmt.Fprintf(w, "%d of %d passed\n", report.Summary.Passed, report.Summary.Total)
	}))
}
