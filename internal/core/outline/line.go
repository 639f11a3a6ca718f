package outline

import "bytes"

const (
	spaces     = " \t\r\n"
	tabStop    = 4
	codeIndent = 4 // columns that make a line code, whatever it starts with
)

// A line is what is left of a line of Markdown as its marks are taken off.
// Indentation is counted in columns, since a container may take part of a tab.
type line struct {
	rest   []byte // from the next character that is no space; no line ending
	offset int    // of rest, in the whole text
	column int    // of rest
	indent int    // columns before rest that no container has taken
}

func newLine(text []byte, offset int) line {
	l := line{rest: bytes.TrimRight(text, spaces), offset: offset}
	l.skip(0)
	return l
}

func (l *line) blank() bool { return len(l.rest) == 0 }

// skip passes a mark of n bytes. The spaces after it are the new indent.
func (l *line) skip(n int) {
	l.column += n
	afterMark := l.column
	for ; n < len(l.rest) && isSpace(l.rest[n]); n++ {
		if l.rest[n] == '\t' {
			l.column += tabStop - l.column%tabStop
		} else {
			l.column++
		}
	}
	l.rest = l.rest[n:]
	l.offset += n
	l.indent = l.column - afterMark
}

// endsMark reports whether a space or the line's end comes after n bytes.
func (l *line) endsMark(n int) bool { return n == len(l.rest) || isSpace(l.rest[n]) }

// takeQuote takes off the mark of a block quote, if there is one. It blanks the
// mark in the text, so that a quoted paragraph reads as one run of bytes.
func (l *line) takeQuote() bool {
	if l.indent >= codeIndent || run(l.rest, '>', 1) == 0 {
		return false
	}
	l.rest[0] = ' '
	l.skip(1)
	l.indent = max(l.indent-1, 0)
	return true
}

// takeItem takes off the mark of a list item, if there is one, and returns how
// far the item's further lines are indented. Only an item that has text, and
// no number but 1, may interrupt a paragraph.
func (l *line) takeItem(interrupts bool) (width int, ok bool) {
	const maxDigits = 9
	digits := len(l.rest) - len(bytes.TrimLeft(l.rest, "0123456789"))
	if digits > maxDigits || digits == len(l.rest) {
		return 0, false
	}
	marks := []byte("-+*")
	if digits > 0 {
		marks = []byte(".)")
	}
	size := digits + 1
	if bytes.IndexByte(marks, l.rest[digits]) < 0 || !l.endsMark(size) {
		return 0, false
	}
	first := digits == 0 || string(bytes.TrimLeft(l.rest[:digits], "0")) == "1"
	empty := size == len(l.rest)
	if interrupts && (empty || !first) {
		return 0, false
	}

	width = l.indent + size
	l.skip(size)
	gap := l.indent
	if empty || gap > codeIndent {
		gap = 1
	}
	l.indent = max(l.indent-gap, 0)
	return width + gap, true
}

// heading returns the level of a heading that starts with #, or 0.
func (l *line) heading() int {
	const deepest = 6
	level := run(l.rest, '#', deepest)
	if !l.endsMark(level) {
		return 0
	}
	return level
}

// underline returns the level that a line of = or - gives the paragraph above, or 0.
func (l *line) underline() int {
	switch {
	case len(bytes.TrimLeft(l.rest, "=")) == 0:
		return 1
	case len(bytes.TrimLeft(l.rest, "-")) == 0:
		return 2
	}
	return 0
}

// isRule reports whether the line is a thematic break, such as * * *.
func (l *line) isRule() bool {
	mark := l.rest[0]
	if mark != '-' && mark != '*' && mark != '_' {
		return false
	}
	marks := 0
	for _, c := range l.rest {
		if c == mark {
			marks++
		} else if !isSpace(c) {
			return false
		}
	}
	return marks >= 3
}

// fence returns the backticks or tildes with which the line opens a block of code, or nil.
func (l *line) fence() []byte {
	mark := l.rest[0]
	if mark != '`' && mark != '~' {
		return nil
	}
	n := run(l.rest, mark, len(l.rest))
	isSpan := mark == '`' && bytes.IndexByte(l.rest[n:], '`') >= 0
	if n < 3 || isSpan {
		return nil
	}
	return l.rest[:n]
}

// closes reports whether the line ends the block of code that fence opened.
func (l *line) closes(fence []byte) bool {
	n := run(l.rest, fence[0], len(l.rest))
	return l.indent < codeIndent && n == len(l.rest) && n >= len(fence)
}

// run returns how many of c, up to most, s starts with.
func run(s []byte, c byte, most int) int {
	n := 0
	for n < min(len(s), most) && s[n] == c {
		n++
	}
	return n
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }
