package conversation

import (
	"slices"

	"github.com/skills/skills"
)

// A Fork is a task for a subagent that has none of the conversation's history.
// Pass it to the subagent's own conversation as [Options.InFork].
type Fork struct {
	Prompt       string // the skill, after its prerequisites
	Model, Agent string // "" leaves the choice to the harness
	// Skills has the IDs of the forks that led to this one, and last its own.
	Skills []string
	// Rules are the tool rules of its skill and prerequisites. They hold in the subagent, at every turn.
	Rules []TurnRules
	// Untrusted is what [Conversation.Untrusted] returned when the fork was made.
	Untrusted string

	commanded  digests // its skill, if the user invoked it
	markParent func(what string)
}

// newFork returns the task of running l in a subagent. The caller holds the lock.
func (c *Conversation) newFork(l Load, prompt string) *Fork {
	fork := &Fork{
		Prompt:     prompt,
		Agent:      l.Skill.Agent,
		Skills:     slices.Concat(c.runningForks, []string{l.Skill.ID}),
		Untrusted:  c.state.Untrusted,
		commanded:  digests{},
		markParent: c.MarkUntrusted,
	}
	if l.Skill.Model != "inherit" {
		fork.Model = l.Skill.Model
	}
	if l.ByUser {
		fork.commanded.add(l.Skill)
	}
	return fork
}

// forks reports whether s goes to a subagent. One that is running already does not, or it would never end.
func (r *request) forks(s *skills.Skill) bool {
	if !r.opts.Forks || r.readByHarness {
		return false
	}
	return s.Context == "fork" && !slices.Contains(r.runningForks, s.ID)
}
