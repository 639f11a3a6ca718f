// Package spec holds the specification's rules for names and fields.
package spec

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// The specification's limits, in characters.
const (
	MaxName          = 64
	MaxDescription   = 1024
	MaxCompatibility = 500
)

// IsField reports whether key is one of the specification's six.
func IsField(key string) bool {
	return slices.Contains([]string{"name", "description", "license", "compatibility", "metadata", "allowed-tools"}, key)
}

// NameProblem says what the specification has against a name, or "".
func NameProblem(name string) string {
	name = norm.NFKC.String(strings.TrimSpace(name))
	switch {
	case name == "":
		return "the name is empty"
	case utf8.RuneCountInString(name) > MaxName:
		return "the name has over 64 characters"
	case name != strings.ToLower(name):
		return "the name has capital letters"
	case strings.ContainsFunc(name, func(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsNumber(r) }):
		return "the name has characters other than letters, digits and hyphens"
	case strings.Contains("-"+name+"-", "--"):
		return "the name starts or ends with a hyphen, or has two in a row"
	}
	return ""
}

// Slug returns a name of ASCII that every loader and protocol accepts. One that
// already is comes back as it is. Where letters are lost, a checksum keeps it apart.
func Slug(name string) string {
	var words strings.Builder
	words.Grow(len(name))
	lost := false
	between := false // words
	for _, r := range strings.ToLower(norm.NFKD.String(name)) {
		switch {
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
			if between && words.Len() > 0 {
				words.WriteByte('-')
			}
			words.WriteRune(r)
			between = false
		case !unicode.IsMark(r):
			lost = lost || unicode.IsLetter(r)
			between = true
		}
	}
	slug := words.String()
	if lost || slug == "" || len(slug) > MaxName {
		return Distinct(slug, name)
	}
	return slug
}

// Distinct returns slug with a checksum of key at its end.
func Distinct(slug, key string) string {
	if slug = strings.TrimRight(slug[:min(len(slug), MaxName-9)], "-"); slug == "" {
		slug = "skill"
	}
	return fmt.Sprintf("%s-%08x", slug, crc32.ChecksumIEEE([]byte(key)))
}
