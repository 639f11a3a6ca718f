package conversation

import (
	"context"
	"fmt"
	"slices"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
)

// A skill may require others, which may require more. They are gathered depth
// first, so that each comes after all that it needs. One that cannot be had is left
// out with a note, and the rest still load. Only a fault ends the gathering.

// maxPrerequisites bounds what one invocation can pull in.
const maxPrerequisites = 32

// prerequisites gathers what must come before one skill.
type prerequisites struct {
	*request
	forSubagent bool // which has none of the skills that are loaded here
	seen        map[string]bool

	found []*skills.Skill
	notes []string
}

// gather adds the prerequisites of s. chain is the IDs of the skills that led to it.
func (p *prerequisites) gather(ctx context.Context, s *skills.Skill, chain []string) error {
	chain = append(chain, s.ID)
	if len(s.Requires.Other) > 0 {
		p.notef("The skill %s also says that it needs %s. No skill here has such a name, so that was not checked.",
			text.Inline(s.ID), text.Clip(text.Some(s.Requires.Other, 10), 500))
	}
	for _, id := range s.Requires.Skills {
		if i := slices.Index(chain, id); i >= 0 {
			p.notef("These skills require each other in a cycle, so each is loaded once: %s.", text.Some(chain[i:], len(chain)))
			continue
		}
		if p.seen[id] {
			continue
		}
		if len(p.seen) == maxPrerequisites {
			p.notef("Only %d prerequisites are loaded at once; %s is among those left out.", maxPrerequisites, text.Inline(id))
			return nil
		}
		p.seen[id] = true
		err := p.include(ctx, id, chain)
		if IsFault(err) {
			return err
		}
		if err != nil {
			p.notef("A prerequisite of %s is missing: %s.", text.Inline(s.ID), text.Inline(err.Error()))
		}
	}
	return nil
}

// include adds one prerequisite after its own. It is opened as for the model:
// the user's naming one skill waives nothing for those that it names.
func (p *prerequisites) include(ctx context.Context, id string, chain []string) error {
	s, err := p.open(ctx, id)
	if err != nil {
		return err
	}
	addsNothing := p.isLoaded(s) && p.inForce(s)
	if addsNothing && !p.forSubagent {
		return nil
	}
	if err := p.approve(ctx, Load{Skill: s}); err != nil {
		return err
	}
	if err := p.gather(ctx, s, chain); err != nil {
		return err
	}
	p.found = append(p.found, s)
	return nil
}

func (p *prerequisites) notef(format string, args ...any) {
	p.notes = append(p.notes, fmt.Sprintf(format, args...))
}
