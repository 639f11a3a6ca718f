package learn

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/store"
)

const (
	// candidatesOfAKind is how many skills are shown for being loaded, and how many for being found by search.
	candidatesOfAKind = 3
	// maxShownSkill is the most characters of a SKILL.md that the model is shown.
	maxShownSkill = 40_000
)

// A candidate is a skill that might have covered a task.
type candidate struct {
	skill *skills.Skill
	// folder is the store's name for it, or "" if an agent may not change it.
	folder string
}

// candidates returns the skills that were loaded most for a task, and then those that search finds for it.
func (run *reflection) candidates(ctx context.Context, task Recurring) ([]candidate, error) {
	var query []string
	for _, r := range task.shown() {
		query = append(query, text.Clip(r.Task, maxText/maxEvidence))
	}
	matches, err := run.registry.SearchContext(ctx, strings.Join(query, "\n"), candidatesOfAKind)
	if err != nil {
		return nil, err
	}
	names := task.mostLoaded()
	for _, m := range matches {
		names = append(names, m.ID)
	}

	var found []candidate
	for _, name := range names {
		skill, err := run.registry.OpenContext(ctx, name)
		if err := interruption(ctx, err); err != nil {
			return nil, err
		}
		if err != nil { // it is gone, or is not for a model
			continue
		}
		if slices.ContainsFunc(found, func(c candidate) bool { return c.skill.ID == skill.ID }) {
			continue
		}
		c := candidate{skill: skill}
		// The store changes no skill whose records it cannot read.
		provenance, err := run.journal.store.Provenance(ctx, skill.Info)
		if err == nil && provenance.Origin != store.OriginSource {
			c.folder = provenance.Name
		}
		found = append(found, c)
	}
	return found, nil
}

// interruption returns the reason, if opening a skill ended in a way that tells nothing about the skill.
func interruption(ctx context.Context, err error) error {
	if errors.Is(err, skills.ErrUnavailable) {
		return err
	}
	return ctx.Err()
}

func (task Recurring) mostLoaded() []string {
	var names []string
	loads := map[string]int{}
	for _, r := range task.shown() {
		for _, name := range r.Skills {
			if loads[name] == 0 {
				names = append(names, name)
			}
			loads[name]++
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return loads[b] - loads[a] })
	return names[:min(len(names), candidatesOfAKind)]
}
