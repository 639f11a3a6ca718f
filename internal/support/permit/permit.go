// Package permit matches one use of a tool against rules in Claude Code's form.
//
// Grants and denials are read differently. A grant covers only what it surely
// means, and a denial covers every spelling that is known to mean the same. What
// falls between is left to the user. Every pattern becomes a regular expression,
// which matches in time linear in the input.
package permit

import (
	"regexp"
	"slices"
	"strings"

	"github.com/skills/skills"
)

// maxInput is the most bytes of input that are examined.
const maxInput = 64 << 10

// A Verdict is what the rules say of a use.
type Verdict int

// The verdicts.
const (
	Ask Verdict = iota
	Allow
	Deny
)

// A Policy is the rules in force, and the folders that their paths start from.
type Policy struct {
	Allowed, Disallowed []skills.ToolRule
	Project, Home       string // "" if unknown
}

// patterns is what one list of rules says about one tool.
type patterns struct {
	wholeTool bool
	list      []string
}

func (p patterns) isEmpty() bool { return !p.wholeTool && len(p.list) == 0 }

// Decide returns the verdict on one use of a tool.
func (p Policy) Decide(tool, input string) Verdict {
	tool = strings.ToLower(tool)
	grants := patternsFor(tool, p.Allowed, grantNames)
	denials := patternsFor(tool, p.Disallowed, denialNames)
	if denials.wholeTool {
		return Deny
	}
	if grants.isEmpty() && denials.isEmpty() {
		return Ask
	}
	if len(input) > maxInput {
		if denials.isEmpty() {
			return Ask
		}
		return Deny // or padding would get a use past its denial
	}

	switch {
	case tool == "bash":
		return decideScript(input, grants, denials.list)
	case tool == "webfetch":
		return decideURL(input, grants, denials.list)
	case fileTools[tool] != "":
		return p.decidePath(input, grants, denials.list)
	}
	return decideText(input, grants, denials.list)
}

// fileTools maps each tool that takes a path to the tool whose path rules also cover it.
var fileTools = map[string]string{
	"read": "read", "grep": "read", "glob": "read", "ls": "read",
	"edit": "edit", "write": "edit", "multiedit": "edit", "notebookedit": "edit",
}

func patternsFor(tool string, rules []skills.ToolRule, names func(name, tool string) bool) patterns {
	var found patterns
	for _, rule := range rules {
		name := strings.ToLower(rule.Tool)
		isWhole := rule.Pattern == "" || rule.Pattern == "*"
		isFamily := name != "" && name == fileTools[tool]
		switch {
		case isWhole:
			found.wholeTool = found.wholeTool || names(name, tool)
		case isFamily || names(name, tool):
			found.list = append(found.list, rule.Pattern)
		}
	}
	return found
}

// denialNames reports whether a rule's name covers a tool. An MCP server's name covers all of its tools.
func denialNames(name, tool string) bool {
	server, isMCP := strings.CutPrefix(name, "mcp__")
	isServer := isMCP && !strings.Contains(server, "__")
	if isServer && strings.HasPrefix(tool, name+"__") {
		return true
	}
	if !strings.Contains(name, "*") {
		return name == tool
	}
	return matches(wildcards(name), tool)
}

var withinOneServer = regexp.MustCompile(`^mcp__[^*]+__`)

// grantNames is denialNames, except that a wildcard must stay within one MCP server.
func grantNames(name, tool string) bool {
	if strings.Contains(name, "*") && !withinOneServer.MatchString(name) {
		return false
	}
	return denialNames(name, tool)
}

// decideText serves a tool whose input we know nothing about. It may be another
// shell, so a wildcard grants nothing that could start a second command.
func decideText(input string, grants patterns, denials []string) Verdict {
	covers := func(pattern string) bool {
		head, isOpen := cutOpenEnd(pattern)
		if isOpen {
			return matches(wildcards(head)+"(?: .*)?", input)
		}
		return matches(wildcards(pattern), input)
	}
	switch {
	case slices.ContainsFunc(denials, covers):
		return Deny
	case grants.wholeTool || slices.Contains(grants.list, input):
		return Allow
	case strings.ContainsAny(input, ";&|<>()`$\r\n"):
		return Ask
	case slices.ContainsFunc(grants.list, covers):
		return Allow
	}
	return Ask
}

// unreadable is the verdict on an input that no pattern can be held against.
func unreadable(grants patterns, denials []string) Verdict {
	if grants.wholeTool && len(denials) == 0 {
		return Allow
	}
	return Ask
}

// cutOpenEnd removes a final " *" or ":*", which both stand for any further words or none.
func cutOpenEnd(pattern string) (head string, isOpen bool) {
	if head, isOpen = strings.CutSuffix(pattern, ":*"); isOpen {
		return head, true
	}
	return strings.CutSuffix(pattern, " *")
}

// wildcards returns the expression for a pattern in which * is any text.
func wildcards(pattern string) string {
	return strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
}

// matchesNothing stands in for an expression that does not compile.
var matchesNothing = regexp.MustCompile(`[^\s\S]`)

// compile returns an expression that must match the whole of a text.
func compile(expr string) *regexp.Regexp {
	compiled, err := regexp.Compile(`(?s)^(?:` + strings.ToValidUTF8(expr, "\uFFFD") + `)$`)
	if err != nil {
		return matchesNothing
	}
	return compiled
}

func matches(expr, s string) bool { return compile(expr).MatchString(s) }
