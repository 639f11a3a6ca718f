package rank

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// Most of any text is a few thousand short ASCII words, again and again. A
// tokenizer reads such a word as a number in base 37, and remembers the term of
// each number that it has met lately. Anything else goes to appendTerms, whose
// results it always gives.

const (
	radix       = 1 + 10 + 26
	longestMemo = 12 // so many letters fit 64 bits, and no two words share a number
	memoBits    = 14
)

// digits has the value of each ASCII letter or digit, whatever its case, and 0 for any other byte.
var digits = func() (values [256]uint8) {
	const alphabet = "0123456789abcdefghijklmnopqrstuvwxyz"
	capitals := strings.ToUpper(alphabet)
	for i := range len(alphabet) {
		values[alphabet[i]] = uint8(i + 1)
		values[capitals[i]] = uint8(i + 1)
	}
	return values
}()

type tokenizer struct {
	terms []term // read so far
	memo  [1 << memoBits]struct {
		word uint64
		term term
	}
}

var tokenizers = sync.Pool{New: func() any { return new(tokenizer) }}

func borrowTokenizer() *tokenizer { return tokenizers.Get().(*tokenizer) }

func (z *tokenizer) release() {
	z.terms = z.terms[:0]
	tokenizers.Put(z)
}

// termsOf returns the terms of s, in order.
func termsOf(s string) []term {
	z := borrowTokenizer()
	defer z.release()
	return slices.Clone(z.split(s, false))
}

// split returns the terms of s alone, which are good until the next call.
func (z *tokenizer) split(s string, singles bool) []term {
	z.terms = z.terms[:0]
	z.read(s, singles)
	return z.terms
}

// read adds the terms of s.
func (z *tokenizer) read(s string, singles bool) {
	for i := 0; i < len(s); i++ {
		if digits[s[i]] == 0 && s[i] < utf8.RuneSelf {
			continue
		}
		start := i
		var word uint64
		for ; i < len(s) && digits[s[i]] != 0; i++ {
			word = word*radix + uint64(digits[s[i]])
		}
		mayGoOn := i < len(s) && (s[i] >= utf8.RuneSelf || isNameSign(rune(s[i])))
		if mayGoOn || i-start > longestMemo {
			for i < len(s) && s[i] > ' ' {
				i++
			}
			z.terms = appendTerms(z.terms, s[start:i], singles)
			continue
		}
		known := &z.memo[word*0x9E3779B97F4A7C15>>(64-memoBits)]
		if known.word != word {
			known.word = word
			known.term = wordTerm(s[start:i])
		}
		if known.term != noTerm {
			z.terms = append(z.terms, known.term)
		}
	}
}
