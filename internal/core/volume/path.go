package volume

import (
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Abs turns a path of the host into a path on Disk.
func Abs(p string) (string, error) {
	p, err := filepath.Abs(p)
	return filepath.ToSlash(p), err
}

// Join appends a relative path to dir, without cleaning either.
func Join(dir, rel string) string { return strings.TrimSuffix(dir, "/") + "/" + rel }

// Parent returns the folder that holds p, or p itself at the top.
func Parent(p string) string {
	top := len(filepath.VolumeName(p)) + 1
	return p[:min(len(p), max(strings.LastIndexByte(p, '/'), top))]
}

// Rel returns p relative to dir, if it is dir (".") or lies below it.
func Rel(dir, p string) (string, bool) {
	if p == dir {
		return ".", true
	}
	rest, ok := strings.CutPrefix(p, strings.TrimSuffix(dir, "/"))
	if !ok || dir == "" || !strings.HasPrefix(rest, "/") {
		return "", false
	}
	return rest[1:], true
}

// Within reports whether p is dir or lies below it.
func Within(dir, p string) bool {
	_, ok := Rel(dir, p)
	return ok
}

// Key returns a spelling of p without its letter case and Unicode form. Whether
// those count is up to each file system, on any operating system.
func Key(p string) string {
	if isASCII(p) {
		return strings.ToLower(p)
	}
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, norm.NFC.String(p))
}

// Same reports whether some file system takes a and b for one path.
func Same(a, b string) bool {
	if isASCII(a) && isASCII(b) {
		return len(a) == len(b) && strings.EqualFold(a, b)
	}
	return Key(a) == Key(b)
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
