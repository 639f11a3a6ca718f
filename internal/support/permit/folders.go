package permit

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skills/skills"
)

// A skill's rules come with folders in place of their placeholders, and a folder's
// name must not be taken for the syntax of a rule. "/skills/pdf" is no path within
// the project, and "/My Skills" is one word of a command.

// Grants returns the allowed tools of s, for a [Policy].
func Grants(s *skills.Skill, project string) []skills.ToolRule {
	rules := escapeFolders(s.AllowedTools, s.Dir, project)
	for i, rule := range rules {
		takesPath := fileTools[strings.ToLower(rule.Tool)] != ""
		isAbsolute := filepath.IsAbs(rule.Pattern) || strings.HasPrefix(rule.Pattern, "/")
		if takesPath && isAbsolute && !hasSlashRule(s, rule) {
			rules[i].Pattern = "//" + strings.TrimLeft(rule.Pattern, "/")
		}
	}
	return rules
}

// hasSlashRule reports whether the author wrote the rule's leading slash, and not a placeholder.
func hasSlashRule(s *skills.Skill, rule skills.ToolRule) bool {
	return strings.HasPrefix(rule.Pattern, "/") && slices.Contains(s.Document().AllowedTools(), rule)
}

// Denials returns the disallowed tools of s, for a [Policy].
func Denials(s *skills.Skill, project string) []skills.ToolRule {
	return escapeFolders(s.DisallowedTools, s.Dir, project)
}

// escapeFolders returns a copy of rules in which each folder in a command is literal text.
func escapeFolders(rules []skills.ToolRule, skillDir, project string) []skills.ToolRule {
	rules = slices.Clone(rules)
	var escaper *strings.Replacer // most skills have no rule that needs it
	for i, rule := range rules {
		if !strings.EqualFold(rule.Tool, "Bash") {
			continue
		}
		if escaper == nil {
			escaper = folderEscaper(skillDir, project)
		}
		rules[i].Pattern = escaper.Replace(rule.Pattern)
	}
	return rules
}

func folderEscaper(skillDir, project string) *strings.Replacer {
	// Longest first. A plugin's folder is one of the skill's parents.
	var folders []string
	for dir := skillDir; dir != "" && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		folders = append(folders, dir)
	}
	if project != "" {
		folders = append(folders, project)
	}
	slices.SortFunc(folders, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, dir := range folders {
		pairs = append(pairs, dir, ruleSyntax.ReplaceAllString(dir, `\$0`))
	}
	return strings.NewReplacer(pairs...)
}

var ruleSyntax = regexp.MustCompile(`[ \t'"*\\]`)
