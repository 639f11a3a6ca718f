package permit

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// A script is what a shell would make of an input.
type script struct {
	// commands has every simple command, however deep it is nested.
	commands []command
	// isPlain means that it is only lists and pipes of commands, with no word
	// that is computed. Nothing else is ever allowed.
	isPlain bool
}

// A command is a program and its arguments, without their quotes.
type command struct {
	words []string
	// fixed counts the words before the first that may become others, as a glob does.
	fixed int
}

// hasGlob reports whether some word may become others.
func (c command) hasGlob() bool { return c.fixed < len(c.words) }

// computed stands in a word for a part that is known only when it runs.
const computed = "\x01"

// disputed finds text that the parser and bash may read differently: a control
// character, a line that is continued in mid-word, or a backslash at the very end.
var disputed = regexp.MustCompile(`[\x00-\x08\x0b-\x1f\x7f\x{feff}]|(?:^|[^ \t]|\\[ \t])\\\n|\\$`)

func parseScript(input string) script {
	s := script{isPlain: utf8.ValidString(input) && !disputed.MatchString(input)}
	parser := syntax.NewParser(syntax.KeepComments(true))
	// One statement at a time, since bash runs those that come before a syntax error.
	for statement, err := range parser.StmtsSeq(strings.NewReader(input)) {
		if err != nil {
			s.isPlain = false
			continue
		}
		syntax.Walk(statement, s.visit)
	}
	if continuedComment.MatchString(input) {
		s.isPlain = false
	}
	return s
}

// continuedComment finds a backslash that may end a comment. Bash does not continue such a line.
var continuedComment = regexp.MustCompile(`#.*\\\n`)

func (s *script) visit(node syntax.Node) bool {
	if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		s.add(call)
	}
	if !isPlainNode(node) {
		s.isPlain = false
	}
	return true
}

// isPlainNode lists what is understood, so that any other syntax is not.
func isPlainNode(node syntax.Node) bool {
	switch node := node.(type) {
	case nil, *syntax.CallExpr, *syntax.Word, *syntax.Lit, *syntax.Comment:
		return true
	case *syntax.Stmt:
		return !node.Negated && !node.Coprocess
	case *syntax.BinaryCmd:
		return node.Op != syntax.PipeAll
	case *syntax.SglQuoted:
		return !node.Dollar
	case *syntax.DblQuoted:
		return !node.Dollar
	}
	return false
}

var (
	braces        = regexp.MustCompile(`(?s)\{.*(?:,|\.\.).*\}`)
	escape        = regexp.MustCompile(`(?s)\\(.)`)
	escapeInQuote = regexp.MustCompile("\\\\([$`\"\\\\])")
)

func (s *script) add(call *syntax.CallExpr) {
	c := command{fixed: len(call.Args)}
	for i, word := range call.Args {
		value, unquoted := readWord(word)
		if braces.MatchString(unquoted) || strings.Contains(unquoted, "$") {
			s.isPlain = false
		}
		isGlob := strings.ContainsAny(unquoted, "*?[") && value != "["
		// A rule's ~ means the home folder, which a quoted one does not.
		isHome := unquoted == "~" || strings.HasPrefix(unquoted, "~/")
		isQuotedTilde := strings.HasPrefix(value, "~") && !isHome
		if isGlob || isQuotedTilde {
			c.fixed = min(c.fixed, i)
		}
		c.words = append(c.words, value)
	}
	s.commands = append(s.commands, c)
}

// readWord returns a word's value, and the part of it that the shell may expand,
// with an underscore for whatever is quoted.
func readWord(word *syntax.Word) (value, unquoted string) {
	var all, bare strings.Builder
	for _, part := range word.Parts {
		if literal, ok := part.(*syntax.Lit); ok {
			all.WriteString(escape.ReplaceAllString(literal.Value, "$1"))
			bare.WriteString(escape.ReplaceAllString(literal.Value, "_"))
			continue
		}
		all.WriteString(readQuoted(part))
		bare.WriteString("_")
	}
	return all.String(), bare.String()
}

func readQuoted(part syntax.WordPart) string {
	switch part := part.(type) {
	case *syntax.Lit: // within double quotes
		return escapeInQuote.ReplaceAllString(part.Value, "$1")
	case *syntax.SglQuoted:
		if !part.Dollar {
			return part.Value
		}
		// Go's escapes are close enough to those of $'…', which only a denial looks at.
		if value, err := strconv.Unquote(`"` + part.Value + `"`); err == nil {
			return value
		}
	case *syntax.DblQuoted:
		var value strings.Builder
		for _, inner := range part.Parts {
			value.WriteString(readQuoted(inner))
		}
		return value.String()
	}
	return computed
}
