package outline

import (
	"sort"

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
	_ = ast.Walk(codeSpans.Parse(source.NewReader(Tame(markdown))), func(n ast.Node, entering bool) (ast.WalkStatus, error) { // never fails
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
