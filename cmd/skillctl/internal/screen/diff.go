package screen

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/skills/skills/internal/core/text"
)

// A diff or a quotation is text that a reviewer must see all of, and must not take for
// skillctl's. So it is never cut and never left for the terminal to fold: each of its
// rows starts with a mark.
const (
	continuationMark = "» "
	quotationMark    = "  > "
	tabWidth         = 4
)

// Diff adds a unified diff, which is exact unless the page is for a terminal.
func (p *Page) Diff(diff string) {
	if !p.IsTerminal() {
		p.Data(diff)
		return
	}
	var current hunk
	for line := range strings.Lines(safe(diff)) {
		style := current.styleOf(line)
		line = strings.TrimSuffix(line, "\n")
		line = strings.ReplaceAll(line, "\t", strings.Repeat(" ", tabWidth))
		p.fold(style, line, "", continuationMark, p.width)
	}
}

// A hunk counts the lines that it has left, since a file's own line may look like a heading.
type hunk struct{ old, new int }

var hunkHeading = regexp.MustCompile(`^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@`)

// styleOf takes the next line of a diff.
func (h *hunk) styleOf(line string) Style {
	if counts := hunkHeading.FindStringSubmatch(line); counts != nil {
		h.old, _ = strconv.Atoi(cmp.Or(counts[1], "1")) // they are digits
		h.new, _ = strconv.Atoi(cmp.Or(counts[2], "1"))
		return Cyan
	}
	switch {
	case line[0] == '+' && h.new > 0:
		h.new--
		return Green
	case line[0] == '-' && h.old > 0:
		h.old--
		return Red
	case line[0] == ' ':
		h.old--
		h.new--
		return 0
	}
	return Bold
}

// Quote adds text that nobody has reviewed, with its invisible characters spelt out.
// It is folded in a pipe too, where a pager would bring the end of a long line to the margin.
func (p *Page) Quote(s string) {
	for line := range strings.Lines(s) {
		line = text.Reveal(safe(strings.Join(strings.Fields(line), " ")))
		if line != "" {
			p.fold(0, line, quotationMark, quotationMark, cmp.Or(p.width, usualWidth))
		}
	}
}

// fold adds every character of line, with mark before its first row and next before the others.
func (p *Page) fold(style Style, line, mark, next string, width int) {
	for {
		end := rowEnd(line, width-columnsOf(mark))
		p.paint(style, mark+line[:end])
		p.Blank()
		line = line[end:]
		if line == "" {
			return
		}
		mark = next
	}
}

// rowEnd returns how many bytes of s go in a row. It ends after a space where it can.
func rowEnd(s string, room int) int {
	end := 0
	lastBreak := 0
	for character, width := range characters(s) {
		room -= width
		if room < 0 {
			return cmp.Or(lastBreak, end)
		}
		end += len(character)
		followsWord := end > 2 // and not only a diff's sign
		if character == " " && followsWord || width > 1 {
			lastBreak = end
		}
	}
	return end
}
