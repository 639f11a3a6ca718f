package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/cmd/skillctl/internal/screen"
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
	cmd := &cobra.Command{Use: "review [ID]", Short: "List an agent's proposals; show, approve or reject one", Args: takes(0, 1)}
	r := &reviewing{app: a, cmd: cmd}
	flags := cmd.Flags()
	flags.BoolVar(&r.decision.Approve, "approve", false, "carry the proposal out")
	flags.BoolVar(&r.decision.AllowRisks, "allow-risks", false, "approve in spite of security findings")
	flags.BoolVar(&r.decision.AllowErrors, "allow-errors", false, "approve in spite of new lint errors")
	flags.BoolVar(&r.reject, "reject", false, "drop the proposal, and record that in the audit trail")
	flags.StringVar(&r.decision.Reason, "reason", "", "with --approve or --reject, the `TEXT` that says why")
	flags.StringVar(&r.agent, "agent", "", "run the skill's evals before and after, with the model `COMMAND`")
	exclusive(cmd, "approve", "reject", "agent")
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
	decides := r.decision.Approve || r.reject
	needsID := decides || flags.Changed("agent")
	allows := r.decision.AllowRisks || r.decision.AllowErrors
	switch {
	case needsID && len(args) == 0:
		return errors.New("name the proposal by its ID")
	case flags.Changed("reason") && !decides:
		return errors.New("--reason goes with --approve or --reject")
	case allows && !r.decision.Approve:
		return errors.New("--allow-risks and --allow-errors go with --approve")
	}
	return nil
}

// A listedProposal is a row of the list, in JSON.
type listedProposal struct {
	store.Proposal
	AgeSeconds int64 `json:"ageSeconds"`
	Stale      bool  `json:"stale"` // also when false
	// UsedSince is the last use of a skill that is to be archived, if that came after the proposal.
	UsedSince time.Time `json:"usedSince,omitzero"`
}

func (p listedProposal) state() string {
	switch {
	case p.Stale:
		return "stale"
	case !p.UsedSince.IsZero():
		return "in-use"
	}
	return "current"
}

func (r *reviewing) list() error {
	all, err := r.store.Proposals(r.cmd.Context())
	if len(all) == 0 && err == nil {
		tell(r.cmd, screen.Plain("no proposals in "), screen.Whole(r.store.Dir()))
	}
	uses, usesErr := r.usesSince(all...)
	rows := []listedProposal{}
	for _, p := range all {
		rows = append(rows, listedProposal{Proposal: p, AgeSeconds: int64(ageOf(p).Seconds()), Stale: p.Stale, UsedSince: uses[p.ID]})
	}
	return errors.Join(err, usesErr, r.print(r.cmd, rows, func(page *screen.Page) {
		table := screen.Table{Last: screen.Cut}
		for _, p := range rows {
			table.Row(p.ID, text.Line(p.Name), string(p.Action), roughly(ageOf(p.Proposal)), p.state(), text.Line(p.Author), text.Line(p.Reason))
		}
		page.Table(&table)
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

// subject says what a pending proposal would do, and to which skill.
func (r *reviewing) subject(id string) string {
	all, _ := r.store.Proposals(r.cmd.Context()) // one that cannot be read may still be rejected
	for _, p := range all {
		if p.ID == id {
			return fmt.Sprintf("%s (%s %s)", id, p.Action, text.Line(p.Name))
		}
	}
	return id
}

func (r *reviewing) approve(id string) error {
	subject := r.subject(id)
	v, err := r.store.Decide(r.cmd.Context(), id, r.decision)
	if errors.Is(err, store.ErrLint) {
		return fmt.Errorf("%w\nHave them corrected; --allow-errors approves it as it is", err)
	}
	if err != nil {
		return err
	}
	return r.printVersion(r.cmd, "approved "+subject, v)
}

func (r *reviewing) drop(id string) error {
	subject := r.subject(id)
	if _, err := r.store.Decide(r.cmd.Context(), id, r.decision); err != nil {
		return err
	}
	outcome := struct {
		Rejected string `json:"rejected"`
		Reason   string `json:"reason,omitempty"`
	}{id, r.decision.Reason}
	return r.print(r.cmd, outcome, func(page *screen.Page) {
		page.Text("rejected %s, and recorded that in the audit trail", subject)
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
	uses, usesErr := r.usesSince(review.Proposal)
	shown := shownReview{Review: review, UsedSince: uses[review.Proposal.ID]}
	return errors.Join(usesErr, r.print(r.cmd, shown, func(page *screen.Page) {
		writeProposal(page, review.Proposal)
		writeUse(page, shown.UsedSince)
		writeRejections(page, review.Rejections)
		writeEvidence(page, review.Proposal.Evidence)
		page.Blank()
		writeDiff(page, review)
		writeFindings(page, review)
		writeEvaluation(page, review)
	}))
}

// A shownReview is one proposal's review, in JSON.
type shownReview struct {
	store.Review
	UsedSince time.Time `json:"usedSince,omitzero"` // as in a listedProposal
}

// usesSince returns, by a proposal's ID, when a skill that is to be archived was last used, if
// that came after the proposal. Its reason is then out of date, which only the journal can tell.
func (r *reviewing) usesSince(proposals ...store.Proposal) (map[string]time.Time, error) {
	archives := slices.DeleteFunc(slices.Clone(proposals), func(p store.Proposal) bool { return p.Action != store.Archive })
	if len(archives) == 0 {
		return nil, nil
	}
	usage, err := r.journal(r.store).Usage(r.cmd.Context())
	if err != nil || len(usage.Skills) == 0 {
		return nil, err
	}
	registry, err := load(r.cmd, skills.Options{Roots: []skills.Root{skills.Dir(r.store.Dir())}})
	if err != nil {
		return nil, err
	}
	uses := map[string]time.Time{}
	for _, p := range archives {
		info, _, found := registry.Owner(filepath.Join(r.store.Dir(), p.Name))
		if last := usage.Skills[info.ID].Last; found && last.After(p.Time) {
			uses[p.ID] = last
		}
	}
	return uses, nil
}

func (r *reviewing) evaluate(id string) error {
	progress := countProgress(r.cmd, "evaluating "+id, "run")
	comparison, err := r.store.Evaluate(r.cmd.Context(), id, model(r.agent), eval.Options{Progress: progress})
	if err == nil && comparison == nil {
		say(r.cmd, "the skill has no evals for this change, so nothing was run")
	}
	return err
}

func writeProposal(page *screen.Page, p store.Proposal) {
	title := fmt.Sprintf("%s: %s %s", p.ID, p.Action, text.Line(p.Name))
	page.Line(screen.Bold.Of(title), screen.Plain(", by %s, %s ago", text.Line(p.Author), roughly(ageOf(p))))
	page.Text("Reason: %s", text.Line(p.Reason))
	if p.Caution != "" {
		page.Line(screen.Yellow.Of("Caution:"), screen.Plain(" %s", text.Line(p.Caution)))
	}
	if p.Stale {
		page.Text("Stale: the skill has changed since, so this can only be rejected.")
	}
}

func writeUse(page *screen.Page, last time.Time) {
	if !last.IsZero() {
		when := last.Local().Format(time.DateTime)
		page.Line(screen.Yellow.Of("In use:"), screen.Plain(" the skill has been used since this was proposed, last at %s.", when))
	}
}

func writeRejections(page *screen.Page, earlier []store.EarlierRejection) {
	if len(earlier) == 0 {
		return
	}
	page.Blank()
	page.Text("Earlier proposals for this skill:")
	for _, e := range earlier {
		content := screen.Plain("other content")
		if e.SameContent {
			content = screen.Yellow.Of("the very same content")
		}
		when := e.Time.Local().Format(time.DateTime)
		page.Line(screen.Plain("  %s, ", when), content, screen.Plain(", %s", text.Line(rejectedFor(e.Rejection))))
	}
}

func writeEvidence(page *screen.Page, evidence []store.Evidence) {
	if len(evidence) == 0 {
		return
	}
	page.Blank()
	page.Text("Evidence, quoted from notes that nobody has reviewed:")
	for _, e := range evidence {
		when := ""
		if !e.Time.IsZero() {
			when = ", " + e.Time.Local().Format(time.DateTime)
		}
		page.Text("  note %q%s", e.ID, when)
		page.Quote(e.Text)
	}
}

func writeDiff(page *screen.Page, review store.Review) {
	switch {
	case review.BaseLost:
		page.Text("The files that it started from are gone. This diff is against the skill as it is now, so it also undoes the later changes.")
	case review.Stale:
		page.Text("This diff is against the skill as it was when the proposal was made.")
	}
	page.Diff(review.Change.Diff)
}

func writeFindings(page *screen.Page, review store.Review) {
	findings := review.Change.Findings
	if len(findings) > 0 {
		page.Blank()
	}
	indent := ""
	if page.IsTerminal() { // a finding starts with a file's name, which the agent chose
		indent = "  "
	}
	for _, d := range findings {
		writeLintFinding(page, indent, d)
	}
	hasErrors := slices.ContainsFunc(findings, func(d skills.Diagnostic) bool { return d.Severity == skills.SeverityError && !lint.IsSecurity(d) })
	switch {
	case review.Stale:
	case len(review.NewErrors) > 0:
		page.Text("Lint errors that are new: %d. Approving takes --allow-errors.", len(review.NewErrors))
	case hasErrors:
		page.Text("The skill has these lint errors already, so they do not stop an approval.")
	}
	if !review.Stale && slices.ContainsFunc(findings, lint.IsSecurity) {
		page.Text("It has security findings. Approving takes --allow-risks.")
	}
}

func writeEvaluation(page *screen.Page, review store.Review) {
	switch {
	case review.Evaluation != nil:
		page.Blank()
		writeBeforeAndAfter(page, "Evals", review.Evaluation.Answers)
		writeBeforeAndAfter(page, "Triggers", review.Evaluation.Triggers)
	case review.HasEvals:
		command := "skillctl review " + review.Proposal.ID + " --agent CMD"
		page.Blank()
		page.Line(screen.Plain("Evals: not run. "), screen.Whole(command), screen.Plain(" runs them, before and after."))
	}
}

func writeBeforeAndAfter(page *screen.Page, title string, c *eval.Comparison) {
	if c == nil || c.Difference == nil {
		return
	}
	d := c.Difference
	page.Text("%s: before %d%%, after %d%% (%+d points, 95%% interval %+d to %+d, over %s): %s",
		title, points(c.Baseline.PassRate), points(c.Skill.PassRate), points(d.Mean), points(d.Low), points(d.High), counted(d.Cases, "case"), judge(d.Low, d.High))
}
