package store

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/skills/skills/internal/core/media"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/withhold"
)

// diff returns how next differs from old, in the unified format. It is "" only
// if their digests are equal. A reviewer must see all that a model would, so only
// withheld and binary files are named without their content.
func diff(name string, old content, next folder) string {
	// What an earlier install copied from a link is as secret as the link's target.
	leftOut := map[string]bool{}
	for _, p := range next.withheld {
		leftOut[p] = true
	}
	isSecret := func(p string) bool {
		for at := p; at != "."; at = path.Dir(at) {
			if leftOut[at] {
				return true
			}
		}
		return withhold.InSkill(p)
	}
	var b strings.Builder
	for _, p := range changedPaths(old, next.files) {
		was, had := old[p]
		is, has := next.files[p]
		label := name + "/" + strings.ReplaceAll(spell(p), "\n", `\n`)
		if has {
			b.WriteString(diffKind(label, "executable", was.isExecutable(), is.isExecutable()))
			b.WriteString(diffKind(label, "a link", was.isLink(), is.isLink()))
		}
		b.WriteString(diffKind(label, "an empty folder", was.mode.IsDir(), is.mode.IsDir()))
		had = had && !was.mode.IsDir()
		has = has && !is.mode.IsDir()
		if had == has && bytes.Equal(was.data, is.data) {
			continue
		}
		from := "a/" + label
		to := "b/" + label
		if !had {
			from = "/dev/null"
		}
		if !has {
			to = "/dev/null"
		}
		if isSecret(p) {
			fmt.Fprintf(&b, "--- %s\n+++ %s\nNot shown: the file is withheld\n", from, to)
			continue
		}
		b.WriteString(diffFile(p, from, to, was.data, is.data))
	}
	return b.String()
}

// diffKind returns a line if a path has become, or has ceased to be, of some kind.
func diffKind(label, kind string, was, is bool) string {
	switch {
	case was == is:
		return ""
	case is:
		return fmt.Sprintf("b/%s: now %s\n", label, kind)
	}
	return fmt.Sprintf("b/%s: no longer %s\n", label, kind)
}

// diffFile returns the difference of one file. Its time is linear, since udiff
// stops looking for the shortest script after a fixed number of edits.
func diffFile(name, from, to string, was, is []byte) string {
	wasBinary := isTrulyBinary(name, was)
	isBinary := isTrulyBinary(name, is)
	var before, after string
	if !wasBinary {
		before = readable(was)
	}
	if !isBinary {
		after = readable(is)
	}
	shown := udiff.Unified(from, to, before, after)
	sizes := fmt.Sprintf("%d bytes become %d\n", len(was), len(is))
	switch {
	case len(was) == 0 && len(is) == 0:
		return fmt.Sprintf("--- %s\n+++ %s\nThe file is empty\n", from, to)
	case shown == "":
		return fmt.Sprintf("--- %s\n+++ %s\nNot shown: %s", from, to, sizes)
	case wasBinary || isBinary:
		return shown + "The binary side is not shown: " + sizes
	}
	return shown
}

// isTrulyBinary reports whether neither a model nor an interpreter would take a
// file for text. It is far stricter than a registry, for which one NUL is enough.
func isTrulyBinary(name string, data []byte) bool {
	if _, binary := media.Type(name, data); !binary {
		return false
	}
	// With a byte that is no UTF-8 for its content, only its name can make a file text.
	if _, binary := media.Type(name, []byte{0xFF}); !binary {
		return false
	}
	if startsAsScript(data) {
		return false
	}
	// NULs do not count, since they pad text as cheaply as anything else. Without
	// any, bytes that are no UTF-8 are the letters of another encoding.
	hasNUL := bytes.IndexByte(data, 0) >= 0
	odd, all := 0, 0
	for _, r := range text.Borrow(data) {
		if r == 0 {
			continue
		}
		all++
		isControl := r < ' ' && !unicode.IsSpace(r)
		isNoLetter := r == utf8.RuneError && hasNUL
		if isControl || isNoLetter {
			odd++
		}
	}
	return all == 0 || odd > 1 && odd > all/20
}

var plainFirstLine = regexp.MustCompile(`\A[\t\r\n]*[\t\r -~]{4,}\n`)

// startsAsScript reports whether a shell would begin to run data, whatever follows.
func startsAsScript(data []byte) bool {
	if bytes.HasPrefix(data, []byte("%PDF-")) {
		return false
	}
	return bytes.HasPrefix(data, []byte("#!")) || plainFirstLine.Match(data)
}

var plainRun = regexp.MustCompile(`[ -~]{8}`)

// readable returns a file as text for a reviewer.
func readable(data []byte) string {
	isUTF16 := bytes.HasPrefix(data, []byte("\xFF\xFE")) || bytes.HasPrefix(data, []byte("\xFE\xFF"))
	if !isUTF16 {
		return spell(string(data))
	}
	decoded := "[UTF-16]\n" + spell(text.Borrow(data))
	// A shell ignores the mark, and runs what a model would read as other letters.
	if plainRun.Match(data) {
		return decoded + "\n[as bytes]\n" + spell(string(data))
	}
	return decoded
}

// spell writes out what a reviewer could not see in s: invisible characters,
// bytes that are no UTF-8, and what would move a terminal's cursor.
func spell(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		isLayout := r == '\n' || r == '\t' || strings.HasPrefix(s, "\r\n")
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case !isLayout && (unicode.IsControl(r) || text.Invisible(r)):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}
