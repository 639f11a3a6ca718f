package conversation

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skills/skills/internal/core/placeholder"
)

// In Chinese, Japanese or Thai no space ends a name: "$ship发布" is a name and a
// verb. So the letters after a $ or a slash are tried whole, and then up to each
// place where such a script touches them, longest first.

// maxTried is how many different words of one message are looked up.
const maxTried = 1000

var (
	dollarName = regexp.MustCompile(`^\pL(?:[\pL\pM\pN_:-]*[\pL\pM\pN])?`)
	slashName  = regexp.MustCompile(`^[\pL\pN](?:[\pL\pM\pN_:.-]*[\pL\pM\pN])?`)
)

// wordOf returns the word that s starts with, by one of the patterns above.
func wordOf(pattern *regexp.Regexp, s string) string { return pattern.FindString(s[:min(len(s), 256)]) }

// A namer finds the skills that the words of one message name.
type namer struct {
	*Conversation
	tried map[string]named
}

// named is a skill as a message names it.
type named struct {
	word      string // as typed; "" if it names no skill
	id        string
	modelOnly bool
}

func (c *Conversation) namer() *namer { return &namer{Conversation: c, tried: map[string]named{}} }

// longest returns the skill that word, or the longest start of it, names.
func (n *namer) longest(word string) (named, bool) {
	found, known := n.tried[word]
	if !known && len(n.tried) < maxTried {
		found = n.tryStarts(word)
		n.tried[word] = found
	}
	return found, found.word != ""
}

func (n *namer) tryStarts(word string) named {
	for end := len(word); end > 0; {
		last, size := utf8.DecodeLastRuneInString(word[:end])
		next, _ := utf8.DecodeRuneInString(word[end:])
		if end == len(word) || mayEnd(last, next) {
			if found := n.lookup(strings.TrimRight(word[:end], "_:.-")); found.word != "" {
				return found
			}
		}
		end -= size
	}
	return named{}
}

// mayEnd reports whether a name can end between two letters.
func mayEnd(last, next rune) bool {
	if placeholder.Unspaced(last) {
		return !unicode.IsMark(next)
	}
	return placeholder.Unspaced(next)
}

func (n *namer) lookup(word string) named {
	info, err := n.Registry().Lookup(word)
	switch {
	case err == nil:
		return named{word: word, id: info.ID, modelOnly: info.ModelOnly}
	case IsFault(err): // it is a skill, and opening it reports the outage
		return named{word: word, id: word}
	}
	return named{}
}

// mentioned is longest for a word that may as well be a variable or a number.
func (n *namer) mentioned(word string) (named, bool) {
	found, ok := n.longest(word)
	if !ok || found.modelOnly {
		return found, false
	}
	isVariable := found.word == strings.ToUpper(found.word) && !strings.HasSuffix(found.id, found.word) // such as $PATH
	hasLetter := strings.ContainsFunc(found.word, unicode.IsLetter)
	return found, hasLetter && !isVariable
}
