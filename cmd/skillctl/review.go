package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/eval"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/lint"
	"github.com/skills/skills/store"
)

// reviewing is one run of the review command.
type reviewing struct {
	*app
	cmd      *cobra.Command
	store    *store.Store
	decision store.Decision
	reject   bool
	agent    string
}

func (a *app) review() *cobra.Command {
	cmd := &cobra.Command{Use: "review [ID]", Short: "List an agent's proposals; show, approve or reject one", Args: cobra.MaximumNArgs(1)}
	r := &reviewing{app: a, cmd: cmd}
	flags := cmd.Flags()
	flags.BoolVar(&r.decision.Approve, "approve", false, "carry the proposal out")
	flags.BoolVar(&r.decision.AllowRisks, "allow-risks", false, "approve in spite of security findings")
	flags.BoolVar(&r.decision.AllowErrors, "allow-errors", false, "approve in spite of new lint errors")
	flags.BoolVar(&r.reject, "reject", false, "drop the proposal, and record that in the audit trail")
	flags.StringVar(&r.decision.Reason, "reason", "", "with --reject, the `TEXT` that says why")
	flags.StringVar(&r.agent, "agent", "", "run the skill's evals before and after, with the model `COMMAND`")
	cmd.MarkFlagsMutuallyExclusive("approve", "reject", "agent")
	return a.managing(cmd, r.run)
}

func (r *reviewing) run(s *store.Store, args []string) error {
	r.store = s
	if err := r.checkFlags(args); err != nil {
		return err
	}
	switch {
	case len(args) == 0:
		return r.list()
	case r.decision.Approve:
		return r.approve(args[0])
	case r.reject:
		return r.drop(args[0])
	}
	return r.show(args[0])
}

func (r *reviewing) checkFlags(args []string) error {
	flags := r.cmd.Flags()
	needsID := r.decision.Approve || r.reject || flags.Changed("agent")
	allows := r.decision.AllowRisks || r.decision.AllowErrors
	switch {
	case needsID && len(args) == 0:
		return errors.New("name the proposal by its ID")
	case flags.Changed("reason") && !r.reject:
		return errors.New("--reason goes with --reject")
	case allows && !r.decision.Approve:
		return errors.New("--allow-risks and --allow-errors go with --approve")
	case flags.Changed("agent") && strings.TrimSpace(r.agent) == "":
		return errors.New("--agent is empty")
	}
	return nil
}

// A listedProposal is a row of the list, in JSON.
type listedProposal struct {
	store.Proposal
	AgeSeconds int64 `json:"ageSeconds"`
	Stale      bool  `json:"stale"` // also when false
}

func (r *reviewing) list() error {
	all, err := r.store.Proposals(r.cmd.Context())
	if len(all) == 0 && err == nil {
		say(r.cmd, "no proposals in %s", r.store.Dir())
	}
	rows := []listedProposal{}
	for _, p := range all {
		rows = append(rows, listedProposal{Proposal: p, AgeSeconds: int64(ageOf(p).Seconds()), Stale: p.Stale})
	}
	return errors.Join(err, r.print(r.cmd, rows, func(w io.Writer) {
		t := table(w)
		defer t.Flush()
		for _, p := range all {
			state := "current"
			if p.Stale {
				state = "stale"
			}
			fmt.Fprintf(t, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", p.ID, text.Line(p.Name), p.Action, roughly(ageOf(p)), state, brief(p.Author), brief(p.Reason))
		}
	}))
}

// ageOf is never negative, although another machine's clock may be ahead.
func ageOf(p store.Proposal) time.Duration { return max(time.Since(p.Time), 0) }

// roughly writes an age in one unit.
func roughly(age time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case age < time.Minute:
		return fmt.Sprintf("%ds", age/time.Second)
	case age < time.Hour:
		return fmt.Sprintf("%dm", age/time.Minute)
	case age < day:
		return fmt.Sprintf("%dh", age/time.Hour)
	}
	return fmt.Sprintf("%dd", age/day)
}

func (r *reviewing) approve(id string) error {
	v, err := r.store.Decide(r.cmd.Context(), id, r.decision)
	if errors.Is(err, store.ErrLint) {
		return fmt.Errorf("%w\nHave them corrected; --allow-errors approves it as it is", err)
	}
	return r.versions(r.cmd, err, v)
}

func (r *reviewing) drop(id string) error {
	if _, err := r.store.Decide(r.cmd.Context(), id, r.decision); err != nil {
		return err
	}
	outcome := struct {
		Rejected string `json:"rejected"`
		Reason   string `json:"reason,omitempty"`
	}{id, r.decision.Reason}
	return r.print(r.cmd, outcome, func(w io.Writer) {
		fmt.Fprintf(w, "rejected %s, and recorded that in the audit trail\n", id)
	})
}

func (r *reviewing) show(id string) error {
	if r.agent != "" {
		if err := r.evaluate(id); err != nil {
			return err
		}
	}
	review, err := r.store.Review(r.cmd.Context(), id)
	if err != nil {
		return err
	}
	return r.print(r.cmd, review, func(w io.Writer) {
		printProposal(w, review.Proposal)
		printEvidence(w, review.Proposal.Evidence)
		fmt.Fprint(w, "\n", review.Change.Diff)
		printFindings(w, review)
		printEvaluation(w, review)
	})
}

func (r *reviewing) evaluate(id string) error {
	progress := func(done, total int) {
		if done*10/total != (done-1)*10/total {
			say(r.cmd, "%d of %d runs", done, total)
		}
	}
	comparison, err := r.store.Evaluate(r.cmd.Context(), id, model(r.agent), eval.Options{Progress: progress})
	if err == nil && comparison == nil {
		say(r.cmd, "the skill has no evals for this change, so nothing was run")
	}
	return err
}

func printProposal(w io.Writer, p store.Proposal) {
	fmt.Fprintf(w, "%s: %s %s, by %s, %s ago\n", p.ID, p.Action, text.Line(p.Name), text.Line(p.Author), roughly(ageOf(p)))
	fmt.Fprintln(w, "Reason:", text.Line(p.Reason))
	if p.Caution != "" {
		fmt.Fprintln(w, "Caution:", text.Line(p.Caution))
	}
	if p.Stale {
		fmt.Fprintln(w, "Stale: the skill has changed since, so this can only be rejected.")
	}
}

// printEvidence quotes text that nobody has reviewed. Each line of it is marked, and
// is cut short enough that a terminal does not wrap the rest to the margin.
func printEvidence(w io.Writer, evidence []store.Evidence) {
	const width = 72
	if len(evidence) == 0 {
		return
	}
	fmt.Fprintln(w, "\nEvidence, quoted from records that nobody has reviewed:")
	for _, e := range evidence {
		fmt.Fprintf(w, "  record %q", e.ID)
		if !e.Time.IsZero() {
			fmt.Fprint(w, ", ", e.Time.Local().Format(time.DateTime))
		}
		fmt.Fprintln(w)
		for line := range strings.Lines(e.Text) {
			for _, piece := range foldLine(text.Reveal(text.Terminal(strings.Join(strings.Fields(line), " "))), width) {
				fmt.Fprintln(w, "  >", piece)
			}
		}
	}
}

// foldLine breaks a line into pieces of at most width columns, at a space where it can.
func foldLine(line string, width int) []string {
	var pieces []string
	for line != "" {
		end := len(line)
		columns := 0
		for i, r := range line {
			columns++
			if mayBeWide := r >= 0x1100; mayBeWide {
				columns++
			}
			if columns > width {
				end = i
				break
			}
		}
		if space := strings.LastIndexByte(line[:end], ' '); end < len(line) && space > 0 {
			end = space
		}
		pieces = append(pieces, line[:end])
		line = strings.TrimPrefix(line[end:], " ")
	}
	return pieces
}

func printFindings(w io.Writer, review store.Review) {
	findings := review.Change.Findings
	if len(findings) > 0 {
		fmt.Fprintln(w)
	}
	for _, d := range findings {
		fmt.Fprintln(w, d)
	}
	hasErrors := slices.ContainsFunc(findings, func(d skills.Diagnostic) bool { return d.Severity == skills.SeverityError && !lint.IsSecurity(d) })
	switch {
	case review.Stale:
	case len(review.NewErrors) > 0:
		fmt.Fprintf(w, "Lint errors that are new: %d. Approving takes --allow-errors.\n", len(review.NewErrors))
	case hasErrors:
		fmt.Fprintln(w, "The skill has these lint errors already, so they do not stop an approval.")
	}
	if !review.Stale && slices.ContainsFunc(findings, lint.IsSecurity) {
		fmt.Fprintln(w, "It has security findings. Approving takes --allow-risks.")
	}
}

func printEvaluation(w io.Writer, review store.Review) {
	switch {
	case review.Evaluation != nil:
		fmt.Fprintln(w)
		printBeforeAndAfter(w, "Evals", review.Evaluation.Answers)
		printBeforeAndAfter(w, "Triggers", review.Evaluation.Triggers)
	case review.HasEvals:
		fmt.Fprintf(w, "\nEvals: not run. skillctl review %s --agent CMD runs them, before and after.\n", review.Proposal.ID)
	}
}

func printBeforeAndAfter(w io.Writer, title string, c *eval.Comparison) {
	if c == nil || c.Difference == nil {
		return
	}
	d := c.Difference
	verdict := "this may be chance"
	switch {
	case d.Low > 0:
		verdict = "better"
	case d.High < 0:
		verdict = "worse"
	}
	fmt.Fprintf(w, "%s: before %d%%, after %d%% (%+d points, 95%% interval %+d to %+d, cases: %d): %s\n",
		title, points(c.Baseline.PassRate), points(c.Skill.PassRate), points(d.Mean), points(d.Low), points(d.High), d.Cases, verdict)
}
