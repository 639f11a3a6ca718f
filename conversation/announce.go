package conversation

import (
	"fmt"
	"slices"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
)

// The index in the system prompt stays as it is, to keep the prompt cache warm.
// What reloads change is told in the next user's turn instead. The state's Catalog
// records what the model knows, so each change is told once, by whichever replica
// has the turn. While the registry's version stays the same, nothing is compared.

// The most skills that one announcement describes, and names as gone.
const (
	maxAnnounced = 20
	maxGone      = 100
)

// An announcement is how the registry differs from what the model was told.
type announcement struct {
	since string  // the version that the model knew
	next  Catalog // what it knows afterwards

	changed []skills.Info // new, or described anew
	more    int           // how many such there are beyond maxAnnounced
	gone    []string
}

// prepareAnnouncement returns nil if the model is up to date.
func (c *Conversation) prepareAnnouncement() *announcement {
	told := c.told()
	if c.Registry().Version() == told.Version {
		return nil
	}
	return compare(told, c.Registry().Snapshot())
}

func compare(told Catalog, snapshot *skills.Registry) *announcement {
	a := &announcement{
		since: told.Version,
		next:  Catalog{Index: told.Index, Version: snapshot.Version(), Named: map[string]uint32{}},
	}
	unnamed := told.unnamedSet()
	for _, info := range forModel(snapshot) {
		description, isNamed := told.Named[info.Name]
		isNew := !isNamed && !unnamed[checksum(info.Name)]
		isReworded := isNamed && description != describe(info)
		switch {
		case !isNew && !isReworded:
			a.next.add(info, isNamed)
		case len(a.changed) < maxAnnounced:
			a.changed = append(a.changed, info)
			a.next.add(info, true)
		default:
			a.more++
			a.next.add(info, isNamed)
		}
	}
	for name := range told.Named {
		if _, remains := a.next.Named[name]; !remains {
			a.gone = append(a.gone, name)
		}
	}
	slices.Sort(a.gone)
	a.next.OverBudget = told.OverBudget || a.more > 0
	return a
}

// announce records that the model is told of a, which may be nil, and returns the text. The lock must be held.
func (c *Conversation) announce(a *announcement) Result {
	if a == nil {
		return Result{}
	}
	if c.state.Catalog.Version != a.since { // a parallel call has told it
		return Result{}
	}
	c.state.Catalog = a.next
	return a.result()
}

func (a *announcement) result() Result {
	var result Result
	if len(a.changed) > 0 {
		list := entries(a.changed)
		if a.more > 0 {
			list += fmt.Sprintf("\nand %d more, which %s finds.", a.more, ListTool)
		}
		result.add(notice("These skills are new or have changed. Load one with " + ViewTool + " when a task matches it:" + list + "\n"))
	}
	if len(a.gone) > 0 {
		result.add(notice("These skills are no longer available: " + text.Some(a.gone, maxGone) + "."))
	}
	return result
}
