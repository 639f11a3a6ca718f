package scan

import (
	"iter"
	"math/bits"
	"strings"
)

// A prefixSet finds where any of a few strings start, in one pass over a text.
// Regular expressions are tried only there, which is many times quicker than
// letting them search.
type prefixSet struct {
	prefixes []string
	// Bit i of leads[n][c] says that prefix i can have c as its byte n.
	leads [3][256]uint32
}

// newPrefixSet takes up to 32 prefixes of two bytes or more. They match in any letter case.
func newPrefixSet(prefixes []string) *prefixSet {
	set := &prefixSet{prefixes: prefixes}
	for i, prefix := range prefixes {
		for n := range set.leads {
			for c := range 256 {
				if n >= len(prefix) || lower(byte(c)) == lower(prefix[n]) {
					set.leads[n][c] |= 1 << i
				}
			}
		}
	}
	return set
}

// all yields each offset in s at which a prefix starts, with that prefix's index.
func (set *prefixSet) all(s string) iter.Seq2[int, int] {
	return func(yield func(offset, index int) bool) {
		for at := set.next(s, 0); at >= 0; at = set.next(s, at+1) {
			for possible := set.possible(s[at], s[at+1], s[at+2]); possible != 0; possible &= possible - 1 {
				i := bits.TrailingZeros32(possible)
				if hasPrefixFold(s[at:], set.prefixes[i]) && !yield(at, i) {
					return
				}
			}
		}
	}
}

// next returns the first offset, not before from, at which a prefix may start, or -1.
func (set *prefixSet) next(s string, from int) int {
	for at := from; at < len(s)-2; at++ {
		if set.possible(s[at], s[at+1], s[at+2]) != 0 {
			return at
		}
	}
	return -1
}

func (set *prefixSet) possible(a, b, c byte) uint32 {
	return set.leads[0][a] & set.leads[1][b] & set.leads[2][c]
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

func isLetter(c byte) bool { return 'a' <= lower(c) && lower(c) <= 'z' }

// startsWord reports whether no letter comes before s[at], other than one that
// ends an escape such as \n or %3D.
func startsWord(s string, at int) bool {
	if at == 0 || !isLetter(s[at-1]) {
		return true
	}
	before := s[:at-1]
	return strings.HasSuffix(before, `\`) || len(before) >= 2 && before[len(before)-2] == '%'
}
