package placeholder

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

const maxNames = 64

// Args is what a skill was invoked with.
type Args struct {
	// Earlier says that the arguments are no longer known, so placeholders say so in words.
	Earlier bool

	raw      string
	words    []string
	names    []string // declared, by position
	numbered bool     // $0, $1 and so on are placeholders
	first    int      // the number of the first word
}

// NewArgs splits raw into words. names are what the skill declares, and body is all of its text.
// expected says that the skill takes arguments, even if it names none.
func NewArgs(raw string, names []string, expected bool, body string) *Args {
	a := &Args{
		raw:      strings.TrimSpace(raw),
		words:    split(raw),
		names:    names[:min(len(names), maxNames)],
		numbered: len(names) > 0 || expected,
	}
	if a.numbered {
		a.first = firstNumber(body)
	}
	return a
}

// String returns the arguments as they were typed.
func (a *Args) String() string { return a.raw }

var indexed = regexp.MustCompile(`^\[(\d{1,6})\]`)

// at reads the argument placeholder that the $ at s[i] starts, if any.
func (a *Args) at(s string, i int) (match, bool) {
	if m, ok := a.named(s, i); ok {
		return m, true
	}
	if end := spells(s, i, "ARGUMENTS"); end > 0 {
		subscript := indexed.FindStringSubmatch(s[end:min(len(s), end+8)])
		if subscript == nil {
			return a.all(end), true
		}
		position, _ := strconv.Atoi(subscript[1]) // it is digits
		return a.positional(position, end+len(subscript[0])), true
	}
	n, ok := digitAt(s, i)
	if !ok || !a.numbered {
		return match{}, false
	}
	m := a.positional(n-a.first, i+len("$0"))
	m.isNumber = true
	return m, true
}

// named reads the longest declared name at s[i].
func (a *Args) named(s string, i int) (m match, ok bool) {
	for position, name := range a.names {
		end := spells(s, i, name)
		if end <= m.end || name == "" || unicode.IsDigit(rune(name[0])) {
			continue
		}
		m = match{end: end}
		if a.Earlier {
			m.value = "[the " + name + " given earlier]"
		} else if position < len(a.words) {
			m.value = a.words[position]
		}
	}
	return m, m.end > 0
}

func (a *Args) all(end int) match {
	if a.Earlier {
		return match{end: end, value: "[the arguments given earlier]"}
	}
	return match{end: end, value: a.raw, isAll: true}
}

func (a *Args) positional(position, end int) match {
	switch {
	case position >= 0 && a.Earlier:
		return match{end: end, value: "[argument " + strconv.Itoa(position+1) + ", given earlier]"}
	case position >= 0 && position < len(a.words):
		return match{end: end, value: a.words[position]}
	}
	return match{end: end, isUnset: true}
}

// spells returns the end of $name or ${name} at s[i], or 0.
func spells(s string, i int, name string) int {
	if rest, ok := strings.CutPrefix(s[i+1:], name); ok && !startsWithWord(rest) {
		return len(s) - len(rest)
	}
	inner, isBraced := strings.CutPrefix(s[i+1:], "{")
	rest, hasName := strings.CutPrefix(inner, name)
	if isBraced && hasName && strings.HasPrefix(rest, "}") {
		return i + len("${}") + len(name)
	}
	return 0
}

func startsWithWord(s string) bool { return s != "" && word(s[:1]) != "" }
