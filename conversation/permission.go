package conversation

import (
	"os"
	"slices"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/support/permit"
)

// A Permission is what this turn's skills say about one use of a tool.
type Permission int

// The answers of [Conversation.Permission].
const (
	Ask   = Permission(permit.Ask)   // the zero value: the harness decides, as it would without skills
	Allow = Permission(permit.Allow) // a skill pre-approves it
	Deny  = Permission(permit.Deny)  // a skill forbids it
)

// String returns "ask", "allow" or "deny".
func (p Permission) String() string {
	switch p {
	case Allow:
		return "allow"
	case Deny:
		return "deny"
	}
	return "ask"
}

// Permission applies the allowed and disallowed tools of the skills that were
// loaded since the user's last message. Deny wins.
//
// tool is named as in Claude Code. input is the command for "Bash", the path for
// "Read", "Edit" and "Write", the URL for "WebFetch", and otherwise the tool's main
// argument, if it has one. An input over 64 KiB is never allowed.
//
// Every command in a list or pipe must be allowed. A substitution, redirection,
// assignment or anything unparsed is never allowed, even by a bare Bash rule.
// Paths are cleaned, but links are not followed.
func (c *Conversation) Permission(tool, input string) Permission {
	home, _ := os.UserHomeDir() // without one, a rule's ~ matches only an input's ~
	policy := permit.Policy{Project: c.Registry().ProjectDir(), Home: home}
	c.mu.Lock()
	for _, rules := range slices.Concat(c.forkRules, c.state.Turn) {
		policy.Allowed = append(policy.Allowed, rules.Allowed...)
		policy.Disallowed = append(policy.Disallowed, rules.Disallowed...)
	}
	c.mu.Unlock()
	return Permission(policy.Decide(tool, input))
}

// The rules themselves are kept in the state, and not read again from the skill.
// So Permission does no I/O, and a denial holds on a replica where the skill has
// been edited, or cannot be reached.

// TurnRules is the tool rules of a skill that was loaded in this turn.
type TurnRules struct {
	ID string `json:"id"`
	// Digest is the content whose grants were taken up, and "" if none were, as after a mention.
	Digest     string            `json:"digest,omitempty"`
	Allowed    []skills.ToolRule `json:"allowed,omitempty"`
	Disallowed []skills.ToolRule `json:"disallowed,omitempty"`
}

func cloneTurn(turn []TurnRules) []TurnRules {
	turn = slices.Clone(turn)
	for i, rules := range turn {
		turn[i].Allowed = slices.Clone(rules.Allowed)
		turn[i].Disallowed = slices.Clone(rules.Disallowed)
	}
	return turn
}

func withoutRules(turn []TurnRules, id string) []TurnRules {
	return slices.DeleteFunc(turn, func(rules TurnRules) bool { return rules.ID == id })
}

func isInForce(turn []TurnRules, s *skills.Skill) bool {
	return slices.ContainsFunc(turn, func(rules TurnRules) bool { return rules.ID == s.ID && rules.Digest == s.Digest })
}

// inForce reports whether another load of s would add nothing to the rules of the request's turn.
func (r *request) inForce(s *skills.Skill) bool {
	if r.startsTurn {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return isInForce(r.state.Turn, s)
}

// withRules returns turn with the rules of a load in force.
func (r *request) withRules(turn []TurnRules, l Load, isMention bool) []TurnRules {
	i := slices.IndexFunc(turn, func(rules TurnRules) bool { return rules.ID == l.Skill.ID })
	if i < 0 {
		i = len(turn)
		turn = append(turn, TurnRules{ID: l.Skill.ID})
	}
	rules := &turn[i]
	project := r.registry.ProjectDir()
	// Denials only add up, so that editing a skill and loading it again lifts none.
	for _, denial := range permit.Denials(l.Skill, project) {
		if !slices.Contains(rules.Disallowed, denial) {
			rules.Disallowed = append(rules.Disallowed, denial)
		}
	}
	if isMention || isInForce(turn, l.Skill) {
		return turn
	}
	// The model may read a manual-only skill again, but only the user may renew its grants.
	if l.Skill.ManualOnly && !l.ByUser {
		l.Skill.AllowedTools = nil
	}
	rules.Digest = l.Skill.Digest
	rules.Allowed = permit.Grants(l.Skill, project)
	return turn
}

// afterRestore returns the turn's rules once only loaded is left. A skill that
// was dropped or edited loses its grants. Every denial lasts out the turn.
func afterRestore(turn []TurnRules, loaded []Loaded) []TurnRules {
	for i, rules := range turn {
		if record, _ := findLoaded(loaded, rules.ID); record.Digest != rules.Digest {
			turn[i] = TurnRules{ID: rules.ID, Disallowed: rules.Disallowed}
		}
	}
	return turn
}
