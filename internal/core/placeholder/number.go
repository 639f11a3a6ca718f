package placeholder

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// A $ and one digit is more often money, mathematics or code than an argument.
// Nothing in the text settles which, so this file goes by what stands around it.

var (
	afterPrice = regexp.MustCompile(`(?i)^([.,]\d|[+%]| ?[-–] ?(\d|\$\d(\d|[.,]\d))| [x×*] \d|/ ?(mo|month|yr|year|day|hour|hr|user|seat|unit|call|\d)|` +
		` (per|each|apiece|a (day|week|month|year)|an hour|USD|dollars?|off|million|billion|trillion|fee)\b)`)
	closesFormula = regexp.MustCompile(`^([^$\n]*[^$\s"'(/=:*_-])?\$([^\w{]|$)`)
)

// digitAt returns N if s[i] is the $ of a $N that is no longer word or number.
func digitAt(s string, i int) (n int, ok bool) {
	name := word(s[i+1 : min(len(s), i+3)])
	if len(name) != 1 || name[0] > '9' {
		return 0, false
	}
	return int(name[0] - '0'), true
}

// isJoined reports whether the $ at s[i] continues a word, as in US$5 or $B$2.
func isJoined(s string, i int) bool {
	last, _ := utf8.DecodeLastRuneInString(s[:i])
	return inWord(last) || last == '$'
}

// isEscaped reports whether one backslash, and not two, comes before s[i].
func isEscaped(s string, i int) bool {
	return strings.HasSuffix(s[:i], `\`) && !strings.HasSuffix(s[:i], `\\`)
}

// isAmount reports whether the $N at s[i] is a price or starts a formula.
func isAmount(s string, i int) bool {
	before := s[max(0, i-40):i]
	after := s[i+2 : min(len(s), i+200)]
	return leadsToPrice(before) || afterPrice.MatchString(after) || closesFormula.MatchString(after)
}

// isScriptsOwn reports whether the $N at s[i] is a field of awk, or a script's name for itself.
func isScriptsOwn(s string, i int) bool {
	before := s[max(0, i-200):i]
	if awk := strings.LastIndex(before, "awk "); awk >= 0 && strings.Count(before[awk:], "'")%2 == 1 {
		return true
	}
	_, namesScript := cutAnySuffix(strings.TrimRight(before, `" `), "dirname", "basename", "Usage:", "usage:")
	return namesScript && s[i+1] == '0'
}

// firstNumber returns the number by which body means the first argument: 1 if it
// has a $1 and no $0. Those in code count, though they are not filled in.
func firstNumber(body string) int {
	if !uses(body, "$0") && uses(body, "$1") {
		return 1
	}
	return 0
}

// uses reports whether body has a number, such as $1, where it could be an argument.
func uses(body, number string) bool {
	for i := index(body, 0, number); i < len(body); i = index(body, i+1, number) {
		if _, ok := digitAt(body, i); !ok || isJoined(body, i) || isEscaped(body, i) {
			continue
		}
		if !isAmount(body, i) && !isScriptsOwn(body, i) {
			return true
		}
	}
	return false
}

// leadsToPrice reports whether s ends as text before a price does: "~", or
// words such as "the fee is only ". A regular expression would try every start
// in s, which is slow in a text of many placeholders.
func leadsToPrice(s string) bool {
	s = strings.ToLower(s)
	if _, ok := cutAnySuffix(s, "~", "≈"); ok {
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
