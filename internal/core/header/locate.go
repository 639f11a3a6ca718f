package header

import (
	"encoding/json"
	"strings"
	"unicode"

	"github.com/adrg/frontmatter"
	"go.yaml.in/yaml/v3"

	"github.com/skills/skills/internal/core/diag"
)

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

// locate finds the header in s and splits it. It reports false if it needs more text.
func (h *Header) locate(s string, last, cut bool) bool {
	first, next := cutLine(s, 0)
	if first = strings.TrimSpace(first); first == "---" || first == "---yaml" {
		if !h.fenced(s, next, last, cut) {
			return false
		}
		if h.Fatal || h.find("name") != nil || h.find("description") != nil {
			return true
		}
	} else if opening, _ := cutLine(strings.TrimSpace(s), 0); foreignFence(opening) {
		return h.foreign(s, last)
	}
	if len(h.entries) > 0 {
		return true
	}

	fence, start, sure := findStart(s)
	switch {
	case start >= 0:
		h.reset()
		h.Start = fence
		if fence == start {
			h.note(diag.BadFence.At(lineAt(s, start), "the header has no opening ---"))
			return h.unfenced(s, start, last, cut)
		}
		h.note(diag.BadFence.At(lineAt(s, fence), "the opening --- is misspelt or not on the first line; any text above it is ignored"))
		return h.fenced(s, start, last, cut)
	case h.Closed && strings.TrimSpace(h.block) == "":
	default:
		h.reset()
		h.note(diag.NoHeader.At(1, ""))
	}
	return sure || last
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
// It returns the offsets of the fence above them, if any, and of the first entry,
// or -1. sure is false if s ended before the search did.
func findStart(s string) (fence, start int, sure bool) {
	fence, start = -1, -1
	inCode, above := false, 0
	for i, n := 0, 0; i < len(s); n++ {
		if n == nearTop {
			return -1, -1, true
		}
		line, next := cutLine(s, i)
		if rest := strings.TrimLeft(line, "- "); above == 0 && strings.HasPrefix(line, "---") && rest != "" {
			fence, i, line = i, i+len(line)-len(rest), rest // glued to the first entry
		}
		key, _, isKey := cutKey(line)
		switch {
		case isCodeFence(line):
			// A code block is an example, unless it wraps the whole file.
			inCode = !inCode && above > 0
			fence, start = -1, -1
		case inCode, strings.TrimSpace(line) == "":
		case isFence(line):
			fence, start = i, -1
		case isKey:
			if start < 0 {
				start = i
			}
			named := key == "name" || key == "description"
			if fence >= 0 && (named || sameKey(key, "name") || sameKey(key, "description")) {
				return fence, start, true
			}
			if named && above <= maxUnfenced {
				return start, start, true
			}
		case start >= 0 && strings.ContainsAny(line[:1], " \t-"):
		default:
			fence, start = -1, -1
			above++
		}
		i = next
	}
	return -1, -1, false
}

// fenced reads the entries from start up to the closing fence.
func (h *Header) fenced(s string, start int, last, cut bool) bool {
	end, body := start, -1
	for end < len(s) && body < 0 {
		line, next := cutLine(s, end)
		if body = h.closing(s, line, end, next); body < 0 {
			end = next
		}
	}
	if body < 0 {
		return last && h.unfenced(s, start, last, cut)
	}
	h.split(s, start, end)
	h.Body, h.Closed = body, true
	if len(h.entries) == 0 && strings.Contains(h.block, ":") {
		h.adopt(h.decodeBlock()) // indented as a whole, or in braces
	} else if h.swallowsBody() {
		h.Notes, h.Body, h.Closed, h.whole = nil, 0, false, nil
		return h.unfenced(s, start, true, false)
	}
	return true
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
		if key, _, ok := cutKey(line); ok && knownKey(key) {
			return false
		} else if !ok && !strings.ContainsAny(line[:1], "#- \t\r\n") {
			prose = true
		}
	}
	return prose && h.decodeBlock() == nil
}

// unfenced reads the entries from start for as long as they look like entries.
func (h *Header) unfenced(s string, start int, last, cut bool) bool {
	end, blank := start, false
	for i := start; ; {
		if i == len(s) {
			if cut {
				h.fail(diag.LargeHeader.At(1, ""))
			}
			if cut || !last {
				return cut
			}
			break
		}
		line, next := cutLine(s, i)
		if body := h.closing(s, line, i, next); body >= 0 {
			h.split(s, start, i)
			h.Body = body
			return true
		}
		if strings.TrimSpace(line) == "" {
			blank, i = true, next
			continue
		}
		key, _, isKey := cutKey(line)
		indented := line[0] == ' ' || line[0] == '\t'
		if isFence(line) {
			h.Body = next
			break
		}
		if isCodeFence(line) && !indented || (blank || line[0] == '#') && !indented && !resumes(s[i:], isKey, key) {
			break
		}
		blank, i, end = false, next, next
	}
	h.split(s, start, end)
	h.Body = max(h.Body, end)
	h.note(diag.Unclosed.At(lineAt(s, max(end-1, 0)), ""))
	return true
}

// resumes reports whether rest, after a blank line or at a #, is more header.
func resumes(rest string, isKey bool, key string) bool {
	if isKey {
		return knownKey(key) || key == strings.ToLower(key) && isWord(key)
	}
	if rest[0] != '#' {
		return false
	}
	// A comment, not a heading, if a field follows at once.
	_, next := cutLine(rest, 0)
	line, _ := cutLine(rest, next)
	key, _, isKey = cutKey(line)
	return isKey && knownKey(key)
}

func foreignFence(line string) bool {
	switch strings.TrimSpace(line) {
	case "+++", ";;;", "---toml", "---json":
		return true
	}
	return false
}

// foreign reads a TOML or JSON header.
func (h *Header) foreign(s string, last bool) bool {
	var fields map[string]any
	// The TOML library's memory grows with the square of a key's depth.
	const maxNesting = 500
	opening, next := cutLine(s, len(s)-len(strings.TrimLeftFunc(s, unicode.IsSpace)))
	block, _, _ := strings.Cut(s[next:], "\n"+opening[:3])
	if strings.Count(block, ".")+strings.Count(block, "{")+strings.Count(block, "[") > maxNesting {
		h.fail(diag.BadHeader.At(1, "it has over 500 dots and brackets"))
		return true
	}
	// It gets that block alone, so that it cannot take a later line for the fence.
	end := next + len(block)
	if end < len(s) {
		_, end = cutLine(s, end+1)
	}
	_, err := frontmatter.MustParse(strings.NewReader(s[:end]), &fields)
	var data []byte
	if err == nil {
		data, err = json.Marshal(fields) // JSON is YAML, so one decoder serves all three
	}
	var doc yaml.Node
	if err == nil {
		err = yaml.Unmarshal(data, &doc)
	}
	if err != nil {
		h.fail(diag.BadHeader.At(1, err.Error()))
		return last
	}
	h.adopt(doc.Content[0])
	for i := range h.entries {
		h.entries[i].line = 1
	}
	h.Body, h.Closed = end, true
	return true
}
