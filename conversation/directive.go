package conversation

import (
	"context"
	"fmt"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
)

// maxDirectiveError is how much of a hook's error the model reads. It may hold all that a command printed.
const maxDirectiveError = 2000

// A directive may be slow, or change something. One message may load a skill several
// times over, as when two commands require it. So a request remembers each expansion,
// failed or not, and a later part takes that in place of running the directives again.

// An expansion is what came of the directives of one load.
type expansion struct {
	Load
	forSubagent bool
	text        string // "" if the skill has no directives
	failure     error  // never a fault
}

// expandDirectives renders the parts of an approved invocation again, with
// [Options.Directives]. If that fails for one, none is loaded. Its error is always a fault.
func (r *request) expandDirectives(ctx context.Context, in invocation) (invocation, error) {
	if r.opts.Directives == nil {
		return in, nil
	}
	for i, p := range in.parts {
		if p.Skill.ManualOnly && !p.ByUser { // the model may read it again, but only the user runs it
			continue
		}
		if p.rulesOnly { // nobody would see the output
			continue
		}
		e, isReused := r.earlierExpansion(p.Load, in.fork)
		if !isReused {
			var err error
			e, err = r.expand(ctx, p.Load, in.fork)
			if err != nil {
				return invocation{}, err
			}
			r.expansions = append(r.expansions, e)
		}
		if e.failure != nil {
			reason := text.Clip(e.failure.Error(), maxDirectiveError)
			return refused(fmt.Errorf("the skill %s was not loaded: %s", text.Inline(p.Skill.ID), reason))
		}
		if e.text == "" {
			continue
		}
		in.parts[i].text = e.text
		in.parts[i].tokens = skills.EstimateTokens(e.text)

		// New output is sent even if the skill is loaded with these arguments.
		isAsked := i == len(in.parts)-1
		isNewHere := !isReused || e.forSubagent
		if isAsked && isNewHere {
			in.force = true
		}
	}
	return in, nil
}

// earlierExpansion returns an expansion of this request that serves for l.
func (r *request) earlierExpansion(l Load, forSubagent bool) (expansion, bool) {
	for _, e := range r.expansions {
		if e.Skill.ID != l.Skill.ID || e.Skill.Digest != l.Skill.Digest {
			continue
		}
		// Within this conversation, a load with any arguments covers a bare one.
		isInline := !forSubagent && !e.forSubagent
		isCovered := isInline && l.isBare() && e.failure == nil
		if isCovered || e.Args == l.Args {
			return e, true
		}
	}
	return expansion{}, false
}

// expand runs the directives of l. Its error is always a fault.
func (r *request) expand(ctx context.Context, l Load, forSubagent bool) (expansion, error) {
	called := false
	hook := func(ctx context.Context, d skills.Directive) (string, error) {
		called = true
		return r.opts.Directives(ctx, d)
	}
	rendered, err := l.Skill.RenderDirectives(ctx, skills.RenderOptions{Args: l.Args, Vars: r.opts.Vars}, hook)
	if ctx.Err() != nil {
		return expansion{}, ctx.Err()
	}
	if IsFault(err) {
		return expansion{}, fmt.Errorf("conversation: %w", err)
	}
	e := expansion{Load: l, forSubagent: forSubagent, failure: err}
	if called {
		e.text = rendered
	}
	return e, nil
}
