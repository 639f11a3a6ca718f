// Package header is the one reader of a SKILL.md's header.
//
// It finds the header, splits it into entries at each unindented key, and takes
// a value that is simple text as it stands. Every other value goes to the
// YAML library, and is raw text if the library refuses it. That one rule is both
// the repair of damaged headers and the fast path.
package header

import (
	"errors"
	"io"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/text"
)

const (
	// Chunk is the most that Read asks for at a time.
	Chunk  = 4 << 10
	glance = 1 << 10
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

// Parse reads the header of a whole SKILL.md.
func Parse(s string) *Header {
	h := &Header{}
	h.parse(s[:min(len(s), Limit)], true, len(s) >= Limit)
	return h
}

// ParseStart reads the header from the start of a SKILL.md. ok is false if the result depends on what follows.
func ParseStart(s string) (h *Header, ok bool) {
	if len(s) >= Limit {
		return Parse(s), true
	}
	h = &Header{}
	return h, h.parse(strings.TrimSuffix(s, "\n")+"\n", false, false) && !h.Fatal
}

// A Reader reads one header after another in the same memory.
type Reader struct {
	Buf     [Limit]byte
	header  Header
	decoder text.Decoder
}

// Read reads from f into r.Buf until it has the header, which is good until the
// next call. It returns how many bytes it read. size saves it a read at the end.
func (r *Reader) Read(f io.Reader, size int64) (h *Header, n int, err error) {
	h = &r.header
	for {
		room := Chunk - n%Chunk
		if n == 0 && size > Chunk { // nearly every header ends this soon, and copying more is a tenth of the work
			room = glance
		}
		want := room
		if rest := size - int64(n); rest > 0 && rest < int64(room) {
			want = int(rest)
		}
		m, err := io.ReadAtLeast(f, r.Buf[n:n+room], want)
		n += m
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, n, err
		}
		if h.parse(r.decoder.Decode(r.Buf[:n]), m < room || n == Limit, n == Limit) {
			return h, n, nil
		}
	}
}

func (h *Header) reset() { *h = Header{entries: h.entries[:0]} }

// parse reads s, the start of a file. It reports false if the result depends on
// what follows, unless s is the last that will be read. cut says that s ends at
// the limit, not at the end of the file.
func (h *Header) parse(s string, last, cut bool) bool {
	if !last {
		s = s[:strings.LastIndexByte(s, '\n')+1]
	} else if !strings.Contains(s, "\n") {
		s = strings.ReplaceAll(s, "\r", "\n") // old Mac line ends; offsets stay the same
	}
	h.reset()
	if !h.locate(s, last, cut) {
		return false
	}
	if !h.Fatal {
		h.summarize()
	}
	if h.Fatal || h.Description != "" {
		return true
	}
	lead, found := lead(s[h.Body:])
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
	return found || last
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
	h.ManualOnly = h.flag("disable-model-invocation", true)
	h.ModelOnly = h.flag("user-invocable", false)
}

// flag reports whether key has its restrictive value, or one that cannot be read.
func (h *Header) flag(key string, restrictive bool) bool {
	e := h.find(key)
	if e == nil {
		return h.strayFlag(key, restrictive)
	}
	value, ok := Bool(h.Text(key))
	if !ok {
		h.note(diag.BadFlag.At(e.line, key))
	}
	return !ok || value == restrictive
}

// strayFlag reports a line that sets key to anything but its permissive value
// from the wrong place: indented, nested or with = for its colon.
func (h *Header) strayFlag(key string, restrictive bool) bool {
	if !strings.Contains(h.block, "voca") { // of "invocation" and "invocable"; a rare first letter is quick to find
		return false
	}
	for _, e := range h.entries {
		if e.value == "" || strings.ContainsAny(e.value[:1], "|>") {
			continue // a block may quote the flag
		}
		for line := range strings.Lines(e.raw) {
			name, value, assigns := strings.Cut(strings.Replace(line, "=", ":", 1), ":")
			if !assigns || !sameKey(strings.Trim(name, " \t-\"'"), key) {
				continue
			}
			if set, ok := Bool(strings.Trim(value, " \t\r\n\"',")); !ok || set == restrictive {
				h.note(diag.StrayFlag.At(e.line, key))
				return true
			}
		}
	}
	return false
}

// Bool reads a boolean in any of the spellings that harnesses accept.
func Bool(s string) (value, ok bool) {
	switch strings.ToLower(s) {
	case "true", "yes", "on", "1":
		return true, true
	case "false", "no", "off", "0":
		return false, true
	}
	return false, false
}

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

func (h *Header) fail(n diag.Note) { h.Notes, h.Fatal = []diag.Note{n}, true }

func isRelativePath(s string) bool {
	return len(s) < 1024 && !strings.ContainsAny(s, " \n") &&
		(strings.HasPrefix(s, "../") || strings.HasPrefix(s, "./") || strings.HasSuffix(strings.ToLower(s), ".md"))
}
