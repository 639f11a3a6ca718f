package header

import (
	"strings"

	"github.com/skills/skills/internal/core/diag"
)

// A header should lie between two lines of "---" at the very top. Real files also
// have text above it, a mangled fence, or only one fence or none. So the regular
// form is tried first, and otherwise a run of entries with a name or description
// is looked for near the top. Like parse, the methods here that take an ending
// report whether their result is settled.

const (
	nearTop      = 40 // lines within which a fenced header may start
	maxUnfenced  = 3  // lines of text that may stand above a header without a fence
	fenceTrimSet = "-\\ \t\r\n\u00a0\u2014\u2013\ufeff"
)

// cutLine returns the line of s that starts at i, and where the next one starts.
func cutLine(s string, i int) (line string, next int) {
	n := strings.IndexByte(s[i:], '\n')
	if n < 0 {
		return strings.TrimSuffix(s[i:], "\r"), len(s)
	}
	return strings.TrimSuffix(s[i:i+n], "\r"), i + n + 1
}

// locate finds the header in s and splits it.
func (h *Header) locate(s string, end ending) (settled bool) {
	first, next := cutLine(s, 0)
	if first = strings.TrimSpace(first); first == "---" || first == "---yaml" {
		if !h.fenced(s, next, end) {
			return false
		}
		if h.Fatal || h.find("name") != nil || h.find("description") != nil {
			return true
		}
	} else if opening, _ := cutLine(strings.TrimSpace(s), 0); isForeignFence(opening) {
		return h.foreign(s, end)
	}
	if len(h.entries) > 0 {
		return true
	}
	return h.misplaced(s, end)
}

// misplaced reads a header that does not start with a regular fence, or notes that there is none.
func (h *Header) misplaced(s string, end ending) (settled bool) {
	fence, start, sure := findStart(s)
	if start < 0 {
		isEmptyHeader := h.Closed && strings.TrimSpace(h.block) == ""
		if !isEmptyHeader {
			h.reset()
			h.note(diag.NoHeader.At(1, ""))
		}
		return sure || end != midFile
	}
	h.reset()
	h.Start = fence
	if fence == start {
		h.note(diag.BadFence.At(lineAt(s, start), "the header has no opening ---"))
		return h.unfenced(s, start, end)
	}
	h.note(diag.BadFence.At(lineAt(s, fence), "the opening --- is misspelt or not on the first line; any text above it is ignored"))
	return h.fenced(s, start, end)
}

func lineAt(s string, offset int) int { return 1 + strings.Count(s[:offset], "\n") }

// isFence reports whether line is dashes, as typed or as an editor mangled them.
func isFence(line string) bool {
	return strings.Trim(line, fenceTrimSet) == "" && strings.ContainsAny(line, "-\u2014\u2013")
}

func isCodeFence(line string) bool {
	line = strings.TrimLeft(line, " ")
	return strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~")
}

// findStart looks near the top for a run of entries with a name or description.
// It returns the offsets of the fence above them and of the first entry, which are
// equal if there is no fence, or else none. sure is false if s ended before the search did.
func findStart(s string) (fence, start int, sure bool) {
	const none = -1
	fence = none
	start = none
	inCode := false
	textAbove := 0 // lines
	next := 0
	for range nearTop {
		i := next
		if i == len(s) {
			break
		}
		var line string
		line, next = cutLine(s, i)
		undashed := strings.TrimLeft(line, "- ")
		isGlued := strings.HasPrefix(line, "---") && undashed != "" // as in "---name: tea"
		if isGlued && textAbove == 0 {
			fence = i
			i += len(line) - len(undashed)
			line = undashed
		}
		key, _, isKey := cutKey(line)
		switch {
		case isCodeFence(line):
			// A code block is an example, unless it wraps the whole file.
			inCode = !inCode && textAbove > 0
			fence = none
			start = none
		case inCode, strings.TrimSpace(line) == "":
		case isFence(line):
			fence = i
			start = none
		case isKey:
			if start == none {
				start = i
			}
			isAlike := sameKey(key, "name") || sameKey(key, "description")
			if isAlike && fence != none {
				return fence, start, true
			}
			isExact := key == "name" || key == "description"
			if isExact && textAbove <= maxUnfenced {
				return start, start, true
			}
		case start != none && isOneOf(line[0], " \t-"): // more of the entry above
		default:
			fence = none
			start = none
			textAbove++
		}
	}
	return none, none, next < len(s)
}

// fenced reads the entries from start up to the closing fence.
func (h *Header) fenced(s string, start int, end ending) (settled bool) {
	fence, body := h.findClosing(s, start)
	if body < 0 {
		return end != midFile && h.unfenced(s, start, end)
	}
	h.split(s, start, fence)
	if len(h.entries) == 0 && strings.Contains(h.block, ":") {
		h.adopt(h.decodeBlock()) // indented as a whole, or in braces
	} else if h.swallowsBody() {
		h.Notes = nil
		h.whole = nil
		return h.unfenced(s, start, endOfFile)
	}
	h.Body = body
	h.Closed = true
	return true
}

// findClosing returns the offsets of the first closing fence from start on, and of the body. Both are -1 without one.
func (h *Header) findClosing(s string, start int) (fence, body int) {
	for i := start; i < len(s); {
		line, next := cutLine(s, i)
		if body := h.closing(s, line, i, next); body >= 0 {
			return i, body
		}
		i = next
	}
	return -1, -1
}

// closing returns where the body starts if line, at offset i, closes a header, or -1.
func (h *Header) closing(s, line string, i, next int) int {
	if line == "..." { // YAML's own end of a document
		h.note(diag.BadFence.At(lineAt(s, i), "the header ends with ... and not ---"))
		return next
	}
	if !strings.HasPrefix(line, "---") && !strings.HasPrefix(line, `\---`) {
		return -1
	}
	if strings.TrimSpace(line) != "---" {
		h.note(diag.BadFence.At(lineAt(s, i), "the closing --- is misspelt or shares its line"))
	}
	if isFence(line) {
		return next
	}
	return i + len(line) - len(strings.TrimLeft(line, `\-`))
}

// swallowsBody reports that the closing fence is missing, and what was taken
// for it is a rule in the body, below a heading and prose.
func (h *Header) swallowsBody() bool {
	i := strings.Index(h.block, "\n#")
	if i < 0 {
		return false
	}
	prose := false
	for line := range strings.Lines(h.block[i+1:]) {
		key, _, isKey := cutKey(line)
		if isKey && knownKey(key) {
			return false
		}
		if !isKey && !isOneOf(line[0], "#- \t\r\n") {
			prose = true
		}
	}
	return prose && h.decodeBlock() == nil
}

// unfenced reads the entries from start for as long as they look like entries.
func (h *Header) unfenced(s string, start int, end ending) (settled bool) {
	afterEntries := start
	for i := start; i < len(s); {
		line, next := cutLine(s, i)
		if body := h.closing(s, line, i, next); body >= 0 {
			h.split(s, start, i)
			h.Body = body
			return true
		}
		afterBlank := i > afterEntries
		switch {
		case strings.TrimSpace(line) == "":
		case isFence(line):
			h.unclosed(s, start, afterEntries, next)
			return true
		case startsBody(s[i:], afterBlank):
			h.unclosed(s, start, afterEntries, afterEntries)
			return true
		default:
			afterEntries = next
		}
		i = next
	}
	switch end {
	case atLimit:
		h.fail(diag.LargeHeader.At(1, ""))
	case endOfFile:
		h.unclosed(s, start, afterEntries, afterEntries)
	}
	return end != midFile
}

// unclosed takes s[start:end] for a header that no regular fence closes.
func (h *Header) unclosed(s string, start, end, body int) {
	h.split(s, start, end)
	h.Body = body
	h.note(diag.Unclosed.At(lineAt(s, max(end-1, 0)), ""))
}

// startsBody reports whether the line that rest starts with, which is not blank, ends a header without a fence.
func startsBody(rest string, afterBlank bool) bool {
	line, next := cutLine(rest, 0)
	switch {
	case line[0] == ' ' || line[0] == '\t':
		return false
	case isCodeFence(line):
		return true
	case line[0] == '#': // a comment, not a heading, if a field follows at once
		below, _ := cutLine(rest, next)
		key, _, isKey := cutKey(below)
		return !isKey || !knownKey(key)
	case !afterBlank:
		return false
	}
	key, _, isKey := cutKey(line)
	if !isKey {
		return true
	}
	isLowerWord := key == strings.ToLower(key) && isWord(key)
	return !knownKey(key) && !isLowerWord
}
