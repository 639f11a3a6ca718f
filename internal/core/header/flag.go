package header

import (
	"strings"

	"github.com/skills/skills/internal/core/diag"
)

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
