// Package outline finds the sections of Markdown, and cuts long text into pages.
package outline

import (
	"bytes"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	source "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/skills/skills/internal/text"
)

// A Section is a heading with all that is below it, subsections included.
type Section struct {
	Level         int
	Title, Anchor string
	Start, End    int
}

// blocks parses no inline markup, which is most of the cost.
var blocks = parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))

// inline parses the text of one heading.
var inline = parser.NewParser(
	parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1)),
	parser.WithInlineParsers(parser.DefaultInlineParsers()...))

// Sections returns the sections of a Markdown text, in order. A header between
// --- lines at its top is not Markdown, and has none.
func Sections(markdown string) []Section {
	src := tame(markdown)
	var sections []Section
	var open []int // the sections that have not ended
	taken := map[string]int{}
	for n := blocks.Parse(source.NewReader(src)).FirstChild(); n != nil; n = n.NextSibling() {
		h, ok := n.(*ast.Heading)
		if !ok || h.Lines().Len() == 0 {
			continue
		}
		s := Section{Level: h.Level, Title: title(h.Lines().Value(src)), End: len(src)}
		s.Start = bytes.LastIndexByte(src[:h.Lines().At(0).Start], '\n') + 1
		base := Anchor(s.Title)
		if base == "" {
			base = "section"
		}
		for s.Anchor = base; taken[s.Anchor] > 0; taken[base]++ { // numbered as GitHub does
			s.Anchor = base + "-" + strconv.Itoa(taken[base])
		}
		taken[s.Anchor]++
		for ; len(open) > 0 && sections[open[len(open)-1]].Level >= s.Level; open = open[:len(open)-1] {
			sections[open[len(open)-1]].End = s.Start
		}
		open, sections = append(open, len(sections)), append(sections, s)
	}
	return sections
}

// TooDense says why a text for which Dense holds has no sections, code or links.
const TooDense = "it has over 500,000 lines and marks of Markdown, which is too many to parse"

// Dense reports whether markdown could make the parser take hundreds of megabytes.
func Dense(markdown string) bool {
	const most = 500_000
	if len(markdown) <= most {
		return false
	}
	marks := 0
	for _, mark := range "\n>-+*.)[`" {
		marks += strings.Count(markdown, string(mark))
	}
	return marks > most
}

// tame returns markdown for the parser, with every offset kept. It blanks a
// header at the top, and flattens a line with so many links or levels that the
// parser's time would grow with the square of its length.
func tame(markdown string) []byte {
	if Dense(markdown) {
		return nil
	}
	const deepest = 100
	src := []byte(markdown)
	if rest, ok := strings.CutPrefix(markdown, "---"); ok {
		if end := strings.Index(rest, "\n---"); end > 0 && strings.TrimSpace(rest[:strings.IndexByte(rest, '\n')]) == "" && isHeader(rest[:end]) {
			for i := range end + len("---\n---") {
				if src[i] != '\n' {
					src[i] = ' '
				}
			}
		}
	}
	for line := range bytes.Lines(src) {
		for rest, n := line, 0; len(rest) > deepest; n++ { // each unclosed link is searched to the line's end
			_, rest, _ = bytes.Cut(rest, []byte("]("))
			if n >= deepest && rest != nil {
				line[len(line)-len(rest)-1] = ' '
			}
		}
		if len(line) > deepest {
			if rest := bytes.TrimLeft(line, "> \t-+*.)0123456789"); len(line)-len(rest) > deepest && bytes.ContainsAny(line[:deepest], "> \t") {
				line[deepest] = 'x'
			}
		}
	}
	return src
}

func isHeader(block string) bool {
	key, _, ok := strings.Cut(strings.TrimSpace(block), ":")
	return ok && !strings.ContainsAny(key, " \n#")
}

// title returns a heading without its markup.
func title(heading []byte) string {
	heading = heading[:min(len(heading), 500)]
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
		case r == '-' || r == '_' || unicode.In(r, unicode.L, unicode.N, unicode.M):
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
	name, loose := strings.TrimLeft(name, "# "), bare(name)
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
