package conversation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/placeholder"
	"github.com/skills/skills/internal/core/text"
)

// A Command is a skill as the user invokes it.
type Command struct {
	Name         string `json:"name"` // what to type after the slash
	Description  string `json:"description"`
	ArgumentHint string `json:"argumentHint,omitempty"`
}

// Commands returns the skills that the user may invoke, for autocomplete. Each
// text is one line, safe for a terminal.
func (c *Conversation) Commands() []Command {
	var commands []Command
	for _, info := range c.Registry().List() {
		if info.ModelOnly {
			continue
		}
		commands = append(commands, Command{
			Name:         c.commandName(info.Name),
			Description:  text.Line(info.Description),
			ArgumentHint: text.Line(info.ArgumentHint),
		})
	}
	return commands
}

// commandName returns what the user types after the slash to invoke a skill.
func (c *Conversation) commandName(id string) string {
	name := strings.ReplaceAll(id, " ", "-")
	if slices.Contains(c.opts.Commands, name) {
		return explicitPrefix + name
	}
	return name
}

const (
	lineEnds      = "\n\r\v\f\u0085\u2028\u2029"
	sentenceMarks = ",.:!?，。：！？"
)

// commands returns the skills that message starts by invoking, and the rest of it.
//
// What follows a command is often pasted. So commands stack only on the first
// line, and someone who has typed a slash is not taken to mean one by a $.
func (n *namer) commands(message string) (names []string, args string) {
	args = strings.TrimSpace(message)
	dollarCounts := !isIndentedCode(message)
	for len(names) < maxNamed {
		name, rest, ok := n.slashCommand(args)
		if ok {
			dollarCounts = false
		} else if dollarCounts {
			name, rest, ok = n.dollarCommand(args)
		}
		if !ok {
			break
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
		args = strings.TrimLeftFunc(rest, unicode.IsSpace)
		gap := rest[:len(rest)-len(args)]
		if strings.ContainsAny(gap, lineEnds) {
			break
		}
	}
	return names, args
}

// slashCommand reads the "/name" or "/skill:name" that s starts with.
func (n *namer) slashCommand(s string) (name, rest string, ok bool) {
	if !strings.HasPrefix(s, "/") {
		return "", "", false
	}
	end := strings.IndexFunc(s, unicode.IsSpace)
	if end < 0 {
		end = len(s)
	}
	name, explicit := strings.CutPrefix(s[1:end], explicitPrefix)
	if !explicit && slices.Contains(n.opts.Commands, name) {
		return "", "", false
	}
	info, err := n.Registry().Lookup(name)
	if err == nil {
		return info.ID, s[end:], true
	}
	// A skill that is there but cannot be had is still a command, so that the user learns why.
	isSkill := errors.Is(err, skills.ErrDamaged) || errors.Is(err, skills.ErrDisabled) || IsFault(err)
	if isSkill {
		return name, s[end:], true
	}
	if ref, ok := n.slashReference(s, 0); ok {
		next, _ := utf8.DecodeRuneInString(s[ref.end:])
		if explicit || placeholder.Unspaced(next) || endsWord(next) {
			return ref.id, strings.TrimLeft(s[ref.end:], sentenceMarks), true
		}
	}
	return name, s[end:], explicit
}

// prepareCommand prepares a skill that the user has invoked. Its error is always a fault.
func (r *request) prepareCommand(ctx context.Context, name, args string) (invocation, error) {
	s, err := r.registry.OpenAsUserContext(ctx, name)
	if err != nil {
		return refused(err)
	}
	if s.ModelOnly {
		return refused(fmt.Errorf("%s is not a command: only the model loads it", text.Inline(s.ID)))
	}
	return r.prepare(ctx, Load{Skill: s, Args: args, ByUser: true}, false)
}
