// Package outline finds the sections, links and code of Markdown, and cuts long
// text into pages. Its time and memory are linear in the text, whatever its shape.
package outline

import (
	"bytes"
	"cmp"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	source "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/skills/skills/internal/core/text"
)

// A Section is a heading with all that is below it, subsections included.
type Section struct {
	Level         int
	Title, Anchor string
	Start, End    int
}

// maxSections bounds the memory that a text of nothing but headings takes.
const maxSections = 100_000

// Sections returns the sections of a Markdown text, in order, up to 100,000. A
// header between --- lines at its top is not Markdown, and has none.
func Sections(markdown string) []Section {
	var sections []Section
	var open []int // the sections that have not ended
	taken := anchors{}
	scan(markdown, func(b block) {
		if b.level == 0 || b.depth > 0 || len(b.text) == 0 {
			return
		}
		start := strings.LastIndexByte(markdown[:b.offset], '\n') + 1
		for len(open) > 0 && sections[open[len(open)-1]].Level >= b.level {
			sections[open[len(open)-1]].End = start
			open = open[:len(open)-1]
		}
		if len(sections) == maxSections {
			return
		}
		s := Section{Level: b.level, Title: title(b.text), Start: start, End: len(markdown)}
		s.Anchor = taken.add(s.Title)
		open = append(open, len(sections))
		sections = append(sections, s)
	})
	return sections
}

// anchors holds the anchors in use, each with the number to try next for a
// heading that repeats it.
type anchors map[string]int

// add returns a new anchor for title, numbered as GitHub does.
func (taken anchors) add(title string) string {
	base := cmp.Or(Anchor(title), "section")
	anchor := base
	for taken[anchor] > 0 {
		anchor = base + "-" + strconv.Itoa(taken[base])
		taken[base]++
	}
	taken[anchor] = 1
	return anchor
}

// inline parses the text of one heading.
var inline = parser.NewParser(
	parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1)),
	parser.WithInlineParsers(parser.DefaultInlineParsers()...))

// title returns a heading without its markup.
func title(lines []byte) string {
	const longest = 500 // goldmark's time can grow with the square of this
	var heading []byte
	for line := range bytes.Lines(lines) {
		line = bytes.TrimLeft(line, spaces)
		heading = append(heading, line[:min(len(line), longest-len(heading))]...)
	}
	if !bytes.ContainsAny(heading, "*_`[<\\&") {
		return text.Line(string(heading))
	}
	var plain []byte
	_ = ast.Walk(inline.Parse(source.NewReader(heading)), func(n ast.Node, entering bool) (ast.WalkStatus, error) { // never fails
		if t, ok := n.(*ast.Text); ok && entering {
			plain = append(plain, t.Value(heading)...)
			if t.SoftLineBreak() {
				plain = append(plain, ' ')
			}
		}
		return ast.WalkContinue, nil
	})
	return text.Line(string(util.ResolveEntityNames(util.UnescapePunctuations(plain))))
}

// Anchor returns the fragment that GitHub gives a heading.
func Anchor(title string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-', r == '_', unicode.IsLetter(r), unicode.IsNumber(r), unicode.IsMark(r):
			return unicode.ToLower(r)
		}
		return -1
	}, title)
}

// Find returns the section that name stands for: its anchor or its title, else
// the first that has the same letters and digits.
func Find(sections []Section, name string) (Section, bool) {
	if unescaped, err := url.PathUnescape(name); err == nil {
		name = unescaped
	}
	dashes := strings.NewReplacer("-", "", "_", "")
	bare := func(s string) string { return dashes.Replace(Anchor(s)) }
	loose := bare(name)
	name = strings.TrimLeft(name, "# ")
	for _, matches := range []func(Section) bool{
		func(s Section) bool { return s.Anchor == name },
		func(s Section) bool { return strings.EqualFold(s.Title, name) },
		func(s Section) bool { return loose != "" && bare(s.Anchor) == loose },
	} {
		for _, s := range sections {
			if matches(s) {
				return s, true
			}
		}
	}
	return Section{}, false
}
