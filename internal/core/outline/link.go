package outline

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/util"
)

const (
	maxOpenBrackets = 1000 // beyond them, the earliest are taken for text
	longDestination = 500  // bytes
)

// A Link is the destination of a link or image, and where in the text it is.
type Link struct {
	To     string
	Offset int
}

// Links returns the links and images of markdown, in order. What is in code or
// a block of HTML is none. A definition with a very long destination is given
// at its first use only, or a short text could stand for gigabytes.
func Links(markdown string) []Link {
	f := linkFinder{defined: map[string]string{}}
	if strings.Contains(markdown, "]:") { // a definition may come after its uses
		scan(markdown, func(b block) { definitions(b, f.define) })
	}
	if len(f.defined) == 0 && !strings.Contains(markdown, "](") {
		return nil
	}
	scan(markdown, f.read)
	// An image in a link ends first, but starts later.
	slices.SortFunc(f.found, func(a, b Link) int { return cmp.Compare(a.Offset, b.Offset) })
	return f.found
}

type linkFinder struct {
	defined map[string]string // destinations by folded label
	found   []Link
}

// A bracket is a [ or ![ that is not yet closed.
type bracket struct {
	at    int // of the [
	image bool
}

func (f *linkFinder) define(label, to []byte) {
	key := util.ToLinkReference(label)
	if _, taken := f.defined[key]; !taken {
		f.defined[key] = string(util.UnescapePunctuations(to))
	}
}

// read finds the links of one block. Each ] is tried with the nearest open bracket, once.
func (f *linkFinder) read(b block) {
	if b.kind == codeLine {
		return
	}
	text := b.text
	spans := codeSpans{text: text}
	var open []bracket
	lastLink := -1 // a link holds no other, so a bracket before this opens none
	for i := definitions(b, func(_, _ []byte) {}); i < len(text); {
		image := text[i] == '!' && hasByte(text, i+1, '[')
		switch {
		case isEscape(text, i):
			i += 2
		case text[i] == '`':
			_, _, i = spans.at(i)
		case text[i] == '[' || image:
			if image {
				i++
			}
			if len(open) == maxOpenBrackets {
				open = open[1:]
			}
			open = append(open, bracket{at: i, image: image})
			i++
		case text[i] == ']' && len(open) > 0:
			opener := open[len(open)-1]
			open = open[:len(open)-1]
			i++
			if !opener.image && opener.at < lastLink {
				continue
			}
			to, end, ok := f.target(text, opener.at, i)
			if !ok {
				continue
			}
			start := opener.at
			if opener.image {
				start--
			} else {
				lastLink = start
			}
			if to != "" {
				f.found = append(f.found, Link{To: to, Offset: b.offset + start})
			}
			i = end
		default:
			i++
		}
	}
}

// target returns where the bracketed text[start:after] leads, and where the link ends.
func (f *linkFinder) target(text []byte, start, after int) (to string, end int, ok bool) {
	if inline, end, ok := inlineTarget(text, after); ok {
		return string(util.UnescapePunctuations(inline)), end, true
	}
	if len(f.defined) == 0 {
		return "", 0, false
	}
	name, end, ok := label(text, after)
	if !ok {
		end = after
	}
	if util.IsBlank(name) { // [name] or [name][]
		name, _, ok = label(text[:after], start)
	}
	if !ok {
		return "", 0, false
	}
	key := util.ToLinkReference(name)
	to, ok = f.defined[key]
	if len(to) > longDestination {
		f.defined[key] = ""
	}
	return to, end, ok
}

// definitions calls define with each `[label]: destination "title"` that b
// starts with, and returns where they end.
func definitions(b block, define func(label, to []byte)) (end int) {
	if b.kind != paragraph {
		return 0
	}
	text := b.text
	for {
		name, i, ok := label(text, skipSpaces(text, end))
		if !ok || util.IsBlank(name) || !hasByte(text, i, ':') {
			return end
		}
		to, i, ok := destination(text, skipSpaces(text, i+1))
		if !ok {
			return end
		}
		if titled := skipTitle(text, i); endsLine(text, titled) {
			i = titled
		}
		if !endsLine(text, i) {
			return end
		}
		define(name, to)
		end = i
	}
}

// The functions below read one part of a link at text[i], and return where it
// ends. Each stops at the byte that would start another of its kind, or allows
// a fixed number of them, so that failed attempts do not read the same text
// again and again.

// inlineTarget reads `(destination "title")`.
func inlineTarget(text []byte, i int) (to []byte, end int, ok bool) {
	if !hasByte(text, i, '(') {
		return nil, 0, false
	}
	i = skipSpaces(text, i+1)
	if hasByte(text, i, ')') {
		return nil, i + 1, true
	}
	to, i, ok = destination(text, i)
	if !ok {
		return nil, 0, false
	}
	i = skipSpaces(text, skipTitle(text, i))
	return to, i + 1, hasByte(text, i, ')')
}

// label reads `[name]`.
func label(text []byte, i int) (name []byte, end int, ok bool) {
	const longest = 999 // as in CommonMark
	if !hasByte(text, i, '[') {
		return nil, 0, false
	}
	return enclosed(text[:min(len(text), i+longest+len("[]"))], i, ']')
}

// destination reads `<a path>`, or a word whose parentheses are in pairs.
func destination(text []byte, i int) (to []byte, end int, ok bool) {
	const deepest = 32 // as in cmark
	if hasByte(text, i, '<') {
		to, end, ok = enclosed(text, i, '>')
		return to, end, ok && bytes.IndexByte(to, '\n') < 0
	}
	depth := 0
	for end = i; end < len(text) && depth <= deepest; end++ {
		c := text[end]
		if isSpace(c) || c == ')' && depth == 0 {
			break
		}
		switch {
		case c == '(':
			depth++
		case c == ')':
			depth--
		case isEscape(text, end):
			end++
		}
	}
	return text[i:end], end, end > i && depth == 0
}

// skipTitle passes spaces and a title in quotes or parentheses. It returns i if there is none.
func skipTitle(text []byte, i int) int {
	start := skipSpaces(text, i)
	if start == i || start == len(text) {
		return i
	}
	kind := strings.IndexByte(`"'(`, text[start])
	if kind < 0 {
		return i
	}
	if _, end, ok := enclosed(text, start, `"')`[kind]); ok {
		return end
	}
	return i
}

// enclosed reads from the opening mark at text[i] to closer. Another opening mark fails it.
func enclosed(text []byte, i int, closer byte) (inside []byte, end int, ok bool) {
	for end = i + 1; end < len(text); end++ {
		switch {
		case text[end] == closer:
			return text[i+1 : end], end + 1, true
		case text[end] == text[i]:
			return nil, 0, false
		case isEscape(text, end):
			end++
		}
	}
	return nil, 0, false
}

func skipSpaces(text []byte, i int) int {
	for i < len(text) && isSpace(text[i]) {
		i++
	}
	return i
}

// endsLine reports whether only spaces are left of the line at i.
func endsLine(text []byte, i int) bool {
	next := skipSpaces(text, i)
	return next == len(text) || bytes.IndexByte(text[i:next], '\n') >= 0
}

func hasByte(text []byte, i int, c byte) bool { return i < len(text) && text[i] == c }
