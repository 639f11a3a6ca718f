package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/learn"
	"github.com/skills/skills/store"
)

// journal returns the journal of a store, which tells its troubles on standard error.
func (a *app) journal(s *store.Store) *learn.Journal {
	return learn.Open(s, learn.Options{Logger: a.logger})
}

// skillsAround loads the skills that a journal may speak of.
// The store's folder comes first, since it may be none of the usual ones.
func (a *app) skillsAround(cmd *cobra.Command, s *store.Store) (*skills.Registry, error) {
	roots := a.named()
	if roots == nil {
		roots = skills.StandardRoots(".")
	}
	return load(cmd, skills.Options{Roots: append([]skills.Root{skills.Dir(s.Dir())}, roots...)})
}

// learning is one run of the learn command.
type learning struct {
	*app
	cmd     *cobra.Command
	agent   string
	dryRun  bool
	reflect learn.ReflectOptions
	retire  learn.RetireOptions
}

func (a *app) learn() *cobra.Command {
	l := &learning{app: a}
	l.cmd = &cobra.Command{
		Use: "learn", Short: "Propose skills for recurring tasks, and to archive unused ones", Args: takes(0, 0),
		Long: `Propose a patch or a new skill for each task that recurs in the journal, and propose to archive
an agent's skills that have gone unused. Nothing changes until skillctl review approves it.

The agent is a command line that gets a prompt on standard input and answers on standard output.
It is shown notes that nobody has reviewed, so give it no tools. Without one, recurring tasks are only listed.`,
	}
	flags := l.cmd.Flags()
	flags.StringVar(&l.agent, "agent", "", "the `COMMAND` that is the model")
	flags.IntVar(&l.reflect.Times, "times", 3, "how often a task must recur")
	flags.IntVar(&l.reflect.MaxTasks, "max-tasks", 10, "how many tasks one run puts to the model")
	flags.DurationVar(&l.reflect.Timeout, "timeout", 0, "limit for one call (default 10m)")
	flags.IntVar(&l.retire.IdleDays, "idle-days", 30, "days of recorded activity that a skill may go unused")
	flags.BoolVar(&l.dryRun, "dry-run", false, "list what it would take up; call no model and propose nothing")
	return a.managing(l.cmd, func(s *store.Store, _ []string) error { return l.run(s) })
}

func (l *learning) checkFlags() error {
	if min(l.reflect.Times, l.reflect.MaxTasks, l.retire.IdleDays) < 1 {
		return errors.New("--times, --max-tasks and --idle-days must be at least 1")
	}
	return l.checkNamed()
}

func (l *learning) run(s *store.Store) error {
	if err := l.checkFlags(); err != nil {
		return err
	}
	ctx := l.cmd.Context()
	r, err := l.skillsAround(l.cmd, s)
	if err != nil {
		return err
	}
	journal := l.journal(s)

	l.reflect.Progress = countProgress(l.cmd, "learning from the journal", "task")
	outcomes, reflectErr := l.takeUpTasks(journal, r)
	if len(outcomes) == 0 && reflectErr != nil { // the journal itself cannot be read
		return reflectErr
	}
	l.retire.DryRun = l.dryRun
	retired, retireErr := journal.Retire(ctx, r, l.retire)
	outcomes = append(outcomes, retired...)

	failure := errors.Join(reflectErr, retireErr)
	if len(outcomes) == 0 && failure == nil {
		tell(l.cmd, screen.Plain("nothing to propose: in "), screen.Whole(journal.Dir()),
			screen.Plain(" no task has recurred %d times anew, and no agent's skill has gone unused for %d days", l.reflect.Times, l.retire.IdleDays))
	}
	printErr := l.print(l.cmd, nonNil(outcomes), func(page *screen.Page) { printLearnt(page, outcomes) })
	return errors.Join(failure, printErr)
}

func (l *learning) takeUpTasks(journal *learn.Journal, r *skills.Registry) ([]learn.Outcome, error) {
	ctx := l.cmd.Context()
	if l.agent != "" && !l.dryRun {
		return journal.Reflect(ctx, r, model(l.agent), l.reflect)
	}
	reason := "it needs a model: pass --agent"
	if l.dryRun {
		reason = "this is a dry run"
	}
	tasks, err := journal.Recurring(ctx, l.reflect.Times)
	var outcomes []learn.Outcome
	for _, task := range tasks {
		newest := task.Records[len(task.Records)-1]
		outcomes = append(outcomes, learn.Outcome{Status: learn.Deferred, Task: newest.Task, Records: len(task.Records), Reason: reason})
	}
	return outcomes, err
}

func printLearnt(page *screen.Page, outcomes []learn.Outcome) {
	for _, o := range outcomes {
		switch {
		case o.Proposal != nil:
			page.Text("proposed %s: %s %s", o.Proposal.ID, o.Proposal.Action, text.Line(o.Skill))
		case o.Task == "":
			page.Text("%s: archive %s", o.Status, text.Line(o.Skill))
		default:
			page.Text("%s: a recurring task", o.Status)
		}
		if o.Task != "" {
			page.Text("  %s, such as: %s", counted(o.Records, "note"), text.Line(o.Task))
		}
		if o.Status != learn.Failed { // the command's error says that
			page.Text("  %s", text.Line(o.Reason))
		}
		if o.Proposal != nil {
			page.Line(screen.Plain("  See it with: "), screen.Whole("skillctl review "+o.Proposal.ID))
		}
	}
}
