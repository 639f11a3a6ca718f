package conversation

import (
	"cmp"
	"context"
	"html"
	"regexp"
	"slices"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/text"
)

// Unload forgets that skills are loaded, so that the next load sends them again
// and [Conversation.Restore] does not. Call it when their text leaves the
// transcript, say through [Elide].
func (c *Conversation) Unload(names ...string) {
	for _, name := range names {
		if info, err := c.registry.Lookup(name); err == nil {
			name = info.ID
		}
		c.mu.Lock()
		c.state.Loaded = slices.DeleteFunc(c.state.Loaded, func(l Loaded) bool { return l.ID == name })
		delete(c.approved, name)
		delete(c.forked, name)
		c.mu.Unlock()
	}
}

// A skill's own text cannot hold these tags, so the first closing one is the block's.
var block = regexp.MustCompile(`(?s)<skill_(?:content|resource) name="([^"]*)"[^>\n]*>\n.*?</skill_(?:content|resource)>`)

// Elide replaces each block of the skills with these IDs in a message, their
// files included, with a one-line marker. Pair it with [Conversation.Unload].
func Elide(message string, ids ...string) string {
	return block.ReplaceAllStringFunc(message, func(found string) string {
		id := html.UnescapeString(block.FindStringSubmatch(found)[1])
		if !slices.ContainsFunc(ids, func(s string) bool { return catalog.Fold(s) == catalog.Fold(id) }) {
			return found
		}
		return notice("Text of the skill " + text.Inline(id) + " was removed here. Get it again with " + ViewTool + " if you need it.").Text
	})
}

// Restore returns what to add to the conversation after a compaction: the loaded
// skills as they are now, newest first, marked as past and without their
// arguments. Those that do not fit [Options.RestoreTokens] are named and
// unloaded. It grants no tools, so the result has no Loads. It also renews
// [Conversation.IndexPrompt].
func (c *Conversation) Restore(ctx context.Context) (Result, error) {
	room := cmp.Or(c.opts.RestoreTokens, 25_000)
	if c.opts.MaxTokens > 0 {
		room = min(room, c.opts.MaxTokens)
	}
	past := c.State().Loaded
	var blocks Result
	var kept []Loaded
	var restored []Load
	var dropped, gone []string
	for _, old := range slices.Backward(past) {
		open := c.registry.Open
		if old.ByUser {
			open = c.registry.OpenAsUser
		}
		s, err := open(old.ID)
		l := Load{Skill: s}
		if err != nil || s.ID != old.ID {
			gone = append(gone, old.ID)
			continue
		}
		prompt := c.render(l)
		tokens := skills.EstimateTokens(prompt)
		l.ByUser = old.ByUser
		switch {
		case tokens > room:
			dropped = append(dropped, old.ID)
		case s.Digest != old.Digest && c.approve(ctx, l) != nil:
			gone = append(gone, old.ID)
		default:
			room -= tokens
			blocks.add(Result{Text: prompt})
			kept, restored = append(kept, Loaded{ID: s.ID, Digest: s.Digest, Tokens: tokens, ByUser: old.ByUser}), append(restored, l)
		}
	}
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	slices.Reverse(kept)
	cat := c.catalog()
	c.mu.Lock()
	// What a parallel call has just unloaded goes, and what it has loaded stays.
	kept = slices.DeleteFunc(kept, func(k Loaded) bool { return c.find(k.ID) < 0 })
	for _, l := range c.state.Loaded {
		if !slices.Contains(past, l) {
			kept = append(slices.DeleteFunc(kept, func(k Loaded) bool { return k.ID == l.ID }), l)
		}
	}
	c.state = State{Version: stateVersion, Loaded: kept, Catalog: cat}
	c.mu.Unlock()

	var r Result
	if len(restored) > 0 {
		r = notice("These skills were loaded earlier in this conversation. Keep following them where they apply, but they are no new request: do not redo what is done.")
		r.add(blocks)
	}
	if len(dropped) > 0 {
		r.add(notice("Also loaded earlier, and left out to save space: " + text.Some(dropped, 50) + ". Load one again with " + ViewTool + " if you need it."))
	}
	if len(gone) > 0 {
		r.add(notice("Loaded earlier, and no longer available: " + text.Some(gone, 50) + "."))
	}
	for _, l := range restored {
		c.emit(EventRestore, l)
	}
	return r, nil
}

// stale tells, once, of each loaded skill that has been edited.
func (c *Conversation) stale() Result {
	c.mu.Lock()
	loaded := slices.Clone(c.state.Loaded)
	c.mu.Unlock()
	var ids []string
	for _, l := range loaded {
		if s, err := c.registry.OpenAsUser(l.ID); l.Stale || err != nil || s.Digest == l.Digest || s.ManualOnly {
			continue
		}
		c.mu.Lock()
		if i := slices.Index(c.state.Loaded, l); i >= 0 {
			c.state.Loaded[i].Stale, ids = true, append(ids, l.ID)
		}
		c.mu.Unlock()
	}
	if ids == nil {
		return Result{}
	}
	return notice("These skills have been edited since they were loaded: " + text.Some(ids, 50) + ". Load one again before you rely on it.")
}
