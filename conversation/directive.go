package conversation

import (
	"context"
	"fmt"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
)

// maxDirectiveError is how much of a hook's error the model reads. It may hold all that a command printed.
const maxDirectiveError = 2000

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
		called := false
		hook := func(ctx context.Context, d skills.Directive) (string, error) {
			called = true
			return r.opts.Directives(ctx, d)
		}
		rendered, err := p.Skill.RenderDirectives(ctx, skills.RenderOptions{Args: p.Args, Vars: r.opts.Vars}, hook)
		switch {
		case ctx.Err() != nil:
			return invocation{}, ctx.Err()
		case IsFault(err):
			return invocation{}, fmt.Errorf("conversation: %w", err)
		case err != nil:
			reason := text.Clip(err.Error(), maxDirectiveError)
			return refused(fmt.Errorf("the skill %s was not loaded: %s", text.Inline(p.Skill.ID), reason))
		case !called:
			continue
		}
		in.parts[i].text = rendered
		in.parts[i].tokens = skills.EstimateTokens(rendered)
		if i == len(in.parts)-1 { // the output is new, even if the skill and its arguments are not
			in.force = true
		}
	}
	return in, nil
}
