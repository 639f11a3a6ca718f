package index

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skills/skills/internal/core/text"
)

const (
	// useful is the least of a description that still says what a skill is for.
	useful = 20 * text.Token
	// leastRoom is the room in which that much can end at a word, with an ellipsis.
	leastRoom = useful + 4*text.Token
)

// shorten cuts a summary down to room, which is leastRoom or more. It favours the part
// from when on, which says when to use the skill: that is what makes a model choose it.
func shorten(s string, when int, room text.Cost) string {
	if when == 0 {
		when = text.WhenToUse(s)
	}
	if when < 0 {
		return cut(dropOpener(s), useful, room)
	}
	what := dropOpener(strings.TrimSpace(s[:when]))
	use := tighten(s[when:])
	space := text.Price(" ")
	if text.Price(what)+space+text.Price(use) <= room {
		return strings.TrimSpace(what + " " + use)
	}
	// In little room, one part that says something beats two that do not.
	useSuffices := room < 2*useful && text.Price(use) >= useful
	if what == "" || useSuffices {
		return cut(use, useful, room)
	}
	whatRoom := room - space - text.Price(use)
	if room >= 2*useful {
		whatRoom = max(whatRoom, room*2/5)
	}
	what = cut(what, min(useful-text.Price(use), whatRoom), whatRoom)
	return what + " " + cut(use, useful-text.Price(what), room-space-text.Price(what))
}

// opener matches the words with which a description starts before it says anything.
var opener = func() *regexp.Regexp {
	const (
		skill = `(?:agent |claude )?skill `
		lets  = `(?:allows?|enables?|lets?|helps?) (?:the |an? )?(?:ai )?(?:agents?|assistants?|users?|claude|you) (?:to |with )?`
		isFor = `(?:is|can be|should be) (?:used|designed|intended) (?:to|for) `
	)
	return regexp.MustCompile(`^(?i)(?:` +
		`this ` + skill + `(?:` + lets + `|` + isFor + `)?` +
		`|an? ` + skill + `(?:(?:that|which) (?:` + lets + `)?|for |to )` +
		`|` + lets +
		`|use this skill (?:to|for) ` +
		`|(?:本|此|该|該|这个|這個)技能(?:用于|用於|可以)?)`)
}()

// maxOpener is the most bytes that are searched for an opener or a preamble.
const maxOpener = 80

func dropOpener(s string) string {
	n := len(opener.FindString(s[:min(len(s), maxOpener)]))
	if n == 0 || n == len(s) {
		return s
	}
	first, size := utf8.DecodeRuneInString(s[n:])
	return string(unicode.ToUpper(first)) + s[n+size:]
}

var preamble = regexp.MustCompile(`^(?i)(?:this skill should be used|use(?: this skill| this| it)?) when(?:ever)? ` +
	`(?:(?:the |a )?users? (?:asks?|wants?|needs?|mentions?|says?|requests?) (to |for |about )?)?`)

// tighten rewords an opening that would use up a small allowance and say nothing.
func tighten(use string) string {
	m := preamble.FindStringSubmatch(use[:min(len(use), maxOpener)])
	switch {
	case m == nil:
		return dropOpener(use)
	case strings.EqualFold(m[1], "to "):
		return "Use to " + use[len(m[0]):]
	case strings.Contains(strings.ToLower(m[0]), " user"):
		return "Use for " + use[len(m[0]):]
	}
	return "Use when " + use[len(m[0]):]
}

// cut returns the start of s that fits room. It ends at a sentence if that loses little,
// and otherwise at a word, with an ellipsis; but within a word, rather than keep under least.
func cut(s string, least, room text.Cost) string {
	if text.Fit(s, room) == len(s) {
		return s
	}
	end := text.Fit(s, room-text.Price(ellipsis))
	if n := lastSentenceEnd(s[:end+1]); n > end*2/3 && text.Price(s[:n]) >= least {
		return s[:n]
	}
	words := strings.TrimRight(s[:lastWordEnd(s, end)], " ,;:(-，、：（") + ellipsis
	if words != ellipsis && text.Price(words) >= least {
		return words
	}
	return halfEntity.ReplaceAllString(s[:end], "") + ellipsis
}

var halfEntity = regexp.MustCompile(`&#?\w{0,5}$`)

const ellipsis = "…"

func lastSentenceEnd(s string) (end int) {
	for _, stop := range [...]string{". ", "! ", "? ", "。", "！", "？"} {
		if i := strings.LastIndex(s, stop); i >= 0 {
			end = max(end, i+len(strings.TrimSpace(stop)))
		}
	}
	return end
}

// lastWordEnd returns the last place, up to end, where s may be cut. In Chinese and Japanese that is after any character.
func lastWordEnd(s string, end int) int {
	const firstIdeograph = 0x2E80
	for end > 0 {
		r, size := utf8.DecodeLastRuneInString(s[:end])
		if s[end] == ' ' || r >= firstIdeograph {
			break
		}
		end -= size
	}
	return end
}
