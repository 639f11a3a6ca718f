package screen

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/fatih/color"

	"github.com/skills/skills/internal/core/text"
)

// A Style is a colour or a weight. The zero Style is plain.
type Style color.Attribute

// The styles are the terminal's own, so they suit its theme.
const (
	Bold   = Style(color.Bold)
	Faint  = Style(color.Faint)
	Red    = Style(color.FgRed)
	Green  = Style(color.FgGreen)
	Yellow = Style(color.FgYellow)
	Cyan   = Style(color.FgCyan)
)

// A Span is a part of a line.
type Span struct {
	Text  string
	Style Style
	Whole bool // it is there to be copied, so its spaces are no places to wrap
}

// Plain returns a span of ordinary words.
func Plain(format string, args ...any) Span { return Span{Text: fmt.Sprintf(format, args...)} }

// Whole returns a span for a command or a path.
func Whole(s string) Span { return Span{Text: s, Whole: true} }

// Of returns s in the style.
func (style Style) Of(s string) Span { return Span{Text: s, Style: style} }

// A Page collects the output for one stream.
type Page struct {
	buf    bytes.Buffer
	width  int
	colour bool
}

// Width returns the terminal's columns, or 0 if the page is not for a terminal.
func (p *Page) Width() int { return p.width }

// IsTerminal reports whether the page is for a terminal.
func (p *Page) IsTerminal() bool { return p.width > 0 }

// Data adds s with no layout. Only its control characters are spelt out.
func (p *Page) Data(s string) { p.buf.WriteString(safe(s)) }

// Blank adds an empty line.
func (p *Page) Blank() { p.buf.WriteByte('\n') }

// Text adds a line of ordinary words.
func (p *Page) Text(format string, args ...any) { p.Line(Plain(format, args...)) }

// Line adds a line. On a terminal it is wrapped, and all that follows its first row
// is indented, also after a newline within it. So no part can pass for a line of its own.
func (p *Page) Line(spans ...Span) { p.hang(2, spans) }

// Paragraph adds skillctl's own prose, whose rows all start at the margin.
func (p *Page) Paragraph(s string) { p.hang(0, []Span{{Text: s}}) }

func (p *Page) hang(by int, spans []Span) {
	if !p.IsTerminal() {
		for _, span := range spans {
			p.Data(span.Text)
		}
		p.Blank()
		return
	}
	all := join(spans)
	for start := 0; start <= len(all.text); {
		line, _, _ := strings.Cut(all.text[start:], "\n")
		indent := min(len(line)-len(strings.TrimLeft(line, " ")), p.width/4)
		if start > 0 {
			indent += by
		}
		rest := indent + by
		for i, row := range all.wrap(extent{start, start + len(line)}, p.width-indent, p.width-rest) {
			if i > 0 {
				p.Blank()
				indent = rest
			}
			p.pad(indent)
			p.paintExtent(all, row)
		}
		p.Blank()
		start += len(line) + 1
	}
}

func (p *Page) pad(columns int) {
	for range columns {
		p.buf.WriteByte(' ')
	}
}

// paint adds text that has been made safe.
func (p *Page) paint(style Style, s string) {
	if !p.colour || style == 0 || s == "" {
		p.buf.WriteString(s)
		return
	}
	c := color.New(color.Attribute(style))
	c.EnableColor() // by itself it would go by standard output alone
	p.buf.WriteString(c.Sprint(s))
}

func (p *Page) paintExtent(all passage, row extent) {
	for _, span := range all.spans {
		start := max(span.start, row.start)
		end := min(span.end, row.end)
		if start < end {
			p.paint(span.style, all.text[start:end])
		}
	}
}

// safe is [text.Terminal], without a copy of the plain text that most is.
func safe(s string) string {
	for i := range len(s) {
		isPlain := ' ' <= s[i] && s[i] <= '~' || s[i] == '\n'
		if !isPlain {
			return text.Terminal(s)
		}
	}
	return s
}
