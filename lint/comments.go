package lint

import (
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/media"
	"github.com/skills/skills/internal/core/parallel"
)

const ignoreWord = "skills-lint-ignore"

// ignoreComment captures the comment's opening, "-file" if it is there, and the codes.
var ignoreComment = regexp.MustCompile(`(<!--\s*|/\*[\s*]*|(?:#+|//+|--|;+|::|\b(?i:rem))[ \t]*)` +
	ignoreWord + `(-file)?:?[ \t]*(\w*(?:-\w+|[ \t]*,[ \t]*\w+)*)`)

// ApplyComments returns the findings that no comment in their files silences.
// "skills-lint-ignore CODE" covers its own line, or the next if it stands alone;
// if that opens a fenced block of Markdown, it covers the block.
// "skills-lint-ignore-file CODE" covers the file.
//
// [Check] heeds no comment, so a skill's author has no say in a gate that is built on it.
func ApplyComments(findings []skills.Diagnostic) []skills.Diagnostic {
	var paths []string
	for _, d := range findings {
		paths = append(paths, d.Path)
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	all := make([]silences, len(paths))
	parallel.For(len(paths), runtime.GOMAXPROCS(0), func(i int) { all[i] = readSilences(paths[i]) })

	var kept []skills.Diagnostic
	for _, d := range findings {
		i, _ := slices.BinarySearch(paths, d.Path)
		s := all[i]
		if s.covers[silence{d.Line, d.Code}] || s.covers[silence{wholeFile, d.Code}] {
			continue
		}
		if s.mistaken > 0 {
			d.Fix += fmt.Sprintf(" The %s comment on line %d names no known rule.", ignoreWord, s.mistaken)
		}
		kept = append(kept, d)
	}
	return kept
}

const wholeFile = -1

type silence struct {
	line int // or wholeFile
	code string
}

// silences are what one file's comments ask for.
type silences struct {
	covers   map[silence]bool
	mistaken int // the line of a comment with an unknown rule
}

// A file's comments are read in two passes. The first notes each comment's codes at
// its line, and blanks the comment out. The second hands those codes to the first line
// that still has text, which is the comment's own or a later one.

func readSilences(path string) silences {
	source, err := readSettings(path, maxSkillFile)
	if err != nil || !strings.Contains(source, ignoreWord) {
		return silences{} // what cannot be read silences nothing
	}
	f := &file{path: path, text: source}
	if kind, _ := media.Type(path, nil); kind != media.Markdown {
		f.code = func(int) bool { return false } // a script's indented lines are no blocks of code
	}
	s := silences{covers: map[silence]bool{}}
	codesAt := map[int][]string{}
	blanked := []byte(source)
	for _, c := range f.comments() {
		line := f.lineAt(c.start)
		for _, code := range c.codes {
			if _, ok := rule(code); !ok {
				s.mistaken = line
			} else if c.forFile {
				s.covers[silence{wholeFile, code}] = true
			} else {
				codesAt[line] = append(codesAt[line], code)
			}
		}
		blank(blanked[c.start:c.end])
	}
	s.spread(f, string(blanked), codesAt)
	return s
}

// blank overwrites text with spaces, and keeps its lines.
func blank(text []byte) {
	for i, c := range text {
		if c != '\n' {
			text[i] = ' '
		}
	}
}

// lineMarks matches what may start a line that has no text: the marks of a quotation and of a list's item.
var lineMarks = regexp.MustCompile(`^[\s>]*(?:(?:[-*+]|\d+[.)])\s+)?`)

// spread covers the lines that the codes are meant for. blanked is the text of f without its comments.
func (s silences) spread(f *file, blanked string, codesAt map[int][]string) {
	var waiting []string // for the next line with text
	var inBlock []string // for the rest of a fenced block
	end := 0
	for line := range strings.Lines(blanked) {
		start := end
		end += len(line)
		number := f.lineAt(start)
		waiting = append(waiting, codesAt[number]...)
		slices.Sort(waiting)
		waiting = slices.Compact(waiting)
		s.cover(number, waiting)

		content := line[len(lineMarks.FindString(line)):]
		if content == "" {
			continue
		}
		if !f.inCode(end - len(content)) {
			inBlock = nil
		}
		s.cover(number, inBlock)
		isFence := strings.HasPrefix(content, "```") || strings.HasPrefix(content, "~~~")
		if isFence && inBlock == nil {
			inBlock = waiting
		}
		waiting = nil
	}
}

func (s silences) cover(line int, codes []string) {
	for _, code := range codes {
		s.covers[silence{line, code}] = true
	}
}

// A comment is one that asks for silence.
type comment struct {
	start, end int // in the text
	codes      []string
	forFile    bool
}

// comments returns those of the file, without the ones that it only shows as examples.
func (f *file) comments() []comment {
	var found []comment
	matches := ignoreComment.FindAllStringSubmatchIndex(f.text, -1)
	for i, m := range matches {
		limit := len(f.text)
		if i+1 < len(matches) {
			limit = matches[i+1][0]
		}
		c := comment{start: m[0], forFile: m[4] >= 0}
		c.end = m[1] + commentLength(f.text[m[2]:m[3]], f.text[m[1]:limit])
		for code := range strings.SplitSeq(f.text[m[6]:m[7]], ",") {
			c.codes = append(c.codes, strings.TrimSpace(code))
		}
		if !f.isExample(c) {
			found = append(found, c)
		}
	}
	return found
}

// commentLength returns how much of rest belongs to a comment with that opening.
func commentLength(opening, rest string) int {
	closing := "\n"
	switch {
	case strings.HasPrefix(opening, "<!--"):
		closing = "-->"
	case strings.HasPrefix(opening, "/*"):
		closing = "*/"
	}
	if at := strings.Index(rest, closing); at >= 0 {
		return at + len(closing)
	}
	line, _, _ := strings.Cut(rest, "\n")
	return len(line)
}

// isExample reports whether a comment is in a code span, or speaks for the whole file from a block of code.
func (f *file) isExample(c comment) bool {
	const reach = 4096 // keeps a long line of comments from taking quadratic time
	before := f.text[max(0, c.start-reach):c.start]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	inSpan := strings.Count(before, "`")%2 == 1
	return inSpan || c.forFile && f.inCode(c.start)
}
