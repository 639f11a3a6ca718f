package permit

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A rule and a command are compared as words joined by NUL, which no word can hold.
// So a quoted space is never taken for the end of a word.
const (
	gap      = "\x00"
	wildcard = "\x02" // a rule's *, once its words are unquoted

	anyWords = "(?:" + gap + ".*)?"
	anyPath  = "(?:[^" + gap + "]*/)?"
)

// ruleWords splits a rule at spaces outside quotes. A backslash makes the next character literal.
func ruleWords(pattern string) []string {
	var words []string
	var word strings.Builder
	var quote rune
	escaped := false
	for _, r := range pattern + " " {
		switch {
		case escaped:
			word.WriteRune(r)
			escaped = false
		case r == '\\':
			escaped = true
		case r == '*':
			word.WriteString(wildcard)
		case quote != 0 && r == quote:
			quote = 0
		case quote != 0:
			word.WriteRune(r)
		case r == '"' || r == '\'':
			quote = r
		case r != ' ' && r != '\t':
			word.WriteRune(r)
		case word.Len() > 0:
			words = append(words, word.String())
			word.Reset()
		}
	}
	if word.Len() > 0 { // a quote was left open
		words = append(words, strings.TrimSuffix(word.String(), " "))
	}
	return words
}

func wordsExpr(words []string, isOpen bool) string {
	expr := strings.ReplaceAll(regexp.QuoteMeta(strings.Join(words, gap)), wildcard, ".*")
	if isOpen {
		return expr + anyWords
	}
	return expr
}

func mapWords(words []string, change func(string) string) []string {
	changed := make([]string, len(words))
	for i, word := range words {
		changed[i] = change(word)
	}
	return changed
}

// cleanPath cleans a word that may be a path. It keeps a leading "./", without
// which "./*" would cover any word.
func cleanPath(word string) string {
	cleaned := cleanLoosely(word)
	leavesFolder := cleaned == ".." || strings.HasPrefix(cleaned, "../")
	if strings.HasPrefix(word, "./") && !leavesFolder {
		return "./" + cleaned
	}
	return cleaned
}

func cleanLoosely(word string) string {
	if !strings.Contains(word, "/") {
		return word
	}
	cleaned := path.Clean(word)
	if strings.HasSuffix(word, "/") && cleaned != "/" {
		return cleaned + "/"
	}
	return cleaned
}

// A shellGrant must cover a command both as written and with its paths cleaned.
// The first alone would pass scripts/../../x. The second alone would pass
// "-cCODE#/../scripts/x", which is no path at all.
type shellGrant struct {
	written, cleaned *regexp.Regexp
	takesAnyTail     bool
}

func newShellGrant(pattern string) shellGrant {
	head, isOpen := cutOpenEnd(pattern)
	words := ruleWords(head)
	return shellGrant{
		written:      compile(wordsExpr(words, isOpen)),
		cleaned:      compile(wordsExpr(mapWords(words, cleanPath), isOpen)),
		takesAnyTail: isOpen || strings.HasSuffix(strings.Join(words, gap), wildcard),
	}
}

// covers lets a glob stand only where the rule would take any words.
func (g shellGrant) covers(c command) bool {
	if c.hasGlob() && !g.takesAnyTail {
		return false
	}
	words := c.words[:c.fixed]
	if !g.written.MatchString(strings.Join(words, gap)) {
		return false
	}
	return g.cleaned.MatchString(strings.Join(mapWords(words, cleanPath), gap))
}

// A shellDenial ignores letter case, and the folder that a program is named with.
type shellDenial struct {
	atStart   *regexp.Regexp
	anywhere  *regexp.Regexp // from any word on, as after sudo
	scattered *regexp.Regexp // with other words between, as in git -C dir push
	program   *regexp.Regexp

	spansCommands bool
}

func newShellDenial(pattern string) shellDenial {
	head, isOpen := cutOpenEnd(pattern)
	words := mapWords(ruleWords(head), cleanLoosely)
	if len(words) == 0 {
		words = []string{wildcard}
	}
	const anyStart = "(?i)(?:.*" + gap + ")?" + anyPath
	expr := wordsExpr(words, isOpen)
	scattered := strings.ReplaceAll(wordsExpr(words, false), gap, anyWords+gap)
	if isOpen {
		scattered += anyWords
	}
	return shellDenial{
		atStart:       compile("(?i)" + anyPath + expr),
		anywhere:      compile(anyStart + expr),
		scattered:     compile("(?i)" + anyPath + scattered),
		program:       compile("(?i)" + anyPath + wordsExpr(words[:1], false)),
		spansCommands: slices.ContainsFunc(words, func(word string) bool { return operators[word] }),
	}
}

var operators = wordSet("| || && ; > >> <")

// loosely returns the command as a denial sees it.
func (c command) loosely() string { return strings.Join(mapWords(c.words, cleanLoosely), gap) }

// covers is given line, which is c.loosely(). Cleaning can spoil a word that is no path, so c counts as written too.
func (d shellDenial) covers(c command, line string) bool {
	expr := d.atStart
	if c.runsOthers() {
		expr = d.anywhere
	}
	return expr.MatchString(line) || expr.MatchString(strings.Join(c.words, gap))
}

// mayCover reports whether c is close enough to the denial that the user should look.
func (d shellDenial) mayCover(c command) bool {
	if c.hasGlob() && (c.runsOthers() || d.program.MatchString(c.words[0])) {
		return true
	}
	return d.scattered.MatchString(c.loosely())
}
