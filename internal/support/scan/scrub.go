package scan

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// The rule for secrets must not cry wolf, since a finding stops an install. Scrub
// has the opposite duty: it cleans a note before it is kept, where a word too many
// costs little and a password too few is a leak. So beside the tokens that it knows
// by their form, it takes out three kinds of text: whatever is introduced as a secret,
// any odd word in a sentence that speaks of one, and any long word that looks random.

// A secret is either chosen by a person, or is a key, which a program makes.
const (
	chosenName = `[\w.-]*(?:pass(?:word|wd|phrase|wort)|(?:[_.-]|store|key)pass|pwd|secret|credentials?)(?:[_-][\w-]+)?` +
		`|mot de passe|contraseña|senha|пароль|密码|密碼|口令|パスワード|비밀번호`
	keyName = `[\w.-]*(?:token|(?:api|access|private|secret|account|signing|license|encryption|master|[_.-])[ _-]?key)(?:[_-][\w-]+)?` +
		`|密钥|令牌`
)

// secretName matches the name of a variable, field, flag or header that holds a secret.
const secretName = `(?:` + chosenName + `|` + keyName + `)`

// secretValue is a value in quotes or backticks (\x60) with whatever a shell would join to it,
// or a bare one up to the next space.
const secretValue = `(?:(?:"(?:[^"\\\n]|\\.)*"|\\?"[^"\n]*"|'[^'\n]*'|\x60[^\x60\n]*\x60)[^\s,;)}\]]*|\S+)`

// closesName is the quotes, brackets or emphasis after a name.
const closesName = `\\?["'\x60]?\]?\*{0,2}`

// assigns is what stands between a name and its value.
const assigns = closesName + `[ \t]*(?::=|=>|:\*\*|[:=：])[ \t]*`

// scrubByPlace takes out what its place shows to be a secret.
var scrubByPlace = remover(
	// Keys and headers.
	`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----).*?(?:-----END [A-Z ]*-----|$)`,
	`(AGE-SECRET-KEY-)\w+`,
	`(?i)(\b(?:authorization|cookie)\\?["']?\s*[:=]\s*)[^\n]+`,
	`(?i)(\bbearer\s+)[\w.~+/=-]*[\d._=][\w.~+/=-]{6,}`,
	`(\beyJ)[\w-]{8,}\.[\w-]{8,}\.[\w-]*`,

	// Addresses.
	`(://)(?:[^\s/]+|[^\s/:@]*:[^\s@\d][^\s@]*)(@)`,
	`(\w:)\S+(@(?:tcp|unix)\()`,
	`((?:sqlplus +|oracle:\w+:)\w+/)\S+(@)`,
	`([?&](?:key|sig|signature|code|auth|X-Amz-Signature)=)[^\s&]+`,
	`(hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)\S+`,

	// Commands and calls.
	`(\s-pass\w*\s+["']?pass:)\S+`,
	`((?:^|\s)(?:-u|--user)[ =]?["']?[^\s:]+:)\S+`,
	`(\bauth ?= ?\([^,()]+, *)`+secretValue,
	`(\b(?:echo|printf) +)[^|\n]+?( *\|[^|\n]*(?:--password-stdin|--with-token|sudo -S|passwd))`,
	`(?i)(\bidentified by\s+|\bsshpass\s+-p\s*)`+secretValue,
	afterFlag(`login`, `-p\s+`),
	afterFlag(`mysql\w*|mariadb`, `-p`),
	afterFlag(`redis-cli`, `-a\s+`),
	afterFlag(`zip|unzip`, `(?-i:-P)\s+`),
	afterFlag(`secret set`, `(?:-b|--body)[ =]`),
)

// afterFlag matches the value of a flag that holds a secret only in certain commands.
func afterFlag(command, flag string) string {
	return `(?i)(\b(?:` + command + `)\b[^\n]{0,80}?\s` + flag + `)` + secretValue
}

// scrubByName takes out the value that goes with a secret's name.
var scrubByName = remover(
	`(?i)(<(?:\w+:)?`+secretName+`>)[^<]+(</)`,
	// A YAML block, and then a whole line of YAML or INI, whose value needs no quotes for its spaces.
	`(?i)(`+secretName+`:[ \t]*)[|>][+-]?[ \t]*(?:(?:\r?\n)+[ \t]+[^\r\n]*)+`,
	`(?im)(^[ \t-]*`+secretName+`(?::| =)[ \t]+)[^\s"'][^\r\n]*`,
	// A name and a value as two fields, as two arguments, and with a type between them.
	`(?i)(`+secretName+closesName+`[\s,]+\\?["']?value`+assigns+`)`+secretValue,
	`(?i)(\(\s*["']`+secretName+`["'],\s*)`+secretValue,
	`(?i)(`+secretName+`\??: ?[\w.&<>\[\]]+ = )`+secretValue,
	// A plain assignment, and the next cell of a table.
	`(?i)(`+secretName+assigns+`)`+secretValue,
	`(?i)(\|[ *\x60]*`+secretName+closesName+` *\| *|`+secretName+`\t+)[^|\t\r\n]*[^|\s]`,
	// A flag, and a command that sets a variable.
	`(?i)((?:^|\s)--?`+secretName+`(?:[ \t]|\\\r?\n)+)`+secretValue,
	`(\b(?:ENV|setx|setenv) +(?i:`+secretName+`) +)`+secretValue,
)

// remover returns a function that puts "…" in place of each match of each pattern in turn.
// A pattern's first group is kept before that, and its second, if it has one, after it.
func remover(patterns ...string) func(string) string {
	var all []func() *regexp.Regexp
	for _, pattern := range patterns {
		all = append(all, atFirstUse(pattern))
	}
	return func(s string) string {
		for _, pattern := range all {
			s = pattern().ReplaceAllString(s, "${1}…${2}")
		}
		return s
	}
}

// atFirstUse puts off compiling a pattern. These are large, and most commands scrub nothing.
func atFirstUse(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	colourCode     = atFirstUse(`\x1b\[[0-9;]*[A-Za-z]`)
	speaksOfSecret = atFirstUse(`(?i)(?:` + secretName + `|\bkey)(?:[^a-z]|$)`)
	speaksOfChosen = atFirstUse(`(?i)(?:` + chosenName + `)(?:[^a-z]|$)`)
	// spoken matches "the password is …". Only the value can tell it from "the password is wrong".
	spoken     = atFirstUse(`(?i)(` + secretName + `(?:(?: (?:is|was|to|of))?:? +|是|为))(` + secretValue + `)`)
	sentence   = atFirstUse(`(?:[^.\n]|\.\S)+`)
	mediumWord = atFirstUse(`[\w!@#%^&*+$?-]{8,}`)
	longWord   = atFirstUse(`[A-Za-z0-9+/_-]{24,}={0,2}`)
	// nameInCode matches the likes of getUserByIdV2, OAuth2Client and a short commit ID.
	nameInCode = atFirstUse(`^(?:[A-Z]?[a-z]+(?:[A-Z][a-z]+)+(?:V\d+)?|[A-Z]*[a-z]*\d+(?:(?:[A-Z][a-z]{2,})+|[A-Z]{3,})|[\da-f]{8,10})$`)
)

// Scrub returns free text with "…" in place of all that may be a secret, and without
// colour codes and invisible characters, which could hide one. It errs towards taking too much.
func Scrub(s string) string {
	s = colourCode().ReplaceAllString(s, "")
	s = dropInvisible(strings.ToValidUTF8(s, "\uFFFD"))
	s = scrubByPlace(s)
	if speaksOfSecret().MatchString(s) { // most notes do not, and are spared the costliest patterns
		s = scrubByName(s)
		s = spoken().ReplaceAllStringFunc(s, scrubSpoken)
	}
	s = Redact(s)
	s = longWord().ReplaceAllStringFunc(s, scrubRandom)
	return sentence().ReplaceAllStringFunc(s, scrubSentence)
}

func scrubSpoken(phrase string) string {
	parts := spoken().FindStringSubmatch(phrase)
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

// scrubSentence takes the odd words out of a sentence that speaks of a secret.
//
// Notes on code speak of keys and tokens all the time, and are of no use without their names.
// A person may choose such a name for a password, but a key is hardly ever like one.
func scrubSentence(s string) string {
	if !speaksOfSecret().MatchString(s) {
		return s
	}
	onlyOfKeys := !speaksOfChosen().MatchString(s)
	return mediumWord().ReplaceAllStringFunc(s, func(word string) string {
		if onlyOfKeys && nameInCode().MatchString(word) {
			return word
		}
		return scrubOdd(word)
	})
}

// scrubOdd takes out a word that is made as people are told to make a password, or as a key is.
// It leaves the names of things, such as argon2id and prod-eu1.
func scrubOdd(word string) string {
	hasDigit := strings.ContainsAny(word, "0123456789")
	hasLetter := strings.ContainsFunc(word, unicode.IsLetter)
	hasSymbol := strings.ContainsAny(word, "!#%^&+")
	isLikePassword := hasDigit && (hasBothCases(word) || hasLetter && hasSymbol)
	isLikeKey := switches(word) >= 4
	if isLikePassword || isLikeKey {
		return "…"
	}
	return word
}

// scrubRandom takes out a word that switches as often as random text does.
// Names and paths switch seldom, and a hash has one case.
func scrubRandom(word string) string {
	if hasBothCases(word) && 4*switches(word) >= len(word) {
		return "…"
	}
	return word
}

func hasBothCases(word string) bool {
	return strings.ToLower(word) != word && strings.ToUpper(word) != word
}

// switches counts how often a word goes from small letters to capitals, or between letters and digits.
func switches(word string) (n int) {
	for i := 1; i < len(word); i++ {
		before, now := rune(word[i-1]), rune(word[i])
		startsCapitals := unicode.IsLower(before) && unicode.IsUpper(now)
		startsDigits := unicode.IsLetter(before) && unicode.IsDigit(now)
		endsDigits := unicode.IsDigit(before) && unicode.IsLetter(now)
		if startsCapitals || startsDigits || endsDigits {
			n++
		}
	}
	return n
}
