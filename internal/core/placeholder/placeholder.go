// Package placeholder fills in the placeholders of a skill's body, in one pass.
package placeholder

import "strings"

// maxGrowth bounds what a body that repeats a placeholder can grow by.
const maxGrowth = 4 << 20

// Values is what placeholders stand for. One without a value stays as written.
type Values struct {
	SkillDir, PluginDir, ProjectDir string
	Vars                            map[string]string
	Args                            *Args // nil leaves argument placeholders alone
}

// Expand returns template with its placeholders filled in. What it puts in is
// never looked at again.
func (v Values) Expand(template string) string {
	var b strings.Builder
	done := 0
	// Looking for one byte at a time is far quicker than looking for either.
	dollar, base := index(template, 0, "$"), index(template, 0, "{baseDir}")
	for i := min(dollar, base); i < len(template) && b.Len() < done+maxGrowth; i = min(dollar, base) {
		start, end, value, ok := i, i+len("{baseDir}"), v.SkillDir, v.SkillDir != ""
		if i == dollar {
			value, end, ok = v.dollar(template, i)
			if ok && i > done && template[i-1] == '\\' && (i < 2 || template[i-2] != '\\') {
				start, value = i-1, template[i:end]
			}
		} else if i > done && template[i-1] == '{' && strings.HasPrefix(template[end:], "}") {
			start, end = start-1, end+1
		}
		if ok {
			b.WriteString(template[done:start])
			b.WriteString(value)
			done = end
		}
		if dollar < end {
			dollar = index(template, end, "$")
		}
		if base < end {
			base = index(template, end, "{baseDir}")
		}
	}
	if done == 0 {
		return template
	}
	return b.String() + template[done:]
}

func index(s string, from int, sub string) int {
	if i := strings.Index(s[from:], sub); i >= 0 {
		return from + i
	}
	return len(s)
}

// dollar returns the value of the placeholder at s[i], which is a $, and where it ends.
func (v Values) dollar(s string, i int) (value string, end int, ok bool) {
	if v.Args != nil {
		if value, end, ok = v.Args.at(s, i); ok {
			return value, end, true
		}
	}
	rest, braced := strings.CutPrefix(s[i+1:], "{")
	name := word(rest)
	if braced {
		name, _, ok = strings.Cut(rest[:min(len(rest), 128)], "}")
		if value, known := v.Vars[name]; ok && known {
			return value, i + len("${}") + len(name), true
		} else if !ok || name != word(rest) {
			return "", i + len("${"), false
		}
		end = len("{}")
	}
	switch name {
	case "CLAUDE_SKILL_DIR", "HERMES_SKILL_DIR":
		value = v.SkillDir
	case "CLAUDE_PLUGIN_ROOT":
		value = v.PluginDir
	case "CLAUDE_PROJECT_DIR":
		value = v.ProjectDir
	case "PLUGIN_ROOT":
		if braced { // bare, it is likely a script's own variable
			value = v.PluginDir
		}
	}
	return value, end + i + 1 + len(name), value != ""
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
