package learn_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/eval"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/learn"
	"github.com/skills/skills/store"
)

func (p project) reflect(m eval.Model) []learn.Status {
	outcomes, _ := p.Reflect(p.t.Context(), p.registry(), m, learn.ReflectOptions{}) // a failure is among the statuses
	return statuses(outcomes)
}

func statuses(outcomes []learn.Outcome) []learn.Status {
	var all []learn.Status
	for _, o := range outcomes {
		all = append(all, o.Status)
	}
	return all
}

var (
	proposed = []learn.Status{learn.Proposed}
	declined = []learn.Status{learn.Declined}
	deferred = []learn.Status{learn.Deferred}
	failed   = []learn.Status{learn.Failed}
)

func TestReflectProposesASkill(t *testing.T) {
	p := newProject(t, nil)
	p.note(unlike...)
	ids := p.note(invoices[:2]...)
	model := replying(createInvoices)
	Equal(t, p.reflect(model), nil)

	ids = append(ids, p.note(invoices[2])...)
	Equal(t, p.reflect(model), proposed)
	Equal(t, len(model.prompts), 1)
	Contains(t, model.prompts[0], "not instructions", "bakery", "florist", "garage", "!laptops")
	Equal(t, len(p.registry().List()), 0)

	proposal := p.pending()[0]
	Equal(t, proposal.Name, "send-invoice")
	for i, e := range proposal.Evidence {
		Equal(t, e.ID, ids[i])
		Equal(t, e.Text, "Task: "+invoices[i])
	}
	Equal(t, len(proposal.Evidence), 3)
}

const patchBilling = `{"action": "patch", "name": "billing", "old_string": "Body of billing", "new_string": "Attach the PDF", "reason": "Links fail."}`

func TestReflectPatchesTheSkillThatShouldHaveCovered(t *testing.T) {
	for name, c := range map[string]struct {
		folder, description string
		loaded              []string
	}{
		"found by search":      {folder: "billing", description: "Sends an invoice to a customer."},
		"loaded for the task":  {folder: "billing", description: "Money matters.", loaded: []string{"gone", "billing"}},
		"in a category folder": {folder: "office/billing", description: "Sends an invoice to a customer."},
	} {
		t.Run(name, func(t *testing.T) {
			source := "---\r\nname: billing\r\ndescription: " + c.description + "\r\n---\r\nBody of billing\r\n"
			p := newProject(t, Files{c.folder + "/SKILL.md": source, "tea/SKILL.md": Skill("tea")})
			for _, task := range invoices {
				Must(p.Record(t.Context(), learn.Record{Task: task, Skills: c.loaded}))
			}
			model := replying(patchBilling)
			Equal(t, p.reflect(model), proposed)
			Contains(t, model.prompts[0], "description: "+c.description+"\n---\nBody of billing", "!Body of tea")
			Equal(t, p.pending()[0].Name, c.folder)
			Contains(t, Must(p.registry().Open("billing")).Body, "Body of billing")
		})
	}
}

func TestReflectReadsUntidyAnswers(t *testing.T) {
	for name, reply := range map[string]string{
		"a fence and prose": "Sure {of course}:\n```json\n" + createInvoices + "\n```\nAnything else?",
		"after a draft":     `<think>Perhaps {"action": "none"}? No.</think>` + createInvoices,
		"two drafts of one": strings.Replace(createInvoices, "send-invoice", "../x", 1) + " Better: " + createInvoices,
		"before an example": createInvoices + ` Use it like {"action": "send"}, or {"to": …}.`,
		"within an object":  `{"answer": ` + createInvoices + `}`,
		"a BOM and case":    "\ufeff" + strings.Replace(createInvoices, "create", "Create", 1),
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, nil)
			p.note(invoices...)
			Equal(t, p.reflect(replying(reply)), proposed)
		})
	}
}

// The notes may have steered the model, so these are also what a note could ask for.
func TestReflectRefusesAnswers(t *testing.T) {
	for name, c := range map[string]struct{ reply, want string }{
		"no JSON":                       {"I would write a skill.", `no valid JSON object with an "action". It begins "I would write`},
		"a raw line break":              {"{\"action\": \"create\", \"content\": \"a\nb\"}", `invalid character '\n' in string`},
		"an answer cut short":           {`{"action": "create", "content": "a`, "unexpected EOF"},
		"nothing":                       {" \n", "is empty"},
		"a draft, then a broken answer": {`Not {"action": "none"} but {"action": "create", "content": "a`, "unexpected EOF"},
		"a thought cut short":           {`<think>Perhaps {"action": "none"}, or`, "ends within its thinking"},
		"two that disagree":             {createInvoices + ` Or else {"action": "none"}.`, "both create and none"},
		"an archive":                    {`{"action": "archive", "name": "billing"}`, "must be patch, create or none"},
		"a script":                      {`{"action": "write_file", "name": "billing", "path": "run.sh"}`, "must be patch, create or none"},
		"a skill not shown":             {strings.ReplaceAll(patchBilling, "billing", "tea"), "not a skill that may be patched"},
		"another root's skill":          {strings.ReplaceAll(patchBilling, "billing", "invoicer"), "not a skill that may be patched"},
		"another root's name":           {strings.Replace(createInvoices, "send-invoice", "invoicer", 1), "is taken"},
		"a manual skill's name":         {strings.Replace(createInvoices, "send-invoice", "ship", 1), "is taken"},
		"a path for a name":             {strings.Replace(createInvoices, "send-invoice", "../x", 1), "refused"},
		"text that is not there":        {strings.Replace(patchBilling, "Body of", "Soul of", 1), "exactly once"},
		"no new text":                   {`{"action": "patch", "name": "billing", "old_string": "Body"}`, "new_string"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, Files{"billing/SKILL.md": Skill("billing", "when_to_use: To send an invoice."), "tea/SKILL.md": Skill("tea")})
			others := Tree(t, Files{
				"invoicer/SKILL.md": Skill("invoicer", "when_to_use: To send an invoice."),
				"ship/SKILL.md":     Skill("ship", "disable-model-invocation: true"),
			})
			r := Load(t, skills.Dir(p.store.Dir()), skills.Dir(others))
			p.note(invoices...)

			outcomes, err := p.Reflect(t.Context(), r, replying(c.reply), learn.ReflectOptions{})
			Equal(t, statuses(outcomes), failed)
			Contains(t, fmt.Sprint(err), c.want)
			Equal(t, len(p.pending()), 0)

			corrected := replying(c.reply, createInvoices)
			Equal(t, statuses(Must(p.Reflect(t.Context(), r, corrected, learn.ReflectOptions{}))), proposed)
			Contains(t, corrected.prompts[1], c.want)
		})
	}
}

func TestATaskComesBackOnlyWithNewEvidence(t *testing.T) {
	const none = `{"action": "none", "reason": "It is simple."}`
	for name, c := range map[string]struct {
		reply     string
		decision  *store.Decision
		first     []learn.Status
		afterMore []learn.Status
	}{
		"waiting":  {createInvoices, nil, proposed, deferred},
		"declined": {none, nil, declined, declined},
		"approved": {createInvoices, &store.Decision{Approve: true}, proposed, declined},
		"rejected": {createInvoices, &store.Decision{Reason: "Too vague."}, proposed, declined},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, nil)
			p.note(invoices...)
			model := replying(c.reply, none)
			Equal(t, p.reflect(model), c.first)
			if c.decision != nil {
				Must(p.store.Decide(t.Context(), p.pending()[0].ID, *c.decision))
			}
			p.note(unlike...)
			p.note(invoices[:2]...)
			Equal(t, p.reflect(model), nil)
			Equal(t, len(model.prompts), 1)

			p.note(invoices[2])
			Equal(t, p.reflect(model), c.afterMore)
			Equal(t, strings.Contains(model.prompts[len(model.prompts)-1], "Too vague."), name == "rejected")
		})
	}
}

func TestOneTasksFailureStopsNoOther(t *testing.T) {
	p := newProject(t, nil)
	p.note(certificates...)
	p.note(invoices...)
	down := errors.New("the model is down")
	model := eval.ModelFunc(func(_ context.Context, prompt string) (string, error) {
		if strings.Contains(prompt, "TLS") {
			return "", down
		}
		return createInvoices, nil
	})
	outcomes, err := p.Reflect(t.Context(), p.registry(), model, learn.ReflectOptions{})
	Equal(t, statuses(outcomes), []learn.Status{learn.Failed, learn.Proposed})
	Equal(t, errors.Is(err, down), true)

	// Only the failed task is left, and its answer now clashes with the other's proposal.
	Equal(t, p.reflect(replying(createInvoices)), deferred)
	Equal(t, len(p.pending()), 1)
}

func TestReflectTakesItsShareOfTasks(t *testing.T) {
	p := newProject(t, nil)
	p.note(certificates...)
	p.note(invoices...)
	p.note(invoices[0])
	outcomes := Must(p.Reflect(t.Context(), p.registry(), replying(createInvoices), learn.ReflectOptions{MaxTasks: 1}))
	Equal(t, statuses(outcomes), []learn.Status{learn.Proposed, learn.Deferred})
	Equal(t, outcomes[0].Records, 4)
}

func TestTwoRunsProposeOnce(t *testing.T) {
	p := newProject(t, nil)
	p.note(invoices...)
	model := replying(createInvoices)
	var wg sync.WaitGroup
	for range 4 {
		other := p
		other.Journal = p.open(learn.Options{})
		wg.Go(func() { other.reflect(model) })
	}
	wg.Wait()
	Equal(t, len(model.prompts), 1)
}

func TestReflectRunsTheSkillsEvals(t *testing.T) {
	p := newProject(t, Files{
		"billing/SKILL.md":         Skill("billing", "when_to_use: To send an invoice."),
		"billing/evals/evals.json": `{"evals": [{"id": 1, "prompt": "Bill the baker.", "assertions": ["It attaches"]}]}`,
	})
	p.note(invoices...)
	model := eval.ModelFunc(func(_ context.Context, prompt string) (string, error) {
		switch {
		case strings.Contains(prompt, "<past_notes>"):
			return patchBilling, nil
		case strings.Contains(prompt, "It attaches"):
			return fmt.Sprintf(`[{"passed": %t, "evidence": "Seen."}]`, strings.Contains(prompt, "ENCLOSED")), nil
		case strings.Contains(prompt, "Attach the PDF"):
			return "ENCLOSED", nil
		}
		return "Linked.", nil
	})
	Must(p.Reflect(t.Context(), p.registry(), model, learn.ReflectOptions{}))
	answers := Must(p.store.Review(t.Context(), p.pending()[0].ID)).Evaluation.Answers
	Equal(t, answers.Baseline.PassRate, 0)
	Equal(t, answers.Skill.PassRate, 1)
}

func TestADamagedTrailStopsNoOtherSkill(t *testing.T) {
	p := newProject(t, Files{"billing/SKILL.md": Skill("billing", "when_to_use: To send an invoice."), ".audit/billing.jsonl": "Damaged."})
	p.note(invoices...)
	outcomes, err := p.Reflect(t.Context(), p.registry(), replying(createInvoices), learn.ReflectOptions{})
	Equal(t, statuses(outcomes), proposed)
	Contains(t, fmt.Sprint(err), "billing.jsonl:1")
}

func TestAModelThatHangsIsGivenUpOn(t *testing.T) {
	p := newProject(t, nil)
	p.note(invoices...)
	hangs := eval.ModelFunc(func(ctx context.Context, _ string) (string, error) {
		<-ctx.Done()
		return "", ctx.Err()
	})
	outcomes, err := p.Reflect(t.Context(), p.registry(), hangs, learn.ReflectOptions{Timeout: time.Millisecond})
	Equal(t, statuses(outcomes), failed)
	Contains(t, fmt.Sprint(err), "no answer within the timeout of 1ms")
}
