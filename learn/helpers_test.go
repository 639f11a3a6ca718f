package learn_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/learn"
	"github.com/skills/skills/store"
)

// A project is a skills folder with its store and journal.
type project struct {
	*learn.Journal
	t     *testing.T
	store *store.Store
	log   *strings.Builder
}

func newProject(t *testing.T, files Files) project {
	t.Helper()
	p := project{t: t, log: &strings.Builder{}}
	p.store = Must(store.Open(Tree(t, files), store.Options{User: "owner"}))
	p.Journal = p.open(learn.Options{})
	return p
}

// open returns another handle on the journal, as another process would have.
func (p project) open(opts learn.Options) *learn.Journal {
	opts.Logger = slog.New(slog.NewTextHandler(p.log, nil))
	return learn.Open(p.store, opts)
}

func (p project) registry() *skills.Registry { return Load(p.t, skills.Dir(p.store.Dir())) }

// note records tasks, and returns their IDs.
func (p project) note(tasks ...string) []string {
	var ids []string
	for _, task := range tasks {
		ids = append(ids, Must(p.Record(p.t.Context(), learn.Record{Task: task})).ID)
	}
	return ids
}

func (p project) tasks() []string {
	var tasks []string
	for _, r := range Must(p.Records(p.t.Context())) {
		tasks = append(tasks, r.Task)
	}
	return tasks
}

func (p project) pending() []store.Proposal { return Must(p.store.Proposals(p.t.Context())) }

// approve makes an agent's edit live.
func (p project) approve(e store.Edit) {
	e.Author = "agent"
	e.Reason = "It helped."
	Must(p.store.Approve(p.t.Context(), Must(p.store.Propose(p.t.Context(), e)).ID, false))
}

func (p project) agentWrites(name string) {
	p.approve(store.Edit{Action: store.Create, Name: name, Description: "Use it for " + name + ".", Content: "Step one."})
}

func call(t *testing.T, c *conversation.Conversation, tool string, args map[string]string) conversation.Result {
	t.Helper()
	return Must(c.Call(t.Context(), tool, Must(json.Marshal(args))))
}

// A scripted model gives its replies in turn, and then the last one for ever. It is no real model.
type scripted struct {
	replies []string

	mu      sync.Mutex
	prompts []string
}

func replying(replies ...string) *scripted { return &scripted{replies: replies} }

func (s *scripted) Complete(_ context.Context, prompt string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.prompts = append(s.prompts, prompt)
	return s.replies[min(len(s.prompts), len(s.replies))-1], nil
}

var (
	invoices = []string{
		"Send the March invoice to the bakery.",
		"The user asked me to send an invoice to the florist.",
		"Send the overdue invoice to the garage.",
	}
	certificates = []string{
		"Renew the TLS certificate of the wiki.",
		"Renew the expiring TLS certificate on the proxy.",
		"The mail server's TLS certificate must be renewed.",
	}
	unlike = []string{
		"Book a room for Thursday.",
		"Explain why the backup ran out of space.",
		"Resize the product photos.",
		"Translate the brochure into French.",
		"Compare three laptops.",
	}
)

const createInvoices = `{"action": "create", "name": "send-invoice", "description": "Sends an invoice. Use when asked to bill a customer.",
	"content": "Attach the PDF.", "reason": "Invoices recur."}`
