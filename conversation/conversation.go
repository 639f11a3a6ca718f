// Package conversation gives one conversation with a model the whole behaviour
// of skills: tools for the model, slash commands for the user, and a record of
// what is loaded. It works with any model vendor.
//
// A harness puts [Conversation.IndexPrompt] in the system prompt, offers
// [Conversation.Tools], adds the text of [Conversation.UserTurn] to each user
// message, and answers tool calls with [Conversation.Call].
package conversation

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
)

// Options configures a [Conversation]. Its functions may be called from several
// goroutines at once, and may call the conversation.
type Options struct {
	// State resumes a conversation. The zero State starts one.
	State State
	// Approve is asked before a skill's text reaches the model: before each load,
	// and before the first read from a skill that is not loaded. An error refuses,
	// and its text goes to the model. Nil approves all.
	Approve func(context.Context, Load) error
	// OnEvent is told of every load, read and refusal, for an audit log.
	OnEvent func(Event)
	// Select picks the skills to suggest for a message from the best ten matches,
	// say with a small model. Nil picks up to three strong ones.
	Select func(ctx context.Context, message string, matches []skills.Match) ([]skills.Match, error)
	// Tools are offered after the built-in ones, and [Conversation.Call] runs them.
	Tools []Tool

	// Commands are the harness's own, without the slash. A skill of such a name
	// is invoked as /skill:name.
	Commands []string
	// Vars gives values to ${NAME} in skills.
	Vars map[string]string
	// Forks says that the harness runs skills with "context: fork" in a subagent:
	// see [Load.Fork]. Otherwise they load like any other.
	Forks bool
	// MaxTokens caps the sum of the loaded skills; a load past it is refused. 0 is no cap.
	MaxTokens int
	// RestoreTokens is the budget of [Conversation.Restore]. 0 means 25,000.
	RestoreTokens int
}

// A Conversation is one conversation's view of a registry. It is safe for parallel calls.
type Conversation struct {
	registry *skills.Registry
	opts     Options

	mu       sync.Mutex
	state    State
	approved map[string]string // the digests of skills that may be read, by ID
	forked   map[string]string // the same, of those that the user has sent to a subagent
}

// New starts or resumes a conversation. The registry may be a filtered view.
func New(r *skills.Registry, opts Options) *Conversation {
	opts.Tools, opts.Vars = slices.Clone(opts.Tools), maps.Clone(opts.Vars)
	c := &Conversation{registry: r, opts: opts, state: opts.State.clone(), approved: map[string]string{}, forked: map[string]string{}}
	if c.state.Version == 0 {
		c.state = State{Version: stateVersion, Catalog: c.catalog()}
	}
	return c
}

// A Result is text to add to the conversation. An empty Text adds nothing.
type Result struct {
	Text string
	// IsError marks a mistake of the model's or the user's, which Text explains.
	// A method's error return is only for the host's faults.
	IsError bool
	// Loads are the skills that were invoked, prerequisites first.
	Loads []Load
}

// A Load is one invocation of a skill. Skill.AllowedTools pre-approve tools until
// the user's next message, and never restrict any.
type Load struct {
	Skill  *skills.Skill
	Args   string
	ByUser bool // the user invoked this skill by a command
	// Fork is set if the harness is to run the skill in a subagent, and to add
	// its answer to the result's text. That takes [Options.Forks].
	Fork *Fork
}

// A Fork is a task for a subagent that has none of the conversation's history.
type Fork struct {
	Prompt       string // the skill, after its prerequisites
	Model, Agent string // "" leaves the choice to the harness
}

// An Event is something that was done with a skill.
type Event struct {
	Kind   EventKind `json:"kind"`
	Skill  string    `json:"skill"`          // its ID
	Path   string    `json:"path,omitempty"` // for a read
	Digest string    `json:"digest"`         // of the SKILL.md, or of the data that was read
	ByUser bool      `json:"byUser,omitempty"`
}

// An EventKind says what happened.
type EventKind string

// The kinds of event.
const (
	EventLoad    EventKind = "load"
	EventFork    EventKind = "fork"
	EventRestore EventKind = "restore"
	EventRead    EventKind = "read"
	EventRefuse  EventKind = "refuse" // by Options.Approve
)

func (c *Conversation) emit(kind EventKind, l Load) {
	if c.opts.OnEvent != nil {
		c.opts.OnEvent(Event{Kind: kind, Skill: l.Skill.ID, Digest: l.Skill.Digest, ByUser: l.ByUser})
	}
}

// IndexPrompt returns the index for the system prompt, as the registry's options
// say and naming this package's tools. It is the same bytes until
// [Conversation.Restore], whatever is reloaded, which keeps the prompt cache warm.
func (c *Conversation) IndexPrompt() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state.Catalog.Index
}

// add appends other to r. The sum is an error only if every part is.
func (r *Result) add(other Result) {
	if other.Text == "" {
		return
	}
	r.IsError = other.IsError && (r.IsError || r.Text == "")
	if r.Text != "" {
		r.Text += "\n\n"
	}
	r.Text += other.Text
	r.Loads = append(r.Loads, other.Loads...)
}

// notice marks s as the harness's words, which no skill's text can pass for.
func notice(s string) Result { return Result{Text: "<skill_notice>" + s + "</skill_notice>"} }

func failure(err error) Result { return Result{Text: text.Contain(err.Error()), IsError: true} }

// entry returns a skill as the index lists it.
func entry(info skills.Info) string {
	return "\n- " + text.Inline(info.Name) + ": " + text.Inline(text.Clip(info.Description+" "+info.WhenToUse, 1024))
}
