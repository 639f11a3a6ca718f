package outline_test

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	source "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/skills/skills/internal/core/outline"
	. "github.com/skills/skills/internal/testkit"
)

// A reading is what a parser finds in a text.
type reading struct {
	Headings [][2]int // start and level
	Links    []outline.Link
	Code     string // the text, with ^ for each letter or digit of code
}

func markCode(markdown string, inCode func(int) bool) string {
	marked := []byte(markdown)
	for i, c := range marked {
		if util.IsAlphaNumeric(c) && inCode(i) {
			marked[i] = '^'
		}
	}
	return string(marked)
}

func ours(markdown string) reading {
	r := reading{Links: outline.Links(markdown), Code: markCode(markdown, outline.Code(markdown))}
	for _, s := range outline.Sections(markdown) {
		r.Headings = append(r.Headings, [2]int{s.Start, s.Level})
	}
	return r
}

var (
	blocks     = parser.WithBlockParsers(parser.DefaultBlockParsers()...)
	spans      = util.Prioritized(parser.NewCodeSpanParser(), 1)
	codeParser = parser.NewParser(blocks, parser.WithInlineParsers(spans))
	linkParser = parser.NewParser(blocks,
		parser.WithInlineParsers(spans, util.Prioritized(parser.NewLinkParser(), 2)),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...))
)

func walk(p parser.Parser, markdown string, visit func(ast.Node)) {
	Must(0, ast.Walk(p.Parse(source.NewReader([]byte(markdown))), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			visit(n)
		}
		return ast.WalkContinue, nil
	}))
}

func goldmarks(markdown string) reading {
	var r reading
	code := make([]bool, len(markdown))
	mark := func(segments ...source.Segment) {
		for _, s := range segments {
			for i := s.Start; i < s.Stop; i++ {
				code[i] = true
			}
		}
	}
	walk(codeParser, markdown, func(n ast.Node) {
		switch n := n.(type) {
		case *ast.Heading:
			if n.Parent().Kind() == ast.KindDocument && n.Lines().Len() > 0 {
				start := strings.LastIndexByte(markdown[:n.Lines().At(0).Start], '\n') + 1
				r.Headings = append(r.Headings, [2]int{start, n.Level})
			}
		case *ast.Text:
			if n.Parent().Kind() == ast.KindCodeSpan {
				mark(n.Segment)
			}
		case *ast.CodeBlock, *ast.FencedCodeBlock:
			mark(n.Lines().Sliced(0, n.Lines().Len())...)
		}
	})
	r.Code = markCode(markdown, func(i int) bool { return code[i] })

	walk(linkParser, markdown, func(n ast.Node) {
		var to []byte
		switch n := n.(type) {
		case *ast.Link:
			to = n.Destination
		case *ast.Image:
			to = n.Destination
		}
		if len(to) > 0 {
			r.Links = append(r.Links, outline.Link{To: string(util.UnescapePunctuations(to)), Offset: n.Pos()})
		}
	})
	return r
}

func TestAgreesWithGoldmarkOnRandomTexts(t *testing.T) {
	marks := []string{"", "", "", "", " ", "  ", "   ", "    ", "> ", ">", "- ", "* ", "1. ", "2) ", "-   "}
	texts := []string{
		"", "", "word", "# One", "## Two ##", "#no", "####### no", "===", "---", "* * *", "```", "```go", "````", "~~~", "``` a ` b",
		"`a` b", "``a ` b``", "a ` b", "\\`a`", "<div>", "<b>", "<!-- a", "a -->", "<pre>", "a </pre>",
		"[a](b.md)", "[a](<b c> 'd')", "![a](b(c).png \"d\")", "[![a](b)](c)", "[a [b](c)](d)", "[a", "b](c)", "`[a](b)`", `\[a](b)`,
		"see [r]", "[a][R]", "[r][]", "[a][none]", "\n[r]: r.md 'title'\n",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		markdown := "\n" // so that --- starts no header
		for range 1 + random.IntN(8) {
			for range random.IntN(3) {
				markdown += marks[random.IntN(len(marks))]
			}
			markdown += texts[random.IntN(len(texts))] + "\n"
		}
		if Equal(t, ours(markdown), goldmarks(markdown)); t.Failed() {
			t.Fatalf("in %q", markdown)
		}
	}
}

func TestAgreesWithGoldmarkOnRealFiles(t *testing.T) {
	OK(t, filepath.WalkDir(Data(t, "."), func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() || filepath.Ext(path) != ".md" {
			return err
		}
		markdown := "\n" + string(Must(os.ReadFile(path))) // goldmark knows no headers
		if Equal(t, ours(markdown), goldmarks(markdown)); t.Failed() {
			t.Fatalf("in %s", path)
		}
		return nil
	}))
}

// These are cases that the random texts do not reach.
func TestReading(t *testing.T) {
	long := strings.Repeat("x", 501)
	deep := strings.Repeat("> ", 70)
	for name, c := range map[string]struct {
		markdown string
		want     reading
	}{
		"header":              {"---\na: `b`\n---\n# c", reading{Headings: [][2]int{{15, 1}}, Code: "---\na: `b`\n---\n# c"}},
		"tab after a mark":    {"-\ta\n\n\tb\n\n\t\tc", reading{Code: "-\ta\n\n\tb\n\n\t\t^"}},
		"tab shared by quote": {">\ta\n\n>\t\tb", reading{Code: ">\ta\n\n>\t\t^"}},
		"CRLF":                {"~~~\r\na\r\n~~~\r\nb\r\n=\r\n", reading{Headings: [][2]int{{13, 1}}, Code: "~~~\r\n^\r\n~~~\r\nb\r\n=\r\n"}},
		"empty item":          {"-\n\n  # a", reading{Headings: [][2]int{{3, 1}}, Code: "-\n\n  # a"}},
		"too deep to tell":    {deep + "[a](b)", reading{Links: []outline.Link{{To: "b", Offset: 140}}, Code: deep + "[^](^)"}},
		"long definition":     {"[a] [a]\n\n[a]: " + long, reading{Links: []outline.Link{{To: long}}, Code: "[a] [a]\n\n[a]: " + long}},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, ours(c.markdown), c.want) })
	}
}
