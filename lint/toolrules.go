package lint

import (
	"regexp"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/placeholder"
)

// Arguments are never filled into a tool rule, since whoever chose them would choose
// what the rule grants. A rule with such a placeholder matches only that very text,
// so it grants nothing, or denies nothing.

// singleQuoted finds text that a command means as it is, such as awk's '{print $1}'.
var singleQuoted = regexp.MustCompile(`'[^']*'`)

// toolRules reports the rules of a header's key that have a placeholder for an argument.
func (s *skill) toolRules(opened *skills.Skill, key string, rules []skills.ToolRule) {
	for _, rule := range rules {
		if hasArgument(singleQuoted.ReplaceAllString(rule.Pattern, ""), opened.Arguments) {
			s.report(opened.Document().Line(key), "unfilled-rule", "arguments are not filled into "+key+", so "+rule.String()+" matches only that very text")
		}
	}
}

// hasArgument reports whether text has $ARGUMENTS, a number such as $1, or one of the declared names.
func hasArgument(text string, names []string) bool {
	args := placeholder.NewArgs("", names, true, "")
	args.Earlier = true // gives each placeholder a value
	return placeholder.Values{Args: args}.Expand(text) != text
}
