package outline

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	source "github.com/yuin/goldmark/text"
)

// maxDepth is how deeply quotes and lists nest. Each line is compared with each
// open one, so this bounds the cost of a line. Deeper marks are read as text.
const maxDepth = 64

type blockKind int

const (
	paragraph blockKind = iota // an underlined heading too
	hashHeading
	codeLine
)

// A block is a paragraph, a heading, or one line of a block of code.
type block struct {
	kind   blockKind
	text   []byte // with spaces for the marks of quotes around it
	offset int    // of text
	level  int    // of a heading, or 0
	depth  int    // quotes and list items around it
}

// A container is an open list item, as the columns by which its lines are
// indented, or else an open block quote.
type container int

const quote container = 0

// A scanner finds the blocks of CommonMark in one pass over its lines.
//
// A general parser builds a tree hundreds of times the size of a dense text, and
// searches some texts over and over. Nothing here needs a tree. So the scanner
// keeps only what is open at the current line: the containers, and within the
// innermost at most one paragraph, fence or block of HTML. It hands each block
// over as it ends.
type scanner struct {
	src     []byte
	visit   func(block)
	context parser.Context // for endOfHTML

	containers []container
	emptyItem  bool // the last line opened the innermost item, and put nothing in it

	paragraph []byte // nil if none is open
	start     int    // of paragraph
	fence     []byte
	htmlEnd   *regexp.Regexp // matches the last line of the open block of HTML
}

// scan calls visit with each block of markdown, in order.
func scan(markdown string, visit func(block)) {
	s := scanner{src: []byte(markdown), visit: visit, context: parser.NewContext()}
	offset := headerEnd(markdown)
	for text := range bytes.Lines(s.src[offset:]) {
		l := newLine(text, offset)
		s.read(&l)
		offset += len(text)
	}
	s.closeTo(0)
}

// headerEnd returns the length of a header between --- lines at the top, or 0.
func headerEnd(markdown string) int {
	first, rest, _ := strings.Cut(markdown, "\n")
	if strings.TrimRight(first, spaces) != "---" {
		return 0
	}
	header, body, closed := strings.Cut(rest, "\n---")
	key, _, hasKey := strings.Cut(strings.TrimSpace(header), ":")
	if !closed || !hasKey || strings.ContainsAny(key, " \n#") {
		return 0
	}
	return len(markdown) - len(body)
}

// read takes in one line.
func (s *scanner) read(l *line) {
	depth := s.enter(l)
	s.emptyItem = false
	if depth == len(s.containers) && s.continueVerbatim(l) {
		return
	}
	for !l.blank() {
		if s.startLeaf(l, depth) {
			return
		}
		if !s.startContainer(l, depth) {
			s.addText(l, depth)
			return
		}
		depth++
	}
	s.closeTo(depth)
}

// enter takes off the marks of the open containers, and returns how many of them l is in.
func (s *scanner) enter(l *line) int {
	for depth, c := range s.containers {
		switch {
		case c == quote:
			if !l.takeQuote() {
				return depth
			}
		case l.blank():
			if s.emptyItem && depth == len(s.containers)-1 {
				return depth
			}
		case l.indent >= int(c):
			l.indent -= int(c)
		default:
			return depth
		}
	}
	return len(s.containers)
}

// continueVerbatim gives l to an open fence or block of HTML, if there is one.
func (s *scanner) continueVerbatim(l *line) bool {
	switch {
	case s.htmlEnd != nil:
		if s.htmlEnd.Match(l.rest) {
			s.htmlEnd = nil
		}
	case s.fence == nil:
		return false
	case l.closes(s.fence):
		s.fence = nil
	default:
		s.visitLine(codeLine, l, 0)
	}
	return true
}

// startLeaf reports whether l, which is in depth containers, starts a block that
// is neither a container nor a paragraph. If so, it takes l in.
func (s *scanner) startLeaf(l *line, depth int) bool {
	if l.indent >= codeIndent {
		if s.paragraph != nil {
			return false
		}
		s.closeTo(depth)
		s.visitLine(codeLine, l, 0)
		return true
	}
	if level := l.underline(); level > 0 && s.inParagraph(depth) {
		s.closeParagraph(level)
		return true
	}
	if level := l.heading(); level > 0 {
		s.closeTo(depth)
		l.skip(level)
		l.rest = trimClosingHashes(l.rest)
		s.visitLine(hashHeading, l, level)
		return true
	}
	if fence := l.fence(); fence != nil {
		s.closeTo(depth)
		s.fence = fence
		return true
	}
	if end := s.endOfHTML(l.rest); end != nil {
		s.closeTo(depth)
		s.htmlEnd = end
		return s.continueVerbatim(l)
	}
	if l.isRule() {
		s.closeTo(depth)
		return true
	}
	return false
}

// startContainer opens the quote or list item that l starts with, if it does.
func (s *scanner) startContainer(l *line, depth int) bool {
	if l.indent >= codeIndent || depth == maxDepth {
		return false
	}
	opened := quote
	if !l.takeQuote() {
		width, ok := l.takeItem(s.inParagraph(depth))
		if !ok {
			return false
		}
		opened = container(width)
		s.emptyItem = l.blank()
	}
	s.closeTo(depth)
	s.containers = append(s.containers, opened)
	return true
}

// addText starts a paragraph with l, or adds l to the open one, for which it
// need not repeat the containers' marks.
func (s *scanner) addText(l *line, depth int) {
	if s.paragraph == nil {
		s.closeTo(depth)
		s.start = l.offset
	}
	s.paragraph = s.src[s.start : l.offset+len(l.rest)]
}

// inParagraph reports whether a paragraph is open directly in the container at depth.
func (s *scanner) inParagraph(depth int) bool {
	return s.paragraph != nil && depth == len(s.containers)
}

// closeTo ends all that is open but the outer depth containers.
func (s *scanner) closeTo(depth int) {
	s.closeParagraph(0)
	s.fence = nil
	s.htmlEnd = nil
	s.containers = s.containers[:depth]
}

func (s *scanner) closeParagraph(level int) {
	if s.paragraph != nil {
		s.visit(block{kind: paragraph, text: s.paragraph, offset: s.start, level: level, depth: len(s.containers)})
		s.paragraph = nil
	}
}

func (s *scanner) visitLine(kind blockKind, l *line, level int) {
	s.visit(block{kind: kind, text: l.rest, offset: l.offset, level: level, depth: len(s.containers)})
}

func trimClosingHashes(heading []byte) []byte {
	open := bytes.TrimRight(heading, "#")
	if len(open) > 0 && !isSpace(open[len(open)-1]) {
		return heading // as in "C#"
	}
	return bytes.TrimRight(open, spaces)
}

// htmlEnds matches the last line of each of CommonMark's seven kinds of HTML block.
var htmlEnds = map[ast.HTMLBlockType]*regexp.Regexp{
	ast.HTMLBlockType1: regexp.MustCompile(`</(?i:script|pre|style|textarea)>`),
	ast.HTMLBlockType2: regexp.MustCompile(`-->`),
	ast.HTMLBlockType3: regexp.MustCompile(`\?>`),
	ast.HTMLBlockType4: regexp.MustCompile(`>`),
	ast.HTMLBlockType5: regexp.MustCompile(`\]\]>`),
	ast.HTMLBlockType6: regexp.MustCompile(`^$`),
	ast.HTMLBlockType7: regexp.MustCompile(`^$`),
}

// endOfHTML returns what ends the block of HTML that text starts, or nil if it
// starts none. goldmark knows the tags, and is given this line alone.
func (s *scanner) endOfHTML(text []byte) *regexp.Regexp {
	if text[0] != '<' {
		return nil
	}
	node, _ := parser.NewHTMLBlockParser().Open(nil, source.NewReader(text), s.context)
	html, ok := node.(*ast.HTMLBlock)
	if !ok {
		return nil
	}
	if s.paragraph != nil && html.HTMLBlockType == ast.HTMLBlockType7 { // a tag such as <b>
		return nil
	}
	return htmlEnds[html.HTMLBlockType]
}
