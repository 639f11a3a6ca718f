package index

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/skills/skills/internal/core/text"
)

// shorten cuts a summary down to room. It favours the part from when on, which
// says when to use the skill: that is what makes a model choose it.
func shorten(s string, when int, room text.Cost) string {
	if when == 0 {
		when = text.WhenToUse(s)
	}
	if when < 0 {
		return cut(s, room)
	}
	what, use := strings.TrimSpace(s[:when]), s[when:]
	if text.Price(use) > room*3/5 {
		use = tighten(use)
	}
	if what == "" || room < 3*useful {
		return cut(use, room)
	}
	what = cut(what, max(room*2/5, room-1-text.Price(use)))
	return what + " " + cut(use, room-1-text.Price(what))
}

var preamble = regexp.MustCompile(`^(?i)(?:this skill should be used|use(?: this skill| this| it)?) when(?:ever)? ` +
	`(?:(?:the |a )?users? (?:asks?|wants?|needs?|mentions?|says?|requests?) (to |for |about )?)?`)

// tighten rewords an opening that would use up a small allowance and say nothing.
func tighten(use string) string {
	m := preamble.FindStringSubmatch(use[:min(len(use), 80)])
	switch {
	case m == nil:
		return use
	case strings.EqualFold(m[1], "to "):
		return "Use to " + use[len(m[0]):]
	case strings.Contains(strings.ToLower(m[0]), " user"):
		return "Use for " + use[len(m[0]):]
	}
	return "Use when " + use[len(m[0]):]
}

// cut returns the start of s that fits room, ending at a sentence if that loses
// little, and otherwise at a word, with an ellipsis.
func cut(s string, room text.Cost) string {
	end := text.Fit(s, room)
	if end == len(s) {
		return s
	}
	end = text.Fit(s, room-text.Token)
	sentence := 0
	for _, stop := range [...]string{". ", "! ", "? ", "。", "！", "？"} {
		if i := strings.LastIndex(s[:end+1], stop); i >= 0 {
			sentence = max(sentence, i+len(strings.TrimSpace(stop)))
		}
	}
	if sentence > end*2/3 {
		return s[:sentence]
	}
	// Chinese and Japanese may be cut between any two characters.
	for i := end; i > 0; {
		r, size := utf8.DecodeLastRuneInString(s[:i])
		if s[i] == ' ' || r >= 0x2E80 {
			return strings.TrimRight(s[:i], " ,;:(-，、：（") + "…"
		}
		i -= size
	}
	s, _, _ = strings.Cut(s[:end], "&") // one endless word; leave no half of an entity
	return s + "…"
}
