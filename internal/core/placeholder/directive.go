package placeholder

import (
	"regexp"
	"strings"

	"github.com/skills/skills/internal/core/outline"
)

// A Directive is a !`command`, a fence tagged !, or an @file, as its author wrote it.
type Directive struct {
	Start, End int
	Source     string // the command or path, with its placeholders
	IsFile     bool
}

var (
	fenceLine     = regexp.MustCompile("^([ \t>]*(?:[-*+] +|\\d+[.)] +)?)(`{3,}|~{3,})([^`]*)$")
	inlineCommand = regexp.MustCompile("^!`([^`]*[^`\\s][^`]*)`")
	atWord        = regexp.MustCompile(`^@((?:[\pL\pM\pN_./~${}-]|\[\d+\])+)`)

	surePath   = regexp.MustCompile(`^(\.{0,2}|~)/.|^\.\pL|\$|^\{baseDir\}`)
	nestedFile = regexp.MustCompile(`/.*\.[a-z][a-z0-9]{0,7}$`)
	plainFile  = regexp.MustCompile(`(?i)\.(mdx?|txt|rst|jsonc?|ya?ml|toml|ini|xml|csv|html|css|sql|sh|py|[jt]sx?|go|mod|rs|rb|java|php|[ch]|cpp|lock|pdf)$`)
	npmPackage = regexp.MustCompile(`^[\w-]+/[\w.-]+\.(js|io)$`)
	codeFolder = regexp.MustCompile(`^(src|lib|app|bin|scripts|tests?|config|docs|assets|examples|templates)/`)
)

// A finder reads a body line by line. It follows fences itself, since it needs
// their tags, and since authors put them within tags where CommonMark sees none.
type finder struct {
	inCode func(offset int) bool
	found  []Directive

	fence     *fence // the open one
	inComment bool
}

type fence struct {
	mark      string
	margin    string // what came before the mark
	start     int
	isCommand bool
	lines     []string
}

// Directives returns those of body, in order. Examples in code, and comments, have none.
func Directives(body string) []Directive {
	f := finder{inCode: outline.Code(body)}
	offset := 0
	for line := range strings.Lines(body) {
		f.read(strings.TrimRight(line, "\r\n"), offset)
		offset += len(line)
	}
	return f.found
}

func (f *finder) read(line string, offset int) {
	var margin, mark, tag string
	m := fenceLine.FindStringSubmatch(line)
	if m != nil && !f.inComment && !f.inCode(offset+len(m[1])) {
		margin = m[1]
		mark = m[2]
		tag = strings.TrimSpace(m[3])
	}
	switch open := f.fence; {
	case open == nil && mark == "":
		f.readProse(line, offset)
	case open == nil:
		f.fence = &fence{mark: mark, margin: margin, start: offset + len(margin), isCommand: tag == "!"}
	case tag == "" && strings.HasPrefix(mark, open.mark):
		if command := strings.Join(open.lines, "\n"); strings.TrimSpace(command) != "" {
			f.found = append(f.found, Directive{Start: open.start, End: offset + len(line), Source: command})
		}
		f.fence = nil
	case open.isCommand:
		open.lines = append(open.lines, trimMargin(line, open.margin))
	}
}

// trimMargin takes from a line of a fence the indentation and quote marks that the fence has.
func trimMargin(line, margin string) string {
	for i := range min(len(line), len(margin)) {
		if line[i] != ' ' && line[i] != margin[i] {
			return line[i:]
		}
	}
	return line[min(len(line), len(margin)):]
}

func (f *finder) readProse(line string, offset int) {
	for i := 0; i < len(line); i++ {
		startsWord := i == 0 || line[i-1] == ' ' || line[i-1] == '\t'
		switch {
		case f.inComment:
			f.inComment = !strings.HasPrefix(line[i:], "-->")
		case f.inCode(offset + i):
		case strings.HasPrefix(line[i:], "<!--"):
			f.inComment = true
		case startsWord && (line[i] == '!' || line[i] == '@'):
			if d, ok := directiveAt(line[i:]); ok {
				d.Start += offset + i
				d.End += offset + i
				f.found = append(f.found, d)
				i = d.End - offset - 1
			}
		}
	}
}

// directiveAt reads the directive that s starts with.
func directiveAt(s string) (Directive, bool) {
	if m := inlineCommand.FindStringSubmatch(s); m != nil {
		return Directive{End: len(m[0]), Source: m[1]}, true
	}
	m := atWord.FindStringSubmatch(s)
	if m == nil {
		return Directive{}, false
	}
	after := s[len(m[0]):]
	isCallOrVersion := strings.HasPrefix(after, "(") || strings.HasPrefix(after, "@")
	path := strings.TrimRight(m[1], ".")
	return Directive{End: len("@") + len(path), Source: path, IsFile: true}, !isCallOrVersion && isPath(path)
}

// isPath tells a file from a user, a domain, a decorator or a package such as @solana/web3.js.
// A doubtful word is no path: it then stays for the model to read, while a wrong guess would fail the load.
func isPath(s string) bool {
	switch {
	case surePath.MatchString(s):
		return true
	case npmPackage.MatchString(s):
		return codeFolder.MatchString(s)
	}
	return nestedFile.MatchString(s) || plainFile.MatchString(s)
}

// Path fills in the path of an @file. It reports false if a placeholder has no value, since that names no file.
func (v Values) Path(source string) (path string, ok bool) {
	var b strings.Builder
	done := 0
	for i := 0; i < len(source); {
		m, found := v.at(source, i, i == done)
		if !found && source[i] != '$' {
			b.WriteByte(source[i])
			i++
			continue
		}
		if m.isAll && len(v.Args.words) == 1 { // without its quotes
			m.value = v.Args.words[0]
		}
		isPrice := m.isNumber && isAmount(source, i)
		if m.value == "" || isPrice || b.Len() > maxGrowth {
			return "", false
		}
		b.WriteString(m.value)
		i = m.end
		done = i
	}
	return b.String(), true
}
