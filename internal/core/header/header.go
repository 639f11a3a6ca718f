// Package header is the one reader of a SKILL.md's header.
//
// It finds the header, splits it into entries at each unindented key, and takes
// a value that is simple text as it stands. Every other value goes to the
// YAML library, and is raw text if the library refuses it. That one rule is both
// the repair of damaged headers and the fast path.
package header

import (
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/text"
)

const (
	// Limit is how far into a file its header may reach.
	Limit = 64 << 10

	maxName        = 256
	maxDescription = 1024
)

// A Header is the top of a SKILL.md. Its strings may point into the whole text,
// so clone what stays resident.
type Header struct {
	Name, Description, WhenToUse, ArgumentHint string
	Paths                                      []string
	ManualOnly, ModelOnly                      bool

	// Start and Body are the offsets in the text of the opening fence and of
	// what follows the closing one. Both are 0 without a header.
	Start, Body int
	// Closed reports that both fences were found.
	Closed bool
	// Notes says what was repaired. If Fatal, the last one says why the file is no skill.
	Notes []diag.Note
	Fatal bool

	block   string // between the fences
	entries []entry
	whole   *yaml.Node // the block as the library reads it, once tried
	mu      sync.Mutex
}

// Lock is for callers that share a Header, since reading a value caches it and may
// add a note. The other methods do not lock: discovery shares nothing.
func (h *Header) Lock() { h.mu.Lock() }

// Unlock undoes Lock.
func (h *Header) Unlock() { h.mu.Unlock() }

// Parse reads the header of a whole SKILL.md. It is short enough to be inlined,
// which keeps the Header of a caller that does not store it off the heap.
func Parse(s string) *Header {
	h := &Header{}
	h.parseWhole(s)
	return h
}

func (h *Header) parseWhole(s string) {
	if len(s) >= Limit {
		h.parse(s[:Limit], atLimit)
		return
	}
	h.parse(s, endOfFile)
}

// ParseStart reads the header from the start of a SKILL.md. ok is false if the result depends on what follows.
func ParseStart(s string) (h *Header, ok bool) {
	if len(s) >= Limit {
		return Parse(s), true
	}
	h = &Header{}
	settled := h.parse(strings.TrimSuffix(s, "\n")+"\n", midFile)
	return h, settled && !h.Fatal
}

func (h *Header) reset() { *h = Header{entries: h.entries[:0]} }

// An ending says where the text that is being parsed stops.
type ending int

const (
	midFile   ending = iota // more can be read
	endOfFile               // it is the whole file
	atLimit                 // the rest will never be read
)

// parse reads s, the start of a file. It reports whether the result is settled.
// Only in midFile can it be unsettled, by depending on what follows.
func (h *Header) parse(s string, end ending) (settled bool) {
	if end == midFile {
		s = s[:strings.LastIndexByte(s, '\n')+1]
	} else if !strings.Contains(s, "\n") {
		s = strings.ReplaceAll(s, "\r", "\n") // old Mac line ends; offsets stay the same
	}
	h.reset()
	if !h.locate(s, end) {
		return false
	}
	if !h.Fatal {
		h.summarize()
	}
	if h.Fatal || h.Description != "" {
		return true
	}
	return h.describeFromBody(s) || end != midFile
}

// describeFromBody gives a file with no description the start of its body for one,
// or else says why it is no skill. It reports false if more text could change that.
func (h *Header) describeFromBody(s string) (settled bool) {
	lead, settled := lead(s[h.Body:])
	switch target := strings.TrimSpace(s); {
	case h.Body == 0 && isRelativePath(target):
		h.fail(diag.LinkAsText.At(1, target))
	case strings.Contains(lead, "\x00"):
		h.fail(diag.NotText.At(1, ""))
	case lead == "":
		h.fail(diag.Empty.At(1, ""))
	default:
		h.Description = h.valid(text.Clip(lead, maxDescription))
		h.note(diag.NoDescription.At(1, ""))
	}
	return settled
}

// summarize reads the fields that stay in memory.
func (h *Header) summarize() {
	h.Name = text.Line(h.Text("name"))
	h.Description = h.Text("description")
	if h.Description == "" { // an editor may have joined the lines
		h.Name, h.Description, _ = strings.Cut(h.Name, " description: ")
	} else if !strings.ContainsFunc(h.Description, func(r rune) bool { return !text.Invisible(r) && r != ' ' }) {
		h.Description = ""
	}
	if len(h.Name) > maxName {
		h.Name = ""
	}
	if h.Name == "" && h.Body > 0 {
		h.note(diag.NoName.At(1, ""))
	}
	if len(h.Description) > maxDescription {
		if n := utf8.RuneCountInString(h.Description); n > maxDescription {
			h.note(diag.Long.At(h.Line("description"), strconv.Itoa(n)))
		}
	}
	h.WhenToUse = h.Text("when_to_use")
	h.ArgumentHint = h.Text("argument-hint")
	h.Paths = h.List("paths", ",")
	h.ManualOnly = h.flag(manualKey, true)
	h.ModelOnly = h.flag(invocableKey, false)
}

// valid returns s as valid UTF-8, with a note if it was not.
func (h *Header) valid(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	h.note(diag.Encoding.At(1, ""))
	return strings.ToValidUTF8(s, "\uFFFD")
}

// note records n, unless a field that was read twice has already said the same.
func (h *Header) note(n diag.Note) {
	const most = 20
	for _, old := range h.Notes {
		if old.Code == n.Code && old.Line == n.Line {
			return
		}
	}
	if len(h.Notes) < most {
		h.Notes = append(h.Notes, n)
	}
}

// fail records why the file is no skill, in place of any other note.
func (h *Header) fail(n diag.Note) {
	h.Notes = []diag.Note{n}
	h.Fatal = true
}

// isRelativePath reports whether s could be the target of a link.
func isRelativePath(s string) bool {
	if len(s) >= 1024 || strings.ContainsAny(s, " \n") {
		return false
	}
	return hasPrefix(s, "../", "./") || strings.HasSuffix(strings.ToLower(s), ".md")
}
