// Package conversation gives one conversation with a model the whole behaviour
// of skills: tools for the model, slash commands for the user, and a record of
// what is loaded. It works with any model vendor.
//
// A harness puts [Conversation.IndexPrompt] in the system prompt, offers
// [Conversation.Tools], adds the text of [Conversation.UserTurn] to each user
// message, and answers tool calls with [Conversation.Call].
//
// What the model or the user got wrong comes back as a [Result] that explains it.
// What went wrong at the host, such as an outage or a deadline, comes back as an
// error and leaves the conversation as it was, so the call can be made again.
package conversation

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/skills/skills"
)

// Options configures a [Conversation]. Its functions may be called from several
// goroutines at once, and may call the conversation.
type Options struct {
	// State resumes a conversation. The zero State starts one.
	State State
	// Approve is asked before a skill's text reaches the model: before each load,
	// and before the first read from a skill that is not loaded. An error refuses,
	// and its text goes to the model, unless it is a fault: see [IsFault]. Nil approves all.
	Approve func(context.Context, Load) error
	// OnEvent is told of every load, read, refusal, search and failure, for an audit log or metrics.
	OnEvent func(Event)
	// OnEventContext is OnEvent with the context of the call, so that an event can join
	// its trace. That context may have ended. If both are set, both are called.
	OnEventContext func(context.Context, Event)
	// Search replaces the search behind skills_list and suggestions, say with a vector store
	// or [ModelSearch]. Only skills of this conversation that the model may use are shown. If it
	// fails, the registry's ranking is used and the event says why. Nil is the registry's own.
	Search SearchFunc
	// Select picks the skills to suggest for a message from the best ten matches,
	// say with a small model. Nil picks up to three strong ones.
	Select func(ctx context.Context, message string, matches []skills.Match) ([]skills.Match, error)
	// Tools are offered after the built-in ones, and [Conversation.Call] runs them.
	// Two tools of one name, built in or not, make each Call and UserTurn fail.
	Tools []Tool

	// Commands are the harness's own, without the slash. A skill of such a name
	// is invoked as /skill:name.
	Commands []string
	// Vars gives values to ${NAME} in skills.
	Vars map[string]string
	// Directives expands each !`command` and @file of a skill that is being loaded, after
	// Approve: see [skills.Skill.RenderDirectives]. An error loads nothing, and its text
	// goes to the model, unless it is a fault. Restore never calls it. Nil leaves them as text.
	Directives skills.DirectiveFunc
	// Forks says that the harness runs skills with "context: fork" in a subagent:
	// see [Load.Fork]. Otherwise they load like any other.
	Forks bool
	// InFork is the fork that this conversation runs, as a subagent. That skill, and
	// those whose forks led to it, load inline here.
	InFork *Fork
	// MaxTokens caps the sum of the loaded skills; a load past it is refused. 0 is no cap.
	MaxTokens int
	// RestoreTokens is the budget of [Conversation.Restore]. 0 means 25,000.
	RestoreTokens int
}

// A Conversation is one conversation's view of a registry. It is safe for parallel calls.
type Conversation struct {
	nesting      nesting
	opts         Options
	tools        []Tool
	toolClash    error // why tools lacks one of those that were given
	runningForks []string
	forkRules    []TurnRules

	mu       sync.Mutex // never held during a read, or a call of a function in opts
	state    State
	readable digests // skills that are approved for reading, loaded or not
	forked   digests // skills that the user has sent to a subagent
}

// New starts or resumes a conversation. The registry may be a filtered view or a layer.
//
// Conversations that start from the same *Registry share one index for as long as
// its skills stay the same, so keep a tenant's registry between requests.
func New(r *skills.Registry, opts Options) *Conversation {
	state := opts.State.clone()
	if state.Version == 0 {
		state = State{Version: stateVersion, Catalog: catalogOf(r)}
	}
	opts.State = State{}
	opts.Commands = slices.Clone(opts.Commands)
	opts.Vars = maps.Clone(opts.Vars)
	state.Nested = newestNested(state.Nested)

	c := &Conversation{opts: opts, state: state, readable: digests{}, forked: digests{}}
	c.tools, c.toolClash = distinctTools(opts.Tools)
	if fork := opts.InFork; fork != nil {
		c.runningForks = slices.Clone(fork.Skills)
		c.forkRules = cloneTurn(fork.Rules)
		maps.Copy(c.forked, fork.commanded)
		c.state.Untrusted = cmp.Or(c.state.Untrusted, fork.Untrusted)
	}
	c.nesting.base = r
	c.nesting.current.Store(r)
	c.renewNested(context.Background())
	return c
}

// Registry returns the registry that was passed to [New], or a layer over it once
// [Conversation.FilesUsed] has found nested skills. What is read from it
// directly is not put to [Options.Approve], so a tool gets its skill from [Conversation.Use].
func (c *Conversation) Registry() *skills.Registry { return c.nesting.current.Load() }

// IndexPrompt returns the index for the system prompt, as the registry's options
// say and naming this package's tools. It is the same bytes until
// [Conversation.Restore], whatever is reloaded, which keeps the prompt cache warm.
func (c *Conversation) IndexPrompt() string { return c.told().Index }
