package rank

import (
	"strings"
	"sync/atomic"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

type runeKind uint8

const (
	separator runeKind = iota + 1
	letter             // or digit, or accent
	unspaced           // of a script whose words spaces do not mark out
)

func kindOf(r rune) runeKind {
	switch {
	case !unicode.In(r, unicode.L, unicode.M, unicode.N), unicode.Is(unicode.Variation_Selector, r):
		return separator
	case r == 'ー', unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai):
		return unspaced
	}
	return letter
}

// normalize gives one form to full-width letters, half-width kana and combining accents. It is slow, and most text has none of them.
func normalize(s string) string {
	for _, r := range s {
		if classOf(r)&needsNormalizing != 0 {
			return norm.NFKC.String(s)
		}
	}
	return s
}

// isSettled reports whether r gives the same terms with and without normalizing, among others of which that holds.
func isSettled(r rune) bool {
	s := string(r)
	if joinsPrevious := !norm.NFKC.PropertiesString(s).BoundaryBefore(); joinsPrevious {
		return false
	}
	normal := norm.NFKC.String(s)
	counts := func(r rune) bool { return kindOf(r) != separator || isNameSign(r) }
	return normal == s || !strings.ContainsFunc(s+normal, counts)
}

// A runeClass is a kind, with a flag. Finding it takes many searches of Unicode's tables, so it is kept. It is never 0.
type runeClass uint32

const needsNormalizing runeClass = 1 << 8

func (c runeClass) kind() runeKind { return runeKind(c) }

// runeClasses covers the planes with the living scripts and the emoji. Only the pages that are used take memory.
var runeClasses [1 << 17]atomic.Uint32

func classOf(r rune) runeClass {
	if int(r) >= len(runeClasses) {
		return classify(r)
	}
	class := runeClass(runeClasses[r].Load())
	if class == 0 {
		class = classify(r)
		runeClasses[r].Store(uint32(class))
	}
	return class
}

func classify(r rune) runeClass {
	class := runeClass(kindOf(r))
	if !isSettled(r) {
		class |= needsNormalizing
	}
	return class
}
