package placeholder

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/skills/skills/internal/core/outline"
)

// Args is what a skill was invoked with. It serves one Expand.
type Args struct {
	raw        string
	words      []string
	names      []string // declared, by position
	positional bool     // $0, $1 and so on are placeholders

	used    []bool
	allUsed bool
	inCode  func(offset int) bool
}

// NewArgs splits raw as a shell would. names and hint are what the skill declares.
func NewArgs(raw string, names []string, hint string) *Args {
	words := split(raw)
	return &Args{
		raw: strings.TrimSpace(raw), words: words, names: names[:min(len(names), 64)],
		positional: len(names) > 0 || hint != "", used: make([]bool, len(words)),
	}
}

// Unused returns the arguments that no placeholder took.
func (a *Args) Unused() string {
	if a.allUsed {
		return ""
	}
	var rest []string
	for i, word := range a.words {
		if !a.used[i] {
			if strings.ContainsFunc(word, unicode.IsSpace) {
				word = `"` + word + `"`
			}
			rest = append(rest, word)
		}
	}
	if len(rest) == len(a.words) {
		return a.raw
	}
	return strings.Join(rest, " ")
}

var indexed = regexp.MustCompile(`^\[(\d{1,6})\]`)

// at returns the value of the argument placeholder at s[i], if it is one, and where it ends.
func (a *Args) at(s string, i int) (value string, end int, ok bool) {
	n, end := -1, 0
	for position, name := range a.names {
		if e := spells(s, i, name); e > end && !unicode.IsDigit(rune(name[0])) {
			n, end = position, e
		}
	}
	all := spells(s, i, "ARGUMENTS")
	switch digit := word(s[i+1:]); {
	case n >= len(a.words):
		return "", end, true
	case n >= 0:
	case all > 0:
		m := indexed.FindStringSubmatch(s[all:min(len(s), all+8)])
		if m == nil {
			n, end = len(a.words), all
			break
		}
		n, _ = strconv.Atoi(m[1]) // digits
		end = all + len(m[0])
		if n >= len(a.words) {
			return s[i:end], end, true
		}
	case a.positional && len(digit) == 1 && int(digit[0]-'0') < min(len(a.words), 10) && a.isArgument(s, i):
		n, end = int(digit[0]-'0'), i+2
	default:
		return "", 0, false
	}
	escaped := strings.HasSuffix(s[:i], `\`) && !strings.HasSuffix(s[:i], `\\`)
	if n < len(a.words) {
		a.used[n] = a.used[n] || !escaped
		return a.words[n], end, true
	}
	a.allUsed = a.allUsed || !escaped
	return a.raw, end, true
}

// spells returns the end of $name or ${name} at s[i], or 0.
func spells(s string, i int, name string) int {
	if rest, ok := strings.CutPrefix(s[i+1:], name); ok && word(rest) == "" {
		return len(s) - len(rest)
	}
	if braced, ok := strings.CutPrefix(s[i+1:], "{"); ok && strings.HasPrefix(braced, name) && strings.HasPrefix(braced[len(name):], "}") {
		return i + len("${}") + len(name)
	}
	return 0
}

var (
	afterPrice = regexp.MustCompile(`(?i)^([.,]\d|[+%]| ?[-–] ?(\d|\$\d(\d|[.,]\d))|/ ?(mo|month|yr|year|day|hour|hr|user|seat|unit|call|\d)|` +
		` (per|each|apiece|a (day|week|month|year)|an hour|USD|dollars?|off|million|billion|trillion|fee)\b)`)
	closesFormula = regexp.MustCompile(`^([^$\n]*[^$\s"'(/=:*_-])?\$([^\w{]|$)`)
)

// isArgument reports whether the bare $N at s[i] is not a price, a formula or code.
func (a *Args) isArgument(s string, i int) bool {
	before, after := s[max(0, i-40):i], s[i+2:min(len(s), i+200)]
	if leadsToPrice(before) || afterPrice.MatchString(after) || closesFormula.MatchString(after) {
		return false
	}
	if a.inCode == nil {
		a.inCode = outline.Code(s)
	}
	return !a.inCode(i)
}

// leadsToPrice reports whether s ends as text before a price does: "US", "~", or
// words such as "the fee is only ". A regular expression would try every start
// in s, which is slow in a text of many placeholders.
func leadsToPrice(s string) bool {
	s = strings.ToLower(s)
	if _, ok := cutAnySuffix(s, "us", "~", "$"); ok {
		return true
	}
	s, ok := strings.CutSuffix(s, " ")
	if !ok {
		return false
	}
	s, _ = cutAnySuffix(s, " about", " only", " just", " under", " over")
	s, _ = cutAnySuffix(s, " is", " of", " are", ":")
	s, ok = cutAnySuffix(s, "cost", "costs", "price", "prices", "priced at", "fee", "fees",
		"pay", "pays", "paid", "charge", "charges", "spend", "worth", "budget")
	startsWord := s == "" || word(s[len(s)-1:]) == ""
	return ok && startsWord
}

func cutAnySuffix(s string, suffixes ...string) (before string, found bool) {
	for _, suffix := range suffixes {
		if before, ok := strings.CutSuffix(s, suffix); ok {
			return before, true
		}
	}
	return s, false
}

// split cuts s into words. Quotes group words, but only where they open a word
// or follow =, and close: the one in "don't" is a letter.
func split(s string) (words []string) {
	var b strings.Builder
	open := false
	for i := 0; i < len(s); i++ {
		c := s[i]
		closing := -1
		if (c == '"' || c == '\'') && (!open || s[i-1] == '=') {
			closing = strings.IndexByte(s[i+1:], c)
		}
		switch {
		case closing >= 0:
			b.WriteString(s[i+1 : i+1+closing])
			i += closing + 1
		case c == '\\' && i+1 < len(s) && strings.IndexByte(` "'`, s[i+1]) >= 0: // any other is part of a Windows path
			i++
			b.WriteByte(s[i])
		case strings.IndexByte(" \t\r\n", c) < 0:
			b.WriteByte(c)
		default:
			if open {
				words = append(words, b.String())
			}
			b.Reset()
			open = false
			continue
		}
		open = true
	}
	if open {
		words = append(words, b.String())
	}
	return words
}
