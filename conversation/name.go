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
	tried   map[string]named
	endings map[rune]bool // the last letters of all names; nil until they are needed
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
	for end := len(word); end > 0; {
		last, size := utf8.DecodeLastRuneInString(word[:end])
		next, _ := utf8.DecodeRuneInString(word[end:])
		if end == len(word) || n.mayEnd(last, next) {
			if found := n.lookup(strings.TrimRight(word[:end], "_:.-")); found.word != "" {
				return found, true
			}
		}
		end -= size
	}
	return named{}, false
}

// mayEnd reports whether a name can end between two letters.
func (n *namer) mayEnd(last, next rune) bool {
	if !placeholder.Unspaced(last) {
		return placeholder.Unspaced(next)
	}
	if n.endings == nil { // they spare a lookup for every letter of a sentence
		n.endings = map[rune]bool{}
		for _, info := range n.Registry().List() {
			ending, _ := utf8.DecodeLastRuneInString(info.Name)
			n.endings[ending] = true
		}
	}
	return n.endings[last] && !unicode.IsMark(next)
}

func (n *namer) lookup(word string) named {
	found, known := n.tried[word]
	if known || len(n.tried) >= maxTried {
		return found
	}
	info, err := n.Registry().Lookup(word)
	if err == nil {
		found = named{word: word, id: info.ID, modelOnly: info.ModelOnly}
	} else if IsFault(err) { // it is a skill, and opening it reports the outage
		found = named{word: word, id: word}
	}
	n.tried[word] = found
	return found
}

// mentioned is longest for a word that may as well be a variable or a number.
func (n *namer) mentioned(word string) (named, bool) {
	found, ok := n.longest(word)
	isVariable := found.word == strings.ToUpper(found.word) && !strings.HasSuffix(found.id, found.word) // such as $PATH
	hasLetter := strings.ContainsFunc(found.word, unicode.IsLetter)
	return found, ok && hasLetter && !isVariable && !found.modelOnly
}
