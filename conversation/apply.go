package conversation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/text"
)

// An invocation takes effect during the commit, so all in this file runs with the
// lock held. What is loaded is checked again here, since a parallel call or an
// earlier command of the same message may have come first.

// apply makes an invocation take effect, and returns its text.
func (r *request) apply(in invocation) Result {
	var result Result
	switch {
	case len(in.parts) == 0:
		return in.answer
	case in.fork:
		result = r.delegate(in)
	default:
		result = r.record(in)
	}
	if result.IsError {
		return result
	}
	for _, note := range in.notes {
		result.add(notice(note))
	}
	return result
}

// record adds the parts to what is loaded: all of them, or over the cap none.
func (r *request) record(in invocation) Result {
	loaded := slices.Clone(r.state.Loaded)
	var result Result
	var events []Event
	for i, p := range in.parts {
		isAsked := i == len(in.parts)-1
		isForced := isAsked && in.force
		old, _ := findLoaded(loaded, p.Skill.ID)
		switch {
		case isForced || !old.covers(p.Load):
			record := p.record()
			record.ByUser = p.ByUser || old.ByUser
			loaded = withNewest(loaded, record)
			result.add(Result{Text: p.text, Loads: []Load{p.Load}})
			events = append(events, p.event(EventLoad))
		case isAsked:
			old.ByUser = p.ByUser || old.ByUser
			loaded = withNewest(loaded, old)
			result.add(alreadyLoaded(p.Load))
			if p.ByUser || !isInForce(r.state.Turn, p.Skill) { // it grants its tools again
				result.Loads = append(result.Loads, p.Load)
			}
		case !isInForce(r.state.Turn, p.Skill): // a prerequisite whose text is there from an earlier turn
			result.Loads = append(result.Loads, p.Load)
		}
	}

	total := sumTokens(loaded)
	isOverCap := r.opts.MaxTokens > 0 && total > r.opts.MaxTokens
	addsText := len(events) > 0
	if isOverCap && addsText {
		return r.overCap(in.asked().Skill.ID, total)
	}
	r.state.Loaded = loaded
	for _, l := range result.Loads {
		r.state.Turn = r.withRules(r.state.Turn, l, in.isMention)
	}
	r.events = append(r.events, events...)
	return result
}

func (p part) record() Loaded {
	return Loaded{ID: p.Skill.ID, Digest: p.Skill.Digest, Tokens: p.tokens, ByUser: p.ByUser, Args: checksum(p.Args), ArgsEarlier: p.argsEarlier}
}

func (r *request) overCap(id string, total int) Result {
	var ids []string
	for _, l := range r.state.Loaded {
		ids = append(ids, l.ID)
	}
	return mistake(fmt.Errorf(`the skill %s was not loaded: skills would take %d tokens, and the cap is %d. Loaded now: %s. `+
		`Read only a section that you need: call %s with the path "#*" to see them`,
		text.Inline(id), total, r.opts.MaxTokens, cmp.Or(text.Some(ids, 20), "none"), ViewTool))
}

// delegate hands the parts to the harness, for a subagent.
func (r *request) delegate(in invocation) Result {
	var texts []string
	for _, p := range in.parts {
		texts = append(texts, p.text)
		r.events = append(r.events, p.event(EventFork))
	}
	l := in.asked().Load
	if l.ByUser { // the subagent must be able to read its files
		r.forked.add(l.Skill)
	}
	l.Fork = r.newFork(l, strings.Join(texts, "\n\n"))
	for _, p := range in.parts {
		l.Fork.Rules = r.withRules(l.Fork.Rules, p.Load, in.isMention)
	}
	result := notice("The skill " + text.Inline(l.Skill.ID) + " runs in a subagent. Its answer follows.")
	result.Loads = []Load{l}
	return result
}
