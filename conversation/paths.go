package conversation

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/skills/skills"
)

// FilesUsed reports files that the model is working on. It returns text for the
// result of the tool that used them: the skills whose paths match, each named
// once. A pattern may match at any depth.
//
// The skills of a project's subfolders that lie above the files join the
// conversation, and the text announces them: see [skills.Registry.NestedFolders].
func (c *Conversation) FilesUsed(paths ...string) Result {
	var result Result
	if c.findNested(paths) {
		news := c.prepareAnnouncement()
		c.mu.Lock()
		result = c.announce(news)
		c.mu.Unlock()
	}
	result.add(c.suggestForFiles(paths))
	return result
}

func (c *Conversation) suggestForFiles(paths []string) Result {
	var suggested []skills.Info
	for _, info := range c.Registry().ListWithPaths() {
		if len(suggested) == maxNamed {
			break
		}
		isMatch := slices.ContainsFunc(paths, func(file string) bool { return matchesPatterns(info.Paths, file) })
		if isMatch && c.markSuggested(info.ID) {
			suggested = append(suggested, info)
		}
	}
	return suggestion("these files", suggested)
}

// markSuggested records that a skill is suggested. It reports false for one that was before, or is loaded.
func (c *Conversation) markSuggested(id string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, isLoaded := findLoaded(c.state.Loaded, id)
	if isLoaded || slices.Contains(c.state.Suggested, id) {
		return false
	}
	c.state.Suggested = append(c.state.Suggested, id)
	return true
}

// matchesPatterns reports whether a file matches. As in a .gitignore, the last
// pattern that matches decides, and one that starts with ! excludes.
func matchesPatterns(patterns []string, file string) bool {
	for _, pattern := range slices.Backward(patterns) {
		glob, excludes := strings.CutPrefix(pattern, "!")
		if matchesGlob(glob, file) {
			return !excludes
		}
	}
	return false
}

// maxBraces bounds the alternatives of a glob, which multiply.
const maxBraces = 6

// matchesGlob reports whether a file matches at any depth. A glob that is malformed, or past maxBraces, matches nothing.
func matchesGlob(glob, file string) bool {
	if strings.Count(glob, "{") > maxBraces {
		return false
	}
	glob = strings.TrimPrefix(glob, "./")
	glob = "**/" + strings.TrimLeft(glob, "/")
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	return doublestar.MatchUnvalidated(glob, strings.TrimLeft(filepath.ToSlash(file), "/"))
}
