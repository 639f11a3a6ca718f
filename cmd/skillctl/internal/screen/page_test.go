package screen

import (
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/clipperhouse/displaywidth"

	. "github.com/skills/skills/internal/testkit"
)

func render(width int, colour bool, write func(*Page)) string {
	page := Page{width: width, colour: colour}
	write(&page)
	return page.buf.String()
}

func line(spans ...Span) func(*Page) { return func(p *Page) { p.Line(spans...) } }

func table(last Fit, titles []string, rows ...[]string) func(*Page) {
	return func(p *Page) {
		t := Table{Titles: titles, Last: last}
		for _, row := range rows {
			t.Row(row...)
		}
		p.Table(&t)
	}
}

func TestLayout(t *testing.T) {
	const about = "Brews tea of any kind, and pours it."
	cases := map[string]struct {
		width int
		write func(*Page)
		want  string
	}{
		"words hang":              {20, line(Plain(about)), "Brews tea of any\n  kind, and pours\n  it.\n"},
		"a pipe is not wrapped":   {0, line(Plain(about)), about + "\n"},
		"Chinese wraps anywhere":  {20, line(Plain("先把水烧开然后放茶叶，再等三分钟")), "先把水烧开然后放茶\n  叶，再等三分钟\n"},
		"a URL is whole":          {20, line(Plain("see https://example.com/a-b/茶/c-d now")), "see\n  https://example.com/a-b/茶/c-d\n  now\n"},
		"a command is whole":      {20, line(Plain("run "), Whole("skillctl update tea --force")), "run\n  skillctl update tea --force\n"},
		"a newline is indented":   {20, line(Plain("failed: a\napproved")), "failed: a\n  approved\n"},
		"blank letters are split": {20, line(Plain("a/%sapproved", strings.Repeat("\u2800", 18))), "a/" + strings.Repeat("\u2800", 16) + "\n  \u2800\u2800approved\n"},
		"escapes are spelt":       {20, line(Plain("a\x1b[2J\r")), `a\u001b[2J\u000d` + "\n"},
		"wide cells line up": {
			30, table(Cut, nil, []string{"绿茶", about}, []string{"🍵", "Pours."}, []string{"tea", "茶茶茶茶茶茶茶茶茶茶茶茶茶"}),
			"绿茶  Brews tea of any kind, …\n🍵    Pours.\ntea   茶茶茶茶茶茶茶茶茶茶茶…\n",
		},
		"a Thai vowel takes a cell": {
			22, table(Cut, nil, []string{"น้ำ", "Water."}, []string{"tea", strings.Repeat("น้ำ", 9)}),
			"น้ำ   Water.\ntea  " + strings.Repeat("น้ำ", 8) + "…\n",
		},
		"a long name gets a row": {
			30, table(Cut, nil, []string{"tea", "Brews."}, []string{"a-very-long-name-for-a-kite", "Flies."}),
			"tea  Brews.\na-very-long-name-for-a-kite\n     Flies.\n",
		},
		"a pipe has a record a line": {
			0, table(Cut, nil, []string{"tea", about + "\nkite"}, []string{"long-name", "Flies."}),
			"tea        " + about + " kite\nlong-name  Flies.\n",
		},
		"no grid fits": {
			24, table(Wrap, []string{"ID", "DIGEST", "WHY"}, []string{"abcdefgh", "0123456789ab", "It flew."}),
			"id: abcdefgh\n  digest: 0123456789ab\n  why: It flew.\n",
		},
		"a diff marks each further row": {20, func(p *Page) { p.Diff("+" + about + "\n") }, "+Brews tea of any \n» kind, and pours \n» it.\n"},
		"a diff in a pipe is exact":     {0, func(p *Page) { p.Diff("+\t" + about + "\n") }, "+\t" + about + "\n"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { Equal(t, render(c.width, false, c.write), c.want) })
	}
}

func TestAFileCannotPassForADiffHeading(t *testing.T) {
	got := render(80, true, func(p *Page) { p.Diff("--- a/x\n+++ b/x\n@@ -1 +1 @@\n--- a/y\n+++ b/y\n--- a/z\n") })
	Contains(t, got, "\x1b[1m--- a/x", "\x1b[1m+++ b/x", "\x1b[31m--- a/y", "\x1b[32m+++ b/y", "\x1b[1m--- a/z")
}

func TestNothingIsLostOrTooWide(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{"tea ", "kettle ", " ", "茶", "，", "🍵", "e\u0301", "한국어 ", "🇩🇪"}
	for range 500 {
		var text strings.Builder
		for range random.IntN(80) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		s := "a " + text.String()
		width := leastWidth + random.IntN(60)

		diff := render(width, false, func(p *Page) { p.Diff("+" + s + "\n") })
		Equal(t, strings.ReplaceAll(diff, "\n"+continuationMark, ""), "+"+s+"\n")
		wrapped := render(width, false, line(Span{Text: s}))
		Equal(t, strings.Join(strings.Fields(wrapped), ""), strings.ReplaceAll(s, " ", ""))
		grid := render(width, false, table(Fit(1+random.IntN(2)), nil, []string{"tea", "project", s}))
		for row := range strings.SplitSeq(diff+wrapped+grid, "\n") {
			if displaywidth.String(row) > width {
				t.Fatalf("%q is over %d columns", row, width)
			}
		}
	}
}

// TestLibraryKnowsNoTerminal guards what a program links that imports any package but the command.
func TestLibraryKnowsNoTerminal(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("it needs the go command")
	}
	const module = "github.com/skills/skills"
	list := Must(exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, module+"/...").Output())
	for line := range strings.Lines(string(list)) {
		pkg, deps, _ := strings.Cut(line, " ")
		isCommand := strings.HasPrefix(pkg, module+"/cmd/skillctl")
		for _, library := range []string{"clipperhouse/displaywidth", "fatih/color", "mattn/go-colorable"} {
			if uses := strings.Contains(deps, library); uses != isCommand {
				t.Errorf("%s links %s: %t", pkg, library, uses)
			}
		}
	}
}
