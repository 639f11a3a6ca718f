package header

import (
	"regexp"
	"strings"

	"github.com/skills/skills/internal/core/diag"
)

// A ToolRule is one item of allowed-tools or disallowed-tools.
type ToolRule struct{ Tool, Pattern string }

// Tools returns the rules under key, however they are separated. Where one is
// malformed, a rule that approves must not come out wider than meant, so it is
// dropped; nor one that denies narrower, so it is widened.
func (h *Header) Tools(key string) []ToolRule {
	approves := key == "allowed-tools"
	var rules []ToolRule
	for _, item := range h.List(key, ", \t") {
		tool, pattern, opened := strings.Cut(item, "(")
		if tool == "" && len(rules) > 0 { // "Bash (git *)" is one rule, and must not approve all of Bash
			tool = rules[len(rules)-1].Tool
			rules = rules[:len(rules)-1]
		}
		pattern, closed := strings.CutSuffix(pattern, ")")
		isMalformed := opened && (!closed || pattern == "" || runsIntoRule(pattern))
		if isMalformed {
			h.note(diag.BadList.At(h.Line(key), key))
		}
		switch {
		case isMalformed && !approves:
			rules = append(rules, widestDenial(tool, pattern)...)
		case !isMalformed && tool != "":
			rules = append(rules, ToolRule{tool, pattern})
		}
	}
	return rules
}

// laterTool matches a word that may be a tool's name, and the bracket that may follow it.
var laterTool = regexp.MustCompile(`[,\s]([A-Z]\w*|mcp__[\w*-]+|(?:bash|read|write|edit|webfetch)\b)(\(?)`)

// runsIntoRule reports whether a pattern was left open, and so ends with the bracket of a later rule.
func runsIntoRule(pattern string) bool {
	if strings.Count(pattern, "(") <= strings.Count(pattern, ")") {
		return false
	}
	for _, found := range laterTool.FindAllStringSubmatch(pattern, -1) {
		if found[2] != "" {
			return true
		}
	}
	return false
}

// widestDenial returns rules that deny all that a malformed one may have meant to.
// A bracket that is left open swallows the rules after it, so their tools are denied too.
func widestDenial(tool, pattern string) (rules []ToolRule) {
	tools := []string{tool}
	for _, found := range laterTool.FindAllStringSubmatch(pattern, -1) {
		tools = append(tools, found[1])
	}
	for _, tool := range tools {
		if tool != "" {
			rules = append(rules, ToolRule{Tool: tool})
		}
		coversOtherTools := strings.EqualFold(tool, "Edit") || strings.EqualFold(tool, "Read")
		if coversOtherTools { // but only with a path
			rules = append(rules, ToolRule{tool, "//**"})
		}
	}
	return rules
}
