package text

import (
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

	// openers are the characters that read as <.
	openers = "<＜﹤‹〈⟨˂ᐸ❮" + string(unseenOpener)
)

// lookAlikes maps Cyrillic, Greek and other letters to those of our tags that they resemble.
var lookAlikes = map[rune]rune{
	'а': 'a', 'α': 'a', 'ь': 'b', 'в': 'b', 'β': 'b', 'с': 'c', 'ϲ': 'c', 'е': 'e', 'ε': 'e', 'і': 'i', 'ι': 'i', 'ı': 'i',
	'к': 'k', 'κ': 'k', 'ӏ': 'l', 'ո': 'n', 'η': 'n', 'о': 'o', 'ο': 'o', 'г': 'r', 'ѕ': 's', 'т': 't', 'τ': 't', 'υ': 'u', 'ν': 'v', 'ѵ': 'v',
}

// Contain escapes whatever reads as one of the tags that this module writes
// around a skill's text (<skill_content>, <available_skills> and their kin), so
// that s can neither close its own block nor forge another. Other markup is left alone.
func Contain(s string) string {
	var b strings.Builder
	done := 0
	for i := 0; i < len(s); i++ {
		if !startsOpener[s[i]] {
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if !strings.ContainsRune(openers, r) {
			continue
		}
		if r == unseenOpener || readsAsOwnTag(s[i+size:]) {
			b.WriteString(s[done:i])
			b.WriteString("&lt;")
			done = i + size
		}
	}
	if done == 0 {
		return s
	}
	return b.String() + s[done:]
}

// startsOpener has the first byte of each opener, which spares decoding the rest of a text.
var startsOpener = func() (starts [256]bool) {
	for _, r := range openers {
		starts[string(r)[0]] = true
	}
	return starts
}()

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
