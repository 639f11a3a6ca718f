package outline

import (
	"sort"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	source "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

var codeSpans = parser.NewParser(
	parser.WithBlockParsers(parser.DefaultBlockParsers()...),
	parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 1)))

// Code returns a function that tells whether an offset of markdown is in a code span or block.
func Code(markdown string) func(offset int) bool {
	var spans []source.Segment
	_ = ast.Walk(codeSpans.Parse(source.NewReader(tame(markdown))), func(n ast.Node, entering bool) (ast.WalkStatus, error) { // never fails
		if t, ok := n.(*ast.Text); ok && entering && n.Parent().Kind() == ast.KindCodeSpan {
			spans = append(spans, t.Segment)
		} else if entering && (n.Kind() == ast.KindCodeBlock || n.Kind() == ast.KindFencedCodeBlock) {
			spans = append(spans, n.Lines().Sliced(0, n.Lines().Len())...)
		}
		return ast.WalkContinue, nil
	})
	return func(offset int) bool {
		i := sort.Search(len(spans), func(i int) bool { return spans[i].Stop > offset })
		return i < len(spans) && spans[i].Start <= offset
	}
}

var links = parser.NewParser(
	parser.WithBlockParsers(parser.DefaultBlockParsers()...),
	parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 1), util.Prioritized(parser.NewLinkParser(), 2)),
	parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...))

// A Link is the destination of a link or image, and where in the text it is.
type Link struct {
	To     string
	Offset int
}

// Links returns the links and images of markdown. What is in code or a comment is none.
func Links(markdown string) (found []Link) {
	if !strings.Contains(markdown, "](") && !strings.Contains(markdown, "]:") {
		return nil
	}
	_ = ast.Walk(links.Parse(source.NewReader(tame(markdown))), func(n ast.Node, entering bool) (ast.WalkStatus, error) { // never fails
		var to []byte
		switch n := n.(type) {
		case *ast.Link:
			to = n.Destination
		case *ast.Image:
			to = n.Destination
		}
		if entering && len(to) > 0 {
			found = append(found, Link{string(util.UnescapePunctuations(to)), max(n.Pos(), 0)})
		}
		return ast.WalkContinue, nil
	})
	return found
}
