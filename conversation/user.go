package conversation

import (
	"context"
)

// maxNamed is how many skills one message can invoke.
const maxNamed = 16

// UserTurn returns what to add to a user's message, which the harness sends as it is:
//
//   - skills that were added, changed or removed since the last turn;
//   - the skills that it invokes. "/name args", "/skill:name args" and "$name"
//     count at its start, where several may be stacked on the first line and
//     share the arguments. A "$name" after a slash command is only a mention.
//     "/skill:name" counts anywhere outside code, with the rest of its line;
//   - the skills that it mentions later on, as "$name" or "/name" outside code. That may be
//     pasted text, so it loads only what the model could, and pre-approves no tool;
//   - otherwise, if the index is over its budget, the skills that match it well.
//
// Anything that only looks like an invocation, such as a path, a price, $PATH or
// /help, is left alone. IsError means that a command was refused.
//
// After a fault, none of the message's skills is loaded and nothing counts as
// told. An outage does not fail a turn that names no skill.
func (c *Conversation) UserTurn(ctx context.Context, message string) (Result, error) {
	if c.toolClash != nil {
		return Result{}, c.begin().fail(ctx, c.toolClash)
	}
	c.renewNested(ctx)
	r := c.begin()
	r.startsTurn = true
	if err := ctx.Err(); err != nil {
		return Result{}, r.fail(ctx, err)
	}
	t, err := r.prepareTurn(ctx, message)
	if err != nil {
		return Result{}, r.fail(ctx, err)
	}
	var result Result
	if err := r.commit(ctx, func() { result = r.applyTurn(t) }); err != nil {
		return Result{}, r.fail(ctx, err)
	}
	return result, nil
}

// A turn is all that one user's message is about to add.
type turn struct {
	commands     []userCommand
	mentions     []invocation
	suggestion   Result
	edited       []Loaded
	announcement *announcement
}

// A userCommand is an invocation with the name that was asked for, which may be no skill's.
type userCommand struct {
	invocation
	name string
}

// prepareTurn gathers what a message adds. It changes nothing.
func (r *request) prepareTurn(ctx context.Context, message string) (turn, error) {
	var t turn
	names := r.namer()
	commanded, args := names.commands(message)
	for _, name := range commanded {
		in, err := r.prepareCommand(ctx, name, args)
		if err != nil {
			return turn{}, err
		}
		t.commands = append(t.commands, userCommand{in, name})
	}
	for _, ref := range names.references(message, commanded) {
		if ref.isCommand {
			in, err := r.prepareCommand(ctx, ref.id, argsAfter(message[ref.end:]))
			if err != nil {
				return turn{}, err
			}
			t.commands = append(t.commands, userCommand{in, ref.id})
			continue
		}
		in, err := r.prepareMention(ctx, ref.id)
		if err != nil {
			return turn{}, err
		}
		t.mentions = append(t.mentions, in)
	}
	if len(t.commands) == 0 && len(t.mentions) == 0 {
		suggested, err := r.suggest(ctx, message)
		if err != nil {
			return turn{}, err
		}
		t.suggestion = suggested
	}
	t.edited = r.findEdited(ctx)
	t.announcement = r.prepareAnnouncement()
	return t, nil
}

// applyTurn makes a turn take effect. The lock must be held. The loads are applied
// first, so that a skill which they renew is not called edited, but their text comes last.
func (r *request) applyTurn(t turn) Result {
	r.state.Turn = nil
	var own Result
	anyRefused := false
	for _, command := range t.commands {
		loaded := r.apply(command.invocation)
		if loaded.IsError {
			anyRefused = true
			failure := mistakeEvent(loaded)
			failure.Skill = clip(command.name)
			failure.ByUser = true
			r.events = append(r.events, failure)
			loaded = notice("The user asked for a skill that was not loaded: " + loaded.Text + ".")
		}
		own.add(loaded)
	}
	for _, in := range t.mentions {
		own.add(asMention(r.apply(in)))
	}
	own.add(t.suggestion)

	result := r.announce(t.announcement)
	result.add(r.markEdited(t.edited))
	result.add(own)
	result.IsError = anyRefused
	return result
}
