package scan

import (
	"regexp"
	"strings"
	"unicode"
)

// The rule for secrets must not cry wolf, since a finding stops an install. Scrub
// has the opposite duty: it cleans a note before it is kept, where a word too many
// costs little and a password too few is a leak. So beside the tokens that it knows
// by their form, it takes out whatever is introduced as a secret, or looks random.

// secretName matches the name of a variable, field, flag or header that holds a secret.
const secretName = `[\w.-]*(?:pass(?:word|wd|phrase)|[_.-]pass|pwd|secret|token|credentials?|` +
	`(?:api|access|private|secret|account|signing|license|encryption|master|[_.-])[ _-]?key)(?:[_-][\w-]+)?`

// secretValue is a value in quotes, or a bare one up to the next space.
const secretValue = `(?:\\?"[^"\n]*"|'[^'\n]*'|` + "`[^`\n]*`" + `|\S+)`

// assigns is what stands between a name and its value, with the quotes, brackets or emphasis around the name.
const assigns = `\\?["'` + "`" + `]?\]?\*{0,2}[ \t]*(?::=|=>|:\*\*|[:=])[ \t]*`

// introduced matches secrets by what stands before them. The first group is kept.
var introduced = []*regexp.Regexp{
	regexp.MustCompile(`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----).*?(?:-----END [A-Z ]*-----|$)`),
	regexp.MustCompile(`(?i)(\b(?:authorization|cookie)\\?["']?\s*[:=]\s*)[^\n]+`),
	regexp.MustCompile(`(?i)(\bbearer\s+)[\w.~+/=-]*[\d._=][\w.~+/=-]{6,}`),
	regexp.MustCompile(`(?i)(\b` + secretName + assigns + `)` + secretValue),
	regexp.MustCompile(`(\s-pass\w*\s+["']?pass:)\S+`),
	regexp.MustCompile(`(?i)((?:^|\s)--` + secretName + `[ \t]+)` + secretValue),
	regexp.MustCompile(`(?i)(\bidentified by\s+|\bsshpass\s+-p\s*|\blogin\b[^\n]{0,80}?\s-p\s+|\b(?:mysql\w*|mariadb)\b[^\n]{0,80}?\s-p|\bredis-cli\b[^\n]{0,80}?\s-a\s+)` + secretValue),
	regexp.MustCompile(`((?:^|\s)(?:-u|--user)[ =]?["']?[^\s:]+:)\S+`),
	regexp.MustCompile(`([?&](?:key|sig|signature|code|auth|X-Amz-Signature)=)[^\s&]+`),
	regexp.MustCompile(`(hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)\S+`),
	regexp.MustCompile(`(\beyJ)[\w-]{8,}\.[\w-]{8,}\.[\w-]*`),
}

var (
	userInURL = regexp.MustCompile(`://[^\s/]+@|://[^\s/:@]*:[^\s@\d][^\s@]*@`)
	// enclosed matches secrets by what stands on both sides. Both groups are kept.
	enclosed = []*regexp.Regexp{
		regexp.MustCompile(`(?i)(<(?:\w+:)?` + secretName + `>)[^<]+(</)`),
		regexp.MustCompile(`(\w:)\S+(@(?:tcp|unix)\()`),
	}
	// spoken matches "the password is …". Only the value can tell it from "the password is wrong".
	spoken   = regexp.MustCompile(`(?i)\b(` + secretName + `(?: (?:is|was|to|of))?:? +)(` + secretValue + `)`)
	longWord = regexp.MustCompile(`[A-Za-z0-9+/_-]{24,}={0,2}`)
)

// Scrub returns free text with "…" in place of all that may be a secret, and
// without invisible characters, which could hide one. It errs towards taking too much.
func Scrub(s string) string {
	s = dropInvisible(strings.ToValidUTF8(s, "\uFFFD"))
	s = userInURL.ReplaceAllString(s, "://…@")
	for _, pattern := range enclosed {
		s = pattern.ReplaceAllString(s, "${1}…${2}")
	}
	for _, pattern := range introduced {
		s = pattern.ReplaceAllString(s, "${1}…")
	}
	s = spoken.ReplaceAllStringFunc(s, scrubSpoken)
	s = Redact(s)
	return longWord.ReplaceAllStringFunc(s, scrubRandom)
}

func scrubSpoken(phrase string) string {
	parts := spoken.FindStringSubmatch(phrase)
	if parts == nil {
		return phrase
	}
	value := strings.TrimRight(parts[2], ".,;:)")
	isQuoted := strings.IndexAny(value, "\"'`") == 0
	isNoWord := len(value) >= 6 && strings.ContainsAny(value, "0123456789!@#%^&*+")
	if isQuoted || isNoWord {
		return parts[1] + "…"
	}
	return phrase
}

// scrubRandom takes out a word that switches between small letters, capitals and digits
// as often as random text does. Names and paths switch seldom, and a hash has one case.
func scrubRandom(word string) string {
	hasBothCases := strings.ToLower(word) != word && strings.ToUpper(word) != word
	switches := 0
	for i := 1; i < len(word); i++ {
		before, now := rune(word[i-1]), rune(word[i])
		startsCapitals := unicode.IsLower(before) && unicode.IsUpper(now)
		startsOrEndsDigits := unicode.IsDigit(before) && unicode.IsLetter(now) || unicode.IsLetter(before) && unicode.IsDigit(now)
		if startsCapitals || startsOrEndsDigits {
			switches++
		}
	}
	if hasBothCases && 4*switches >= len(word) {
		return "…"
	}
	return word
}
