package header

import (
	"strings"
	"unicode"

	"github.com/skills/skills/internal/text"
)

// leadLines is how far into a body its first paragraph is looked for.
const leadLines = 60

// lead returns the first paragraph of prose in body, else its first heading,
// else its first words. found is false if more text could change the answer.
// Discovery cannot afford a Markdown parser, and a wrong guess costs little.
func lead(body string) (s string, found bool) {
	var heading, other string
	var paragraph []string
	inCode, inComment, n := false, false, 0
	for line := range strings.Lines(body) {
		if n++; n > leadLines {
			found = true
			break
		}
		line = strings.TrimSpace(strings.TrimLeft(line, "> \t"))
		prose := false
		switch {
		case isCodeFence(line):
			inCode = !inCode && n > 1
		case inCode:
		case inComment || strings.HasPrefix(line, "<!--"):
			inComment = !strings.Contains(line, "-->")
		case !strings.ContainsFunc(line, unicode.IsLetter):
		case line[0] == '#':
			if heading == "" {
				heading = strings.Trim(line, "# ")
			}
		default:
			if other == "" {
				other = line
			}
			line, prose = asProse(line, len(paragraph) > 0)
		}
		if prose {
			paragraph = append(paragraph, line)
		} else if s = strings.Join(paragraph, " "); text.Tokens(s) >= minLead {
			return s, true
		} else {
			paragraph = nil
		}
	}
	if s = strings.Join(paragraph, " "); text.Tokens(s) >= minLead {
		return s, found
	}
	for _, s := range [...]string{s, heading, other} {
		if s != "" {
			return s, found
		}
	}
	return "", found
}

// minLead is the fewest tokens that describe anything.
const minLead = 3

// asProse returns what line adds to a paragraph, unless it is a badge, a table,
// a tag, a list of its own or a label such as "Version: 2".
func asProse(line string, continues bool) (string, bool) {
	if strings.ContainsAny(line[:1], "<|!") || strings.HasPrefix(line, "[![") || strings.HasPrefix(line, "http") {
		return "", false
	}
	bare := strings.TrimLeft(line, "-*+0123456789.")
	listed := bare != line && strings.HasPrefix(bare, " ")
	plain := strings.ReplaceAll(strings.Replace(line, "：", ": ", 1), "**", "")
	if listed {
		plain = plain[strings.IndexByte(plain, ' ')+1:]
	}
	if label, value, ok := strings.Cut(plain, ": "); ok {
		switch strings.ToLower(strings.TrimSpace(label)) {
		case "description", "purpose", "summary", "描述", "简介", "说明":
			return strings.TrimSpace(value), true
		case "name", "version", "author", "license", "created", "updated", "last updated", "date", "status",
			"tags", "category", "homepage", "source", "名称", "版本", "作者":
			return "", false
		}
		if !continues && text.Tokens(label) < 6 && strings.Count(value, " ") < 3 && text.Tokens(value) < 15 {
			return "", false
		}
	}
	return line, continues || !listed
}
