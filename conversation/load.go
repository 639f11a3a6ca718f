package conversation

import (
	"context"
	"fmt"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
)

// An invocation is a skill that is ready to be loaded, with the prerequisites that
// must come before it. All of them have been read, approved and rendered, so that
// [request.apply] needs only to record them.
type invocation struct {
	parts []part   // the prerequisites, deepest first, and last the skill that was asked for
	notes []string // on prerequisites that are left out
	fork  bool     // it goes to a subagent
	force bool     // it is sent even if it is already loaded

	isMention bool // it denies tools, and grants none

	// answer is the whole result where there are no parts, as for a refusal.
	answer Result
}

// A part is one skill of an invocation.
type part struct {
	Load
	text   string
	tokens int

	argsEarlier bool // it is restored, and text refers to the arguments of an earlier load
	rulesOnly   bool // it is a prerequisite whose text the model has from an earlier turn
}

func (in invocation) asked() part { return in.parts[len(in.parts)-1] }

// refused returns an invocation that only explains a mistake, or else the fault.
func refused(err error) (invocation, error) {
	answer, fault := explain(err)
	return invocation{answer: answer}, fault
}

// load answers skill_view for a skill itself.
func (c *Conversation) load(ctx context.Context, name, args string, force bool) (Result, error) {
	r := c.begin()
	s, err := r.open(ctx, name)
	if err != nil {
		return explain(advise(err))
	}
	in, err := r.prepare(ctx, Load{Skill: s, Args: args}, force)
	if err != nil {
		return Result{}, err
	}
	var result Result
	err = r.commit(ctx, func() { result = r.apply(in) })
	return result, err
}

// prepare gets a load approved and gathers its prerequisites. Its error is always a fault.
func (r *request) prepare(ctx context.Context, l Load, force bool) (invocation, error) {
	fork := r.forks(l.Skill)
	// A load that grants tools anew is approved even if its text is there.
	grantsAnew := l.ByUser || !r.inForce(l.Skill)
	needsApproval := force || fork || grantsAnew
	if record, _ := r.loaded(l.Skill.ID); record.covers(l) && !needsApproval {
		return invocation{answer: alreadyLoaded(l)}, nil
	}
	if err := r.approve(ctx, l); err != nil {
		return refused(err)
	}
	if l.ByUser && !fork {
		r.commanded.add(l.Skill)
	}

	needs := prerequisites{request: r, forSubagent: fork, seen: map[string]bool{}}
	if err := needs.gather(ctx, l.Skill, nil); err != nil {
		return invocation{}, err
	}
	in := invocation{notes: needs.notes, fork: fork, force: force}
	for _, s := range needs.found {
		p := r.render(Load{Skill: s})
		p.rulesOnly = !fork && r.isLoaded(s)
		in.parts = append(in.parts, p)
	}
	if r.readByHarness {
		return r.withRecorded(ctx, in, l)
	}
	in.parts = append(in.parts, r.render(l))
	return r.expandDirectives(ctx, in)
}

// isBare reports whether l asks for nothing but the skill's text.
func (l Load) isBare() bool { return l.Args == "" && !l.ByUser }

func (c *Conversation) render(l Load) part {
	p := part{Load: l}
	if l.isBare() && len(c.opts.Vars) == 0 {
		p.text = l.Skill.Prompt()
	} else {
		p.text = l.Skill.Render(skills.RenderOptions{Args: l.Args, Vars: c.opts.Vars})
	}
	p.tokens = skills.EstimateTokens(p.text)
	return p
}

func alreadyLoaded(l Load) Result {
	return notice(fmt.Sprintf(`The skill %s is already loaded above and has not changed: follow it. If you cannot see it, call %s with "force": true.`,
		text.Inline(l.Skill.ID), ViewTool))
}
