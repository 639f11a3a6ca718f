package conversation

import (
	"html"
	"regexp"
	"slices"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/text"
)

// Unload forgets that skills are loaded, so that the next load sends them again
// and [Conversation.Restore] does not. Call it when their text leaves the
// transcript, say through [Elide].
func (c *Conversation) Unload(names ...string) {
	for _, name := range names {
		id := name // a skill that is gone can still be unloaded by its ID
		if info, err := c.Registry().Lookup(name); err == nil {
			id = info.ID
		}
		c.forget(id)
	}
}

func (c *Conversation) forget(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.state.Loaded = without(c.state.Loaded, id)
	c.state.Turn = withoutRules(c.state.Turn, id)
	delete(c.readable, id)
	delete(c.forked, id)
}

// A skill's own text cannot hold these tags, so the first closing one is the block's.
var block = regexp.MustCompile(`(?s)<skill_(?:content|resource) name="([^"]*)"[^>\n]*>\n.*?</skill_(?:content|resource)>`)

// Elide replaces each block of the skills with these IDs in a message, their
// files included, with a one-line marker. Pair it with [Conversation.Unload].
func Elide(message string, ids ...string) string {
	return block.ReplaceAllStringFunc(message, func(found string) string {
		id := html.UnescapeString(block.FindStringSubmatch(found)[1])
		isThisSkill := func(name string) bool { return catalog.Fold(name) == catalog.Fold(id) }
		if !slices.ContainsFunc(ids, isThisSkill) {
			return found
		}
		return notice("Text of the skill " + text.Inline(id) + " was removed here. Get it again with " + ViewTool + " if you need it.").Text
	})
}
