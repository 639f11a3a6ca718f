package scan

import (
	"regexp"
	"slices"
	"strings"
)

// Parts of a command line, as regular expressions.
const (
	// A space within a command, or a line end that is escaped.
	gap = `(?:[ \t\r]|[\\` + "`" + `^]\r?\n|\\\r)`
	// After | or && a command goes on past line ends and comments.
	longGap  = `(?:\s|[\\` + "`" + `^]\r?\n|\\\r|#[^\r\n|;&]*[\r\n])*`
	word     = `[^\s|;&]`
	folder   = `["'\\]?(?:[\w.~$/-]*/)?`
	wrappers = `(?:(?:` + folder + `(?:sudo|doas|env|exec|command|nohup|time|busybox)(?:` + gap + `+(?:-[ug]` + gap + `+\w+|-[\w-]+))*|\w+=(?:"[^"|;&\n]*"|` + word + `*))` + gap + `+)*`
	shell    = `(?:ba|z|da|k|a|fi)?sh`
	// These run their input only if they are given no program of their own.
	interpreter = `(?:python[\d.]*|node|ruby|perl|php)(?:` + gap + `+-\s|(?:` + gap + `+-)?[ \t]*(?:$|[\r\n;)"'` + "`" + `]))`
	fetch       = `[\s\\]*` + folder + `(?:curl|wget)\b`
)

var (
	// What follows a pipe, and runs whatever comes down it.
	runsInput = after(`&?` + longGap + `(?:[({]` + longGap + `)?` + wrappers + folder + `(?:` + shell + `\b|` + interpreter + `|(?i:iex|Invoke-Expression|pwsh|powershell)\b)`)
	// What follows ; or &&, and runs a file.
	runsFile = after(longGap + wrappers + `(?:` + shell + gap + `+` + word + `+\.sh|chmod` + gap + `+\+x` + gap + `+` + word + `+` + gap + `*&&` + longGap + `\./)`)

	shellArgument      = after(`(?:` + gap + `+-[\w-]*){0,4}` + gap + `+(?:-\w*c` + gap + `+["']?(?:\$\(|` + "`" + `)|(?:<` + gap + `+)?<\(|<<<` + gap + `*"?\$\()` + fetch)
	evalArgument       = after(gap + `+["']?(?:\$\(|` + "`" + `)` + fetch)
	sourceArgument     = after(gap + `+<\(` + fetch)
	expressionArgument = after(`[\s(]*\(\s*(?i:irm|iwr|New-Object|Invoke-WebRequest|Invoke-RestMethod|curl|wget)`)
)

// A program either fetches or decodes something, which the rest of its command
// may run, or runs its argument, which may be a download.
type program struct {
	name     string
	argument *regexp.Regexp // nil for one that fetches
}

var programs = []program{
	{"curl", nil}, {"wget", nil}, {"base64", nil},
	{"irm", nil}, {"iwr", nil}, {"Invoke-WebRequest", nil}, {"Invoke-RestMethod", nil},
	{"sh", shellArgument}, {"bash", shellArgument}, {"zsh", shellArgument}, {"dash", shellArgument}, {"ksh", shellArgument},
	{"eval", evalArgument}, {"source", sourceArgument}, {". <", after(`\(` + fetch)},
	{"iex", expressionArgument}, {"Invoke-Expression", expressionArgument},
}

var programNames = func() *prefixSet {
	var names []string
	for _, p := range programs {
		names = append(names, p.name)
	}
	return newPrefixSet(names)
}()

// findDownloads follows each command only as far as the next use of a program of
// its sort, which takes over from there. So a line of any length is read once.
func findDownloads(s string) []match {
	var matches []match
	report := func(at int) {
		if len(matches) < maxFindings {
			matches = append(matches, match{at, "this command runs code that it has just downloaded or decoded"})
		}
	}
	fetcher := -1 // where the last program that fetches was named
	for at, i := range programNames.all(s) {
		p := programs[i]
		rest := s[at+len(p.name):]
		switch {
		case len(matches) == maxFindings:
			return matches
		case !startsWord(s, at) || !endsName(rest):
		case p.argument == nil:
			if fetcher >= 0 && runsOutput(s, fetcher, at) {
				report(fetcher)
			}
			fetcher = at
		case mayTakeDownload(rest) && p.argument.MatchString(rest):
			report(at)
		}
	}
	if fetcher >= 0 && runsOutput(s, fetcher, len(s)) {
		report(fetcher)
	}
	return matches
}

// endsName reports whether a program's name can end where rest starts.
func endsName(rest string) bool {
	if hasPrefixFold(rest, ".exe") {
		return true
	}
	return rest != "" && strings.IndexByte(" \t\r\\\"'|($<", rest[0]) >= 0
}

// mayTakeDownload rules out prose, where a word follows, without a regular expression.
func mayTakeDownload(rest string) bool {
	rest = strings.TrimLeft(rest, " ")
	return rest != "" && !isLetter(rest[0])
}

// runsOutput reports whether the command that starts at s[from] hands its output
// to something that runs it, by a pipe or separator that comes before s[to].
func runsOutput(s string, from, to int) bool {
	var quote byte    // the open quotation mark, within which a line end does not end the command
	piped := false    // a pipe has been passed
	flowing := true   // the next pipe would carry the download
	dangling := false // nothing but space has come since | or &&
	for i := from; i < to; i++ {
		c := s[i]
		doubled := i+1 < len(s) && s[i+1] == c
		switch {
		case c == '\n' && quote == 0 && !dangling && !isEscaped(s[:i]):
			return false
		case c == '|' && doubled:
			i++
		case c == '|' && dangling: // the next row of a table
			return false
		case c == '|':
			if flowing && runsInput.MatchString(s[i+1:]) {
				return true
			}
			piped = true
			dangling = true
			continue
		case c == ';', c == '&' && doubled:
			if c == '&' {
				i++
			}
			if runsFile.MatchString(s[i+1:]) {
				return true
			}
			flowing = flowing && (!piped || quote != 0)
			dangling = c == '&'
			continue
		case c == '`' && piped && !isEscapedLineEnd(s[i:]): // the end of Markdown's code
			flowing = false
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && opensQuote(s, i):
			quote = c
		}
		dangling = dangling && c <= ' '
	}
	return false
}

// isEscaped reports whether the line end after line is escaped, for sh, PowerShell or cmd.
func isEscaped(line string) bool {
	line = strings.TrimSuffix(line, "\r")
	return slices.ContainsFunc([]string{`\`, " `", " ^"}, func(escape string) bool { return strings.HasSuffix(line, escape) })
}

func isEscapedLineEnd(s string) bool {
	return strings.HasPrefix(s, "`\n") || strings.HasPrefix(s, "`\r\n")
}

// opensQuote reports whether s[i] is a quote at the start of a word or a value, and so no apostrophe.
func opensQuote(s string, i int) bool {
	isQuote := s[i] == '"' || s[i] == '\''
	return isQuote && (s[i-1] == ' ' || s[i-1] == '=')
}
