package conversation

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
)

// maxNamed is how many skills one message can invoke.
const maxNamed = 16

const lineEnds = "\n\r\v\f\u0085\u2028\u2029"

// UserTurn returns what to add to a user's message, which the harness sends as it is:
//
//   - skills that were added, changed or removed since the last turn;
//   - the skills that it invokes. "/name args", "/skill:name args" and "$name"
//     count at its start, where several may be stacked on the first line and
//     share the arguments. A "$name" after a slash command is only a mention;
//   - the skills that it mentions later on, as "$name" outside code. That may be
//     pasted text, so it loads only what the model could, and pre-approves no tool;
//   - otherwise, if the index is over its budget, the skills that match it well.
//
// Anything that only looks like an invocation, such as a path, a price, $PATH or
// /help, is left alone. IsError means that a command was refused.
func (c *Conversation) UserTurn(ctx context.Context, message string) (Result, error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	commanded, args := c.commands(message)
	mentioned := c.mentions(message, commanded)

	var own Result
	refused := false
	for _, name := range commanded {
		part := c.invokeAsUser(ctx, name, args)
		if part.IsError {
			refused = true
			part = notice("The user asked for a skill that was not loaded: " + part.Text + ".")
		}
		own.add(part)
	}
	for _, id := range mentioned {
		own.add(c.loadMentioned(ctx, id))
	}
	if len(commanded)+len(mentioned) == 0 {
		var err error
		if own, err = c.suggest(ctx, message); err != nil {
			return Result{}, err
		}
	}
	r := c.announce()
	r.add(c.stale())
	r.add(own)
	r.IsError = refused
	return r, nil
}

func (c *Conversation) invokeAsUser(ctx context.Context, name, args string) Result {
	s, err := c.registry.OpenAsUser(name)
	if err == nil && s.ModelOnly {
		err = fmt.Errorf("%s is not a command: only the model loads it", text.Inline(s.ID))
	}
	if err != nil {
		return failure(err)
	}
	return c.invoke(ctx, Load{Skill: s, Args: args, ByUser: true}, false)
}

// commands returns the skills that message starts by invoking, and the rest of it.
//
// What follows a command is often pasted. So commands stack only on the first
// line, and someone who has typed a slash is not taken to mean one by a $.
func (c *Conversation) commands(message string) (names []string, args string) {
	args = strings.TrimSpace(message)
	dollarCounts := !isIndentedCode(message)
	for len(names) < maxNamed {
		name, rest, ok := c.slashCommand(args)
		if ok {
			dollarCounts = false
		} else if dollarCounts {
			name, rest, ok = c.dollarCommand(args)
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
func (c *Conversation) slashCommand(s string) (name, rest string, ok bool) {
	if !strings.HasPrefix(s, "/") {
		return "", "", false
	}
	end := strings.IndexFunc(s, unicode.IsSpace)
	if end < 0 {
		end = len(s)
	}
	name, explicit := strings.CutPrefix(s[1:end], "skill:")
	if !explicit && slices.Contains(c.opts.Commands, name) {
		return "", "", false
	}
	if info, err := c.registry.Lookup(name); err == nil {
		return info.ID, s[end:], true
	}
	return name, s[end:], explicit || c.skipped(name)
}

// skipped reports whether name is a skill that could not be loaded, so that the user learns why.
func (c *Conversation) skipped(name string) bool {
	return name != "" && slices.ContainsFunc(c.registry.Diagnostics(), func(d skills.Diagnostic) bool {
		return d.Severity == skills.SeverityError && strings.EqualFold(d.Skill, name)
	})
}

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
	for _, info := range c.registry.List() {
		if !info.ModelOnly {
			commands = append(commands, Command{c.commandName(info.Name), text.Line(info.Description), text.Line(info.ArgumentHint)})
		}
	}
	return commands
}

// commandName returns what the user types after the slash to invoke a skill.
func (c *Conversation) commandName(id string) string {
	name := strings.ReplaceAll(id, " ", "-")
	if slices.Contains(c.opts.Commands, name) {
		return "skill:" + name
	}
	return name
}
