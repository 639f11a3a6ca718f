package outline

import (
	"bytes"

	"github.com/yuin/goldmark/util"
)

// Code returns a function that tells whether an offset of markdown is in a code
// span or block. What is nested too deeply to tell counts as code.
func Code(markdown string) func(offset int) bool {
	bits := make([]byte, len(markdown)/8+1)
	mark := func(start, end int) {
		for i := start; i < end; i++ {
			bits[i/8] |= 1 << (i % 8)
		}
	}
	scan(markdown, func(b block) {
		if b.kind == codeLine || b.depth == maxDepth {
			mark(b.offset, b.offset+len(b.text))
			return
		}
		spans := codeSpans{text: b.text}
		for i := 0; i < len(b.text); {
			switch {
			case isEscape(b.text, i):
				i += 2
			case b.text[i] == '`':
				start, end, next := spans.at(i)
				mark(b.offset+start, b.offset+end)
				i = next
			default:
				i++
			}
		}
	})
	return func(offset int) bool {
		return 0 <= offset && offset < len(markdown) && bits[offset/8]&(1<<(offset%8)) != 0
	}
}

// isEscape reports whether text[i] is a backslash that makes the next byte plain.
func isEscape(text []byte, i int) bool {
	return text[i] == '\\' && i+1 < len(text) && util.IsPunct(text[i+1])
}

// codeSpans finds the code spans of one block, from left to right.
//
// A span ends at the next run of as many backticks as opened it. A search that
// succeeds is paid for by the text that it passes. One that fails is not, so
// after the first the last run of each length is noted, and no other fails.
type codeSpans struct {
	text    []byte
	lastRun map[int]int // by length, its offset
}

// at returns the code that the backticks at i open, which is empty if nothing
// closes them, and the offset to read on from.
func (c *codeSpans) at(i int) (start, end, next int) {
	length := run(c.text[i:], '`', len(c.text))
	start = i + length
	if c.lastRun != nil && c.lastRun[length] < start {
		return start, start, start
	}
	for at, n := c.nextRun(start); n > 0; at, n = c.nextRun(at + n) {
		if n == length {
			return start, at, at + n
		}
	}
	c.lastRun = map[int]int{}
	for at, n := c.nextRun(start); n > 0; at, n = c.nextRun(at + n) {
		c.lastRun[n] = at
	}
	return start, start, start
}

// nextRun returns the first run of backticks at or after from. Its length is 0 if there is none.
func (c *codeSpans) nextRun(from int) (at, length int) {
	i := bytes.IndexByte(c.text[from:], '`')
	if i < 0 {
		return 0, 0
	}
	return from + i, run(c.text[from+i:], '`', len(c.text))
}
