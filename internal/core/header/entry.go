package header

import (
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/skills/skills/internal/core/diag"
)

// An entry is one top-level key with all its lines.
type entry struct {
	key    string
	source string // all its lines
	raw    string // all that follows the colon
	value  string // raw without surrounding space and trailing comment lines
	line   int
	node   *yaml.Node // the decoded value, once asked for
}

// split cuts s[start:end] into entries at each unindented key.
func (h *Header) split(s string, start, end int) {
	h.block = s[start:end]
	h.entries = slices.Grow(h.entries[:0], 8)
	var e *entry
	at, from := 0, 0
	for i, n := start, lineAt(s, start); i < end; n++ {
		line, next := cutLine(s[:end], i)
		key, colon, isKey := cutKey(line)
		if isKey {
			h.entries = append(h.entries, entry{key: key, line: n})
			e, at, from = &h.entries[len(h.entries)-1], i, i+colon
		}
		if e != nil {
			e.source, e.raw = s[at:next], s[from:next]
			if line != "" && line[0] != '#' {
				e.value = e.raw
			}
		}
		i = next
	}
	for i := range h.entries {
		h.entries[i].value = strings.TrimSpace(h.entries[i].value)
	}
}

// cutKey returns the key that line starts with, and the offset after its colon.
func cutKey(line string) (key string, after int, ok bool) {
	if line == "" || strings.IndexByte(" \t#-*>|[]{}`!&@%,?:<", line[0]) >= 0 {
		return "", 0, false
	}
	head := line[:min(len(line), 128)]
	for i := 0; ; i++ {
		n := strings.IndexByte(head[i:], ':')
		if n < 0 {
			break
		}
		i += n
		key = strings.TrimRight(line[:i], " \t")
		if i+1 == len(line) || strings.IndexByte(" \t\r\n", line[i+1]) >= 0 || knownKey(key) {
			if q := key[0]; q == '"' || q == '\'' {
				key, ok = unquote(key)
				return key, i + 1, ok
			}
			// Many words before a colon are a sentence that lost its indentation.
			return key, i + 1, strings.Count(key, " ") < 4 && !strings.HasPrefix(key, "\u00a0")
		}
	}
	if key, _, ok = strings.Cut(head, "："); ok && knownKey(key) {
		return key, len(key) + len("："), true
	}
	return "", 0, false
}

// knownKey reports whether key is one that discovery acts on.
func knownKey(key string) bool {
	return key == "name" || key == "description" || sameKey(key, "disable-model-invocation") || sameKey(key, "user-invocable")
}

func isWord(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	})
}

// sameKey compares a key with a lower-case one, whatever its case and separators.
func sameKey(key, want string) bool {
	for {
		switch {
		case key == "" || want == "":
			return key == want
		case key[0]|0x20 == want[0] || key[0] == want[0]:
			key, want = key[1:], want[1:]
		case len(key) > 1 && (key[0] == '-' || key[0] == '_' || key[0] == ' '):
			key = key[1:]
		case want[0] == '-' || want[0] == '_':
			want = want[1:]
		default:
			return false
		}
	}
}

// find returns the last entry for key, or else for another spelling of it.
func (h *Header) find(key string) *entry {
	var exact, alike *entry
	for i := range h.entries {
		switch e := &h.entries[i]; {
		case e.key == key:
			if exact != nil {
				h.note(diag.Duplicate.At(e.line, key))
			}
			exact = e
		case sameKey(e.key, key):
			alike = e
		}
	}
	if exact != nil {
		return exact
	}
	return alike
}

// Line returns the line of key, or 1 if the header lacks it.
func (h *Header) Line(key string) int {
	if e := h.find(key); e != nil {
		return e.line
	}
	return 1
}
