package conversation

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/skills/skills"
)

// suggest names the skills that match message, where the index could not describe all.
func (c *Conversation) suggest(ctx context.Context, message string) (Result, error) {
	c.mu.Lock()
	over := c.state.Catalog.OverBudget
	c.mu.Unlock()
	if !over || strings.HasPrefix(message, "/") && !strings.ContainsFunc(message, unicode.IsSpace) {
		return Result{}, nil
	}
	matches := slices.DeleteFunc(c.registry.Search(message, 10), func(m skills.Match) bool {
		_, loaded := c.loaded(m.ID)
		return loaded
	})
	if c.opts.Select == nil {
		matches = slices.DeleteFunc(matches, func(m skills.Match) bool { return !m.Strong() })
		matches = matches[:min(len(matches), 3)]
	} else if len(matches) > 0 {
		var err error
		if matches, err = c.opts.Select(ctx, message, matches); err != nil {
			return Result{}, fmt.Errorf("conversation: select: %w", err)
		}
	}
	list := ""
	for _, m := range matches {
		list += entry(m.Info)
	}
	return suggestion("this request", list), nil
}

func suggestion(subject, list string) Result {
	if list == "" {
		return Result{}
	}
	return notice("These skills may help with " + subject + ". Load one with " + ViewTool + " only if it fits:" + list + "\n")
}

// FilesUsed reports files that the model is working on. It returns text for the
// result of the tool that used them: the skills whose paths match, each named
// once. A pattern may match at any depth.
func (c *Conversation) FilesUsed(paths ...string) Result {
	list, n := "", 0
	for _, info := range c.registry.List() {
		if info.ManualOnly || n == maxNamed || !matchesAny(info.Paths, paths) {
			continue
		}
		c.mu.Lock()
		if c.find(info.ID) < 0 && !slices.Contains(c.state.Suggested, info.ID) {
			c.state.Suggested, list, n = append(c.state.Suggested, info.ID), list+entry(info), n+1
		}
		c.mu.Unlock()
	}
	return suggestion("these files", list)
}

// matchesAny reports whether a path matches the patterns. As in a .gitignore, the
// last that matches decides, and one that starts with ! excludes.
func matchesAny(patterns, paths []string) bool {
	return len(patterns) > 0 && slices.ContainsFunc(paths, func(path string) (matched bool) {
		for _, pattern := range patterns {
			pattern, excludes := strings.CutPrefix(pattern, "!")
			if pattern = "**/" + strings.TrimLeft(strings.TrimPrefix(pattern, "./"), "/"); strings.HasSuffix(pattern, "/") {
				pattern += "**"
			}
			// Alternatives multiply, so a pattern with many is passed over, as is a malformed one.
			if strings.Count(pattern, "{") <= 6 && doublestar.MatchUnvalidated(pattern, strings.TrimLeft(filepath.ToSlash(path), "/")) {
				matched = !excludes
			}
		}
		return matched
	})
}
