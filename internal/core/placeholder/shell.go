package placeholder

import (
	"errors"
	"regexp"
	"strings"
)

// How a value must be quoted depends on the quotes that are open where it goes. So
// a command is read as a POSIX shell would, as far as quotes, comments and $(…).
// Some constructs have rules of their own, which differ between shells. From the
// first of those on, only a value that needs no quoting is put in.

var (
	errUnquotable = errors.New("a value cannot be quoted safely after a here-document, backticks, arithmetic, $'…', a nested ${…} or a case within $(…)")
	errNUL        = errors.New("a value has a NUL character, which no command can hold")
	errTooLong    = errors.New("its values make it longer than 4 MiB")

	shellVariable = regexp.MustCompile("^\\$(\\$|\\{[^{}'\"$`\\\\]*\\})")
	ownRules      = regexp.MustCompile("^(`|\\$\\(\\(|\\$[{\\[])")
	ownRulesBare  = regexp.MustCompile(`^(<<|\(\(|\$')`) // outside double quotes only
	needsNoQuotes = regexp.MustCompile(`^(\d*|/[\w./-]*)$`)
)

// A shell is what a shell knows at one point of a command.
type shell struct {
	open    []byte // quotes and parentheses, innermost last
	midWord bool
	unsure  bool // a construct with rules of its own has been read
}

// Command fills in the placeholders of a command, so that a POSIX shell takes each value as text.
func (v Values) Command(source string) (string, error) {
	var b strings.Builder
	var sh shell
	done := 0
	for i := 0; i < len(source); {
		escapes := v.escapesPlaceholder(source, i)
		if escapes { // the backslash goes, and what follows is left to the shell
			i++
		}
		m, ok := v.at(source, i, i == done)
		isShells := escapes || m.isNumber && isScriptsOwn(source, i)
		if !ok || m.isUnset || isShells {
			n := sh.read(source[i:])
			b.WriteString(source[i : i+n])
			i += n
			continue
		}
		words := []string{m.value}
		if m.isAll && !sh.inQuotes() {
			words = v.Args.words
		}
		quoted, err := sh.quote(words)
		if err != nil {
			return "", err
		}
		b.WriteString(quoted)
		if b.Len() > maxGrowth {
			return "", errTooLong
		}
		sh.midWord = sh.midWord || quoted != ""
		i = m.end
		done = i
	}
	return b.String(), nil
}

// escapesPlaceholder reports whether s[i] is a backslash that keeps a placeholder from being filled in.
func (v Values) escapesPlaceholder(s string, i int) bool {
	if !strings.HasPrefix(s[i:], `\$`) || !isEscaped(s, i+1) {
		return false
	}
	_, ok := v.at(s, i+1, false)
	return ok
}

func (sh *shell) innermost() byte {
	if len(sh.open) == 0 {
		return 0
	}
	return sh.open[len(sh.open)-1]
}

func (sh *shell) inQuotes() bool { return sh.innermost() == '"' || sh.innermost() == '\'' }

// read takes in what s starts with, and returns its length.
func (sh *shell) read(s string) int {
	c := s[0]
	if strings.HasPrefix(s, "\\\n") && sh.innermost() != '\'' { // the lines are one
		return 2
	}
	startsWord := !sh.midWord
	sh.midWord = strings.IndexByte(" \t\n;&|(<>", c) < 0
	switch inner := sh.innermost(); {
	case sh.inQuotes() && c == inner, inner == '(' && c == ')':
		sh.open = sh.open[:len(sh.open)-1]
		sh.unsure = sh.unsure || strings.HasPrefix(s, ")#") // a comment after a subshell, but not after $(…)
	case inner == '\'':
	case c == '\\':
		return min(2, len(s))
	case shellVariable.MatchString(s):
		return len(shellVariable.FindString(s))
	case ownRules.MatchString(s), strings.HasPrefix(s, "$\\\n"):
		sh.unsure = true
	case strings.HasPrefix(s, "$("):
		sh.open = append(sh.open, '(')
		sh.midWord = false
		return 2
	case inner == '"':
	case strings.HasPrefix(s, "<<<"):
		return 3
	case ownRulesBare.MatchString(s), inner == '(' && startsWord && word(s) == "case":
		sh.unsure = true
	case c == '#' && startsWord && !sh.unsure:
		return index(s, 0, "\n")
	case c == '"', c == '\'', c == '(':
		sh.open = append(sh.open, c)
	}
	return 1
}

// quote returns words as they must be written here. Within quotes there is only one.
func (sh *shell) quote(words []string) (string, error) {
	quoted := make([]string, len(words))
	for i, w := range words {
		escaped := strings.ReplaceAll(w, `'`, `'\''`)
		switch {
		case strings.ContainsRune(w, 0):
			return "", errNUL
		case sh.unsure && !needsNoQuotes.MatchString(w):
			return "", errUnquotable
		case sh.unsure, sh.innermost() == '\'':
			quoted[i] = escaped
		case sh.innermost() == '"':
			quoted[i] = `"'` + escaped + `'"`
		default:
			quoted[i] = `'` + escaped + `'`
		}
	}
	return strings.Join(quoted, " "), nil
}
