// Package placeholder fills in the placeholders of a skill's body, in one pass, and finds its directives.
package placeholder

import (
	"strings"

	"github.com/skills/skills/internal/core/outline"
)

const (
	// maxGrowth bounds what a body that repeats a placeholder can grow by.
	maxGrowth = 4 << 20
	baseDir   = "{baseDir}"
)

// Values is what placeholders stand for. One without a value stays as written.
type Values struct {
	SkillDir, PluginDir, ProjectDir string
	Vars                            map[string]string
	Args                            *Args // nil leaves argument placeholders alone
}

// A match is one placeholder of a text.
type match struct {
	end      int
	value    string
	isAll    bool // it is $ARGUMENTS
	isNumber bool // it is a bare $N, if what stands around it agrees
	isUnset  bool // it is past the last argument, and stays as written
}

// An Edit puts Text in place of a part of a template.
type Edit struct {
	Start, End int
	Text       string
}

// Filled is a template with its placeholders filled in.
type Filled struct {
	Text     string
	TookArgs bool // Text has all the arguments, as typed
	Stopped  bool // it grew too much, so the later placeholders are as written
}

// Expand returns the text of [Values.Fill].
func (v Values) Expand(template string) string { return v.Fill(template, nil).Text }

// Fill fills in the placeholders of template and makes the edits, which are in
// order. What it puts in is never looked at again.
func (v Values) Fill(template string, edits []Edit) Filled {
	f := filler{Values: v, template: template}
	for _, edit := range edits {
		f.fillTo(edit.Start)
		f.replace(edit.Start, edit.End, edit.Text)
	}
	f.fillTo(len(template))
	f.filled.Text = template
	if f.done > 0 {
		f.out.WriteString(template[f.done:])
		f.filled.Text = f.out.String()
	}
	return f.filled
}

type filler struct {
	Values
	template string
	inCode   func(offset int) bool // nil until it is needed

	out    strings.Builder
	done   int // the length of template that out stands for
	filled Filled
}

func (f *filler) replace(start, end int, text string) {
	f.out.WriteString(f.template[f.done:start])
	f.out.WriteString(text)
	f.done = end
}

func (f *filler) fillTo(limit int) {
	s := f.template[:limit]
	// Looking for one thing at a time is far quicker than looking for either.
	dollar := index(s, f.done, "$")
	base := index(s, f.done, baseDir)
	for i := min(dollar, base); i < limit && !f.filled.Stopped; i = min(dollar, base) {
		next := f.fillAt(s, i)
		if dollar < next {
			dollar = index(s, next, "$")
		}
		if base < next {
			base = index(s, next, baseDir)
		}
	}
}

// fillAt fills in the placeholder at s[i], if there is one, and returns where to read on.
func (f *filler) fillAt(s string, i int) (next int) {
	m, ok := f.at(s, i, i == f.done)
	switch {
	case !ok && strings.HasPrefix(s[i:], "${"): // as in JavaScript's ${baseDir}
		return i + len("${")
	case !ok:
		return i + 1
	case s[i] == '$' && i > f.done && isEscaped(s, i):
		f.replace(i-1, m.end, s[i:m.end])
		return m.end
	case m.isUnset, m.isNumber && !f.isArgument(i):
		return m.end
	case f.out.Len()-f.done > maxGrowth:
		f.filled.Stopped = true
		return m.end
	}
	inBraces := i > f.done && s[i-1] == '{' && strings.HasPrefix(s[m.end:], "}")
	if s[i] == '{' && inBraces {
		i--
		m.end++
	}
	f.replace(i, m.end, m.value)
	f.filled.TookArgs = f.filled.TookArgs || m.isAll
	return m.end
}

// isArgument reports whether the bare $N at an offset is not a price, a formula or code.
func (f *filler) isArgument(offset int) bool {
	if isAmount(f.template, offset) {
		return false
	}
	if f.inCode == nil {
		f.inCode = outline.Code(f.template)
	}
	return !f.inCode(offset)
}

// at reads the placeholder at s[i]. adjoins says that another has just ended, which is no word to be joined to.
func (v Values) at(s string, i int, adjoins bool) (match, bool) {
	if strings.HasPrefix(s[i:], baseDir) {
		return match{end: i + len(baseDir), value: v.SkillDir}, v.SkillDir != ""
	}
	if s[i] != '$' {
		return match{}, false
	}
	standsApart := adjoins || strings.HasPrefix(s[i:], "${") || !isJoined(s, i)
	if v.Args != nil && standsApart {
		if m, ok := v.Args.at(s, i); ok {
			return m, true
		}
	}
	return v.variable(s, i)
}

// variable reads the $NAME or ${NAME} at s[i].
func (v Values) variable(s string, i int) (match, bool) {
	rest, braced := strings.CutPrefix(s[i+1:], "{")
	name := word(rest)
	end := i + len("$") + len(name)
	if braced {
		const reach = 128 // so that many unclosed braces take linear time
		near := rest[:min(len(rest), reach)]
		var closed bool
		name, _, closed = strings.Cut(near, "}")
		if !closed {
			return match{}, false
		}
		end = i + len("${}") + len(name)
		if value, known := v.Vars[name]; known {
			return match{end: end, value: value}, true
		}
	}
	m := match{end: end}
	switch name {
	case "CLAUDE_SKILL_DIR", "HERMES_SKILL_DIR":
		m.value = v.SkillDir
	case "CLAUDE_PLUGIN_ROOT":
		m.value = v.PluginDir
	case "CLAUDE_PROJECT_DIR":
		m.value = v.ProjectDir
	case "PLUGIN_ROOT":
		if braced { // bare, it is likely a script's own variable
			m.value = v.PluginDir
		}
	}
	return m, m.value != ""
}

// index returns the offset of the first sub at or after from, or len(s).
func index(s string, from int, sub string) int {
	if i := strings.Index(s[from:], sub); i >= 0 {
		return from + i
	}
	return len(s)
}

// word returns the name that s starts with.
func word(s string) string {
	for i := range len(s) {
		c := s[i]
		isLetter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		isDigit := '0' <= c && c <= '9'
		if !isLetter && !isDigit && c != '_' {
			return s[:i]
		}
	}
	return s
}
