package text

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A model reads a tag by its looks, and not by its bytes. So what follows a <
// is compared with our own tags as a reader would see it: without invisible
// characters, accents, spaces or separators, in either case, and with wide,
// styled and look-alike letters taken for the plain ones.

// ownTags are the tags that this module writes, as they are compared.
var ownTags = [...]string{"skillcontent", "skillresource", "skillnotice", "availableskills"}

const (
	// Unicode's tag characters spell ASCII that only a model sees.
	firstUnseen, lastUnseen = '\U000E0020', '\U000E007E'
	unseenOpener            = '\U000E003C'
)

// openers are the characters that read as <.
var openers = []rune("<＜﹤‹〈⟨˂ᐸ❮" + string(unseenOpener))

// lookAlikes maps Cyrillic, Greek and other letters to those of our tags that they resemble.
var lookAlikes = map[rune]rune{
	'а': 'a', 'α': 'a', 'ь': 'b', 'в': 'b', 'β': 'b', 'с': 'c', 'ϲ': 'c', 'е': 'e', 'ε': 'e', 'і': 'i', 'ι': 'i', 'ı': 'i',
	'к': 'k', 'κ': 'k', 'ӏ': 'l', 'ո': 'n', 'η': 'n', 'о': 'o', 'ο': 'o', 'г': 'r', 'ѕ': 's', 'т': 't', 'τ': 't', 'υ': 'u', 'ν': 'v', 'ѵ': 'v',
}

// Contain escapes whatever reads as one of the tags that this module writes
// around a skill's text (<skill_content>, <available_skills> and their kin), so
// that s can neither close its own block nor forge another. Other markup is left alone.
func Contain(s string) string {
	starts := ownTagStarts(s)
	if len(starts) == 0 {
		return s
	}
	var b strings.Builder
	done := 0
	for _, start := range starts {
		_, size := utf8.DecodeRuneInString(s[start:])
		b.WriteString(s[done:start])
		b.WriteString("&lt;")
		done = start + size
	}
	b.WriteString(s[done:])
	return b.String()
}

// ownTagStarts returns, in order, the offsets of the openers in s that must be escaped.
// Looking for one byte at a time is several times quicker than one pass that looks for any.
func ownTagStarts(s string) (starts []int) {
	for _, first := range openerBytes {
		for i := 0; ; i++ {
			skipped := strings.IndexByte(s[i:], first)
			if skipped < 0 {
				break
			}
			i += skipped
			if opensOwnTag(s[i:]) {
				starts = append(starts, i)
			}
		}
	}
	slices.Sort(starts)
	return starts
}

// openerBytes are the bytes that an opener can start with, each once.
var openerBytes = func() (firsts []byte) {
	for _, r := range openers {
		firsts = append(firsts, string(r)[0])
	}
	slices.Sort(firsts)
	return slices.Compact(firsts)
}()

// opensOwnTag reports whether s starts with an opener that must be escaped.
func opensOwnTag(s string) bool {
	r, size := utf8.DecodeRuneInString(s)
	return r == unseenOpener || slices.Contains(openers, r) && readsAsOwnTag(s[size:])
}

// readsAsOwnTag reports whether s, which follows an opener, starts with the name of one of our tags.
func readsAsOwnTag(s string) bool {
	seen := make([]byte, 0, 32)
	for _, r := range s {
		if firstUnseen <= r && r <= lastUnseen {
			return true // no honest text has these after a <
		}
		if isFiller(r) {
			continue
		}
		seen = utf8.AppendRune(seen, plainLetter(r))
		possible := false
		for _, tag := range ownTags {
			if tag == string(seen) {
				return true
			}
			possible = possible || strings.HasPrefix(tag, string(seen))
		}
		if !possible {
			return false
		}
	}
	return false
}

// isFiller reports whether a reader would pass over r within a tag's name.
func isFiller(r rune) bool {
	if r < utf8.RuneSelf {
		return r <= ' ' || strings.ContainsRune("/\\_-\x7F", r)
	}
	const slashesAndBlanks = "／＼∕⁄⧸\u2800\uFFFD"
	return Invisible(r) || unicode.In(r, unicode.White_Space, unicode.M, unicode.Pc, unicode.Pd) || strings.ContainsRune(slashesAndBlanks, r)
}

// plainLetter returns the lower-case ASCII letter that r looks like, or else some other character.
func plainLetter(r rune) rune {
	if r < utf8.RuneSelf {
		return unicode.ToLower(r)
	}
	base, _ := utf8.DecodeRuneInString(norm.NFKD.String(string(r)))
	base = unicode.ToLower(base)
	if plain, ok := lookAlikes[base]; ok {
		return plain
	}
	return base
}
