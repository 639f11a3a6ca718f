package header

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/skills/skills/internal/core/text"
)

// leadLines is how far into a body its first paragraph is looked for.
const leadLines = 60

// lead returns the first paragraph of prose in body, else its first heading or
// line. found is false if more text could change the answer. Discovery cannot
// afford a Markdown parser, and a wrong guess costs little.
func lead(body string) (s string, found bool) {
	var first string
	var paragraph []string
	var inCode, inComment bool
	n := 0
	for line := range strings.Lines(body) {
		n++
		if n > leadLines {
			found = true
			break
		}
		line = strings.TrimSpace(strings.TrimLeft(line, "> \t"))
		prose := false
		switch {
		case isCodeFence(line):
			wrapsBody := n == 1 && strings.HasSuffix(line, "markdown")
			inCode = !inCode && !wrapsBody
		case inCode:
		case inComment || strings.HasPrefix(line, "<!--"):
			inComment = !strings.Contains(line, "-->")
		case !strings.ContainsFunc(line, unicode.IsLetter):
		case line[0] == '#':
			first = cmp.Or(first, strings.Trim(line, "# "))
		default:
			first = cmp.Or(first, line)
			line, prose = asProse(line, len(paragraph) > 0)
		}
		if prose {
			paragraph = append(paragraph, line)
			continue
		}
		s = strings.Join(paragraph, " ")
		listFollows := strings.HasSuffix(s, ":")
		if s != "" && !listFollows {
			return strings.TrimSpace(s), true
		}
	}
	return strings.TrimSpace(cmp.Or(strings.Join(paragraph, " "), first)), found
}

// asProse returns what line adds to a paragraph, unless it is a badge, a table,
// a tag, an aside, a list of its own or a label such as "Version: 2".
func asProse(line string, continues bool) (string, bool) {
	if rest, ok := strings.CutPrefix(line, "<description>"); ok {
		return strings.TrimSuffix(rest, "</description>"), true
	}
	isMarkup := hasPrefix(line, "<", "|", "!", "[![")
	isAside := !continues && hasPrefix(line, "http", "[http", "(", "（")
	if isMarkup || isAside {
		return "", false
	}
	bare := strings.TrimLeft(line, "-*+0123456789.")
	listed := bare != line && strings.HasPrefix(bare, " ")
	if !listed {
		bare = line
	}
	plain := strings.ReplaceAll(strings.Replace(bare, "：", ": ", 1), "**", "")
	if label, value, ok := strings.Cut(plain, ": "); ok {
		switch strings.ToLower(strings.TrimSpace(label)) {
		case "description", "purpose", "summary", "描述", "简介", "说明":
			return strings.TrimSpace(value), true
		case "name", "version", "author", "license", "created", "updated", "date", "status", "tags", "名称", "版本", "作者":
			return "", false
		}
		startsBold := !continues && strings.HasPrefix(line, "**")
		if startsBold && isShortField(label, value) {
			return "", false
		}
	}
	return line, continues || !listed
}

// isShortField reports whether "label: value" is too short to be a sentence.
func isShortField(label, value string) bool {
	return text.Tokens(label) < 6 && strings.Count(value, " ") < 6 && text.Tokens(value) < 30
}

func hasPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(s, p) })
}
