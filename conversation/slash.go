package conversation

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skills/skills/internal/core/placeholder"
)

// Most slashes in a message are in paths, URLs and "and/or". One comes before a
// name only if it starts a word, and no more of a path follows the name.

const explicitPrefix = "skill:"

var (
	continuesPath = regexp.MustCompile(`^([/\\=]|[?#]\w)`)
	hasExtension  = regexp.MustCompile(`\.\w`)
)

// A reference is a place where a message names a skill.
type reference struct {
	id        string
	end       int
	isCommand bool // it is /skill:name
}

// slashReference reads the "/name" or "/skill:name" at message[at].
func (n *namer) slashReference(message string, at int) (reference, bool) {
	rest, explicit := strings.CutPrefix(message[at+1:], explicitPrefix)
	start := len(message) - len(rest)
	word := wordOf(slashName, rest)
	if word == "" || n.isPath(word, rest[len(word):]) {
		return reference{}, false
	}
	find := n.mentioned
	if explicit {
		find = n.longest
	}
	found, ok := find(word)
	if !ok || hasExtension.MatchString(word[len(found.word):]) {
		// A command for no skill is still a command, so that the user learns of it.
		return reference{id: word, end: start + len(word), isCommand: true}, explicit
	}
	isHarnessCommand := !explicit && slices.Contains(n.opts.Commands, found.word)
	return reference{id: found.id, end: start + len(found.word), isCommand: explicit}, !isHarnessCommand
}

// isPath reports whether what comes after a word makes a path of it. In "/tea和/kite" it does not.
func (n *namer) isPath(word, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(word)
	if next, ok := strings.CutPrefix(after, "/"); ok && placeholder.Unspaced(last) {
		_, isSkill := n.longest(wordOf(slashName, strings.TrimPrefix(next, explicitPrefix)))
		return !isSkill
	}
	return continuesPath.MatchString(after)
}

// slashStartsWord reports whether a slash after before is not within a word, a link or an attribute.
func slashStartsWord(before string) bool {
	for _, opener := range []string{"](", `="`, "='", `("`, "('"} {
		if strings.HasSuffix(before, opener) {
			return false
		}
	}
	last, _ := utf8.DecodeLastRuneInString(before)
	afterBreak := before == "" || endsWord(last) || placeholder.Unspaced(last)
	return afterBreak || strings.ContainsRune(`(["'`, last)
}

// endsWord reports whether r is a space, or punctuation that needs none after it, such as "，".
func endsWord(r rune) bool {
	return unicode.IsSpace(r) || r >= utf8.RuneSelf && unicode.IsPunct(r)
}
