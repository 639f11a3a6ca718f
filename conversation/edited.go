package conversation

import (
	"context"
	"slices"

	"github.com/skills/skills/internal/core/text"
)

// A skill may be edited while its old text is in the model's context. Each user's
// turn reads the loaded skills again, and tells of each edit once. The turn does
// not depend on this: a skill that cannot be read now is checked at the next one.

// findEdited returns the records of loaded skills whose edit the model has yet to hear of.
func (c *Conversation) findEdited(ctx context.Context) []Loaded {
	var edited []Loaded
	for _, record := range c.allLoaded() {
		if record.Stale {
			continue
		}
		s, err := c.Registry().OpenAsUserContext(ctx, record.ID)
		if err != nil || s.ManualOnly { // the model could not load it again
			continue
		}
		if s.Digest != record.Digest {
			edited = append(edited, record)
		}
	}
	return edited
}

// markEdited returns the notice for those of edited that have not been loaded again since. The lock must be held.
func (c *Conversation) markEdited(edited []Loaded) Result {
	var ids []string
	for i, record := range c.state.Loaded {
		if slices.Contains(edited, record) {
			c.state.Loaded[i].Stale = true
			ids = append(ids, record.ID)
		}
	}
	if len(ids) == 0 {
		return Result{}
	}
	return notice("These skills have been edited since they were loaded: " + text.Some(ids, 50) + ". Load one again before you rely on it.")
}
