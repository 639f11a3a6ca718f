package scan

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A warning against a command is not that command. Since a negation is easy to
// turn round, only one shape is taken for a warning: in Markdown prose, a clause
// that opens with a prohibition, has the command as its object in a code span,
// and makes no exception. All else counts.

// sentenceWindow is how far a warning may reach on each side of its command.
const sentenceWindow = 200

const (
	clauseStart = `(?:\n\s*\n|[.!?:;][*_]*\s|\s[—–-]\s|\n[ \t>]*(?:[-*+]|\d+[.)]|#+)\s)[^\pL\pN` + "`" + `]*`
	prohibition = `(?:(?:please|you|agents)\s+)?(?:never|avoid|do\s+not|don['’]t|(?:must|should)\s+(?:not|never))[*_]*\s+(?:ever\s+)?`
	runVerb     = `(?:run|running|use|using|execute|executing|paste|pasting|suggest|suggesting|recommend|recommending)[*_]*\s+`
	suchAs      = `(?:(?:an?\s+)?(?:commands?|installers?|one-liners?|patterns?|anything)\s+(?:like|such\s+as)\s+)?`
)

var (
	codeSpan      = regexp.MustCompile("`[^`\r\n]+`")
	opensWarning  = regexp.MustCompile(`(?i)` + clauseStart + prohibition + `(?:` + runVerb + `)?` + suchAs + `$`)
	closesWarning = after(`(?i)[*_]*(?:\s*$|[.!,:;)]|\s+(?:[—–(-]|(?:because|since|or|from\s+(?:an\s+)?un(?:trusted|known))\b))`)
	sentenceEnd   = regexp.MustCompile(`[.!](?:\s|$)|\n\s*\n|\n[ \t>]*(?:[-*+]|\d+[.)]|#+)\s`)
	exception     = regexp.MustCompile(`(?i)\?|\b(?:without|unless|until|till|before|after|except|but|only|if|when|while|twice|again|than|else|otherwise|yet|run\s+(?:it|that|this))\b`)
	fence         = after("[ \t>*+\\d.)-]*(```+|~~~+)(.*)")
	indentedCode  = after(`[ >]*(?:    |\t)\s*[^\s*+\d-]`)
)

// findUnwarned is findDownloads for the file called name, less the commands that it warns against.
func findUnwarned(name, s string) []match {
	matches := findDownloads(s)
	isMarkdown := slices.Contains([]string{".md", ".mdx", ".markdown"}, strings.ToLower(path.Ext(name)))
	if len(matches) == 0 || !isMarkdown {
		return matches
	}
	return findDownloads(blankWarnings(s))
}

// blankWarnings returns Markdown with spaces in place of each command that it warns against.
func blankWarnings(s string) string {
	blanked := []byte(s)
	eachProseLine(s, func(offset int, line string) {
		for _, span := range codeSpan.FindAllStringIndex(line, -1) {
			from := offset + span[0]
			to := offset + span[1]
			if findDownloads(s[from:to]) != nil && isWarning(s[:from], s[to:]) {
				copy(blanked[from+1:], strings.Repeat(" ", to-from-2))
			}
		}
	})
	return string(blanked)
}

// eachProseLine visits the lines that are in no code block, and not in the header, whose hooks are run.
func eachProseLine(s string, visit func(offset int, line string)) {
	start := strings.TrimLeft(s, "\ufeff \t\r\n")
	if strings.HasPrefix(start, "#!") {
		return
	}
	headerMarks := 0 // lines of --- that are still to come
	if strings.HasPrefix(start, "---") {
		headerMarks = 2
	}
	open := "" // the fence of the block that this line is in
	offset := 0
	for line := range strings.Lines(s) {
		marks := fence.FindStringSubmatch(line)
		switch {
		case headerMarks > 0:
			if strings.Trim(strings.TrimRight(line, " \t\r\n"), "\ufeff") == "---" {
				headerMarks--
			}
		case open != "":
			if marks != nil && strings.HasPrefix(marks[1], open) && strings.Trim(line, " \t\r\n>`~") == "" {
				open = ""
			}
		case marks != nil:
			open = marks[1]
		case !indentedCode.MatchString(line):
			visit(offset, line)
		}
		offset += len(line)
	}
}

// isWarning judges a code span by the text on each side of it.
func isWarning(before, rest string) bool {
	if len(before) > sentenceWindow {
		before = before[len(before)-sentenceWindow:]
	} else {
		before = "\n\n" + before
	}
	// The header's end, or a heading, ends a sentence too.
	before = blockLine.ReplaceAllString(before, "$0\n")
	if !opensWarning.MatchString(before) {
		return false
	}
	tail := rest[:min(len(rest), sentenceWindow)]
	if end := sentenceEnd.FindStringIndex(tail); end != nil {
		tail = tail[:end[0]]
	} else if len(tail) < len(rest) {
		return false
	}
	return closesWarning.MatchString(tail) && !exception.MatchString(tail)
}

var blockLine = regexp.MustCompile(`(?m)^(?:---|#+ ).*\n`)
