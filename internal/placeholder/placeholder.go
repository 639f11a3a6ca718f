// Package placeholder fills in the placeholders of a skill's body, in one pass.
package placeholder

import "strings"

// Values is what placeholders stand for. One without a value stays as written.
type Values struct {
	SkillDir, PluginDir, ProjectDir string
}

// Expand returns template with its placeholders filled in. What it puts in is
// never looked at again.
func (v Values) Expand(template string) string {
	var b strings.Builder
	done := 0
	for i := 0; ; {
		n := strings.IndexAny(template[i:], "${")
		if n < 0 {
			break
		}
		i += n
		value, width := v.at(template, i)
		if value != "" {
			b.WriteString(template[done:i])
			b.WriteString(value)
			done = i + width
		}
		i += width
	}
	if done == 0 {
		return template
	}
	return b.String() + template[done:]
}

// at returns the value of the placeholder at s[i:], or "", and how far to skip.
func (v Values) at(s string, i int) (value string, width int) {
	s = s[i:]
	for _, name := range [...]string{"{baseDir}", "{{baseDir}}"} {
		if strings.HasPrefix(s, name) {
			return v.SkillDir, len(name)
		}
	}
	if s[0] != '$' {
		return "", 1
	}
	rest, braced := strings.CutPrefix(s[1:], "{")
	name := word(rest)
	width = len(s) - len(rest) + len(name)
	if braced {
		if !strings.HasPrefix(rest[len(name):], "}") {
			return "", width
		}
		width++
	}
	// Without braces, a name is the script's own unless a harness has claimed it.
	if !braced && name == "PLUGIN_ROOT" {
		return "", width
	}
	switch name {
	case "CLAUDE_SKILL_DIR", "HERMES_SKILL_DIR":
		return v.SkillDir, width
	case "CLAUDE_PLUGIN_ROOT", "PLUGIN_ROOT":
		return v.PluginDir, width
	case "CLAUDE_PROJECT_DIR":
		return v.ProjectDir, width
	}
	return "", width
}

// word returns the name that s starts with.
func word(s string) string {
	for i := range len(s) {
		if c := s[i]; c != '_' && (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z') {
			return s[:i]
		}
	}
	return s
}
