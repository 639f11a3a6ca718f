package lint

import (
	"regexp"
	"slices"
	"strings"
)

// A cue is wording, in any case, that changes what a path means. Its pattern is
// slow, so it is tried only on a text with one of the words that every match has.
type cue struct {
	words   []string
	pattern *regexp.Regexp
}

func newCue(words, pattern string) cue {
	return cue{words: strings.Fields(words), pattern: regexp.MustCompile(pattern)}
}

func (c cue) in(s string) bool {
	s = strings.ToLower(s)
	return containsAny(s, c.words...) && c.pattern.MatchString(s)
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// The cues reach to the end of their sentence.
var (
	exampleCue = newCue("e.g. example instance such like good bad avoid never instead ✓ ✗ ✅ ❌",
		`(\be\.g\.|\b(for example|for instance|examples?\W*:|such as|like|good\W*:|bad\W*:|avoid|never|instead of)|[✓✗✅❌])([^.]|\.\S)*$`)
	writingCue = newCue("creat writ sav generat produc scaffold output add emit > -o tee touch cp mv",
		"\\b(creat|writ|sav|generat|produc|scaffold)(e|es|ed|ing|ten)\\b[^.,`]*`?$|\\b(output|add|emit)s?\\b[^.,`]{0,20}`?$|(>|\\s-o|--out\\S*|\\btee|\\btouch|\\b(cp|mv) \\S+) +$")
	projectCue = newCue("project repo your user's their target sdk exists present created generated written",
		`\b(your|user's|their|target) (own )?(project|repo|app|codebase)|\b(project|repo|repository|sdk)('s| root)|\bin (the|this) (project|repo)|\bif (it exists|present)|\b(is|are|be) (created|generated|written)`)
)
