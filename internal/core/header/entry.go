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
	var e *entry               // the one that the lines now belong to
	var keyStart, rawStart int // its offsets in s
	number := lineAt(s, start)
	for i := start; i < end; number++ {
		line, next := cutLine(s[:end], i)
		if key, afterColon, isKey := cutKey(line); isKey {
			h.entries = append(h.entries, entry{key: key, line: number})
			e = &h.entries[len(h.entries)-1]
			keyStart = i
			rawStart = i + afterColon
		}
		i = next
		if e == nil {
			continue
		}
		e.source = s[keyStart:next]
		e.raw = s[rawStart:next]
		if line != "" && line[0] != '#' {
			e.value = e.raw
		}
	}
	for i := range h.entries {
		h.entries[i].value = strings.TrimSpace(h.entries[i].value)
	}
}

// isQuoted reports whether s starts with a quote.
func isQuoted(s string) bool { return s != "" && (s[0] == '"' || s[0] == '\'') }

// isOneOf reports whether c is among the bytes of set.
func isOneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }

// cutKey returns the key that line starts with, and the offset after its colon.
// A known key is also taken with no space after its colon, or with a wide colon.
func cutKey(line string) (key string, after int, ok bool) {
	const (
		startsNoKey = " \t#-*>|[]{}`!&@%,?:<"
		maxKey      = 128
		wideColon   = "："
	)
	if line == "" || isOneOf(line[0], startsNoKey) {
		return "", 0, false
	}
	head := line[:min(len(line), maxKey)]
	for {
		n := strings.IndexByte(head[after:], ':')
		if n < 0 {
			break
		}
		key = strings.TrimRight(line[:after+n], " \t")
		after += n + 1
		endsKey := after == len(line) || isOneOf(line[after], " \t\r\n")
		if !endsKey && !knownKey(key) {
			continue
		}
		if isQuoted(key) {
			key, ok = unquote(key)
			return key, after, ok
		}
		// Many words before a colon are a sentence that lost its indentation.
		isSentence := strings.Count(key, " ") >= 4
		isIndented := strings.HasPrefix(key, "\u00a0")
		return key, after, !isSentence && !isIndented
	}
	if key, _, ok = strings.Cut(head, wideColon); ok && knownKey(key) {
		return key, len(key) + len(wideColon), true
	}
	return "", 0, false
}

// The keys of the flags that say who may invoke a skill.
const (
	manualKey    = "disable-model-invocation"
	invocableKey = "user-invocable"
)

// knownKey reports whether key is one that discovery acts on.
func knownKey(key string) bool {
	if key == "name" || key == "description" {
		return true
	}
	return sameKey(key, manualKey) || sameKey(key, invocableKey)
}

// isWord reports whether s has only ASCII letters, digits, -, _ and dots.
func isWord(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool {
		inWord := unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_.", r)
		return r > unicode.MaxASCII || !inWord
	})
}

// sameKey compares a key with a lower-case one, whatever its case and separators.
func sameKey(key, want string) bool {
	for {
		switch {
		case key == "" || want == "":
			return key == want
		case key[0]|0x20 == want[0] || key[0] == want[0]:
			key = key[1:]
			want = want[1:]
		case len(key) > 1 && isKeySeparator(key[0]):
			key = key[1:]
		case want[0] == '-' || want[0] == '_':
			want = want[1:]
		default:
			return false
		}
	}
}

func isKeySeparator(c byte) bool { return c == '-' || c == '_' || c == ' ' }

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
