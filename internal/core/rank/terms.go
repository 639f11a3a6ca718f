package rank

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

// A term is the hash of a stemmed word, or of a pair of Chinese or Japanese
// characters. The index keeps no text.
type term = uint32

const noTerm term = 0

func hash[T string | []byte](word T) term {
	h := uint64(len(word))
	for i := range len(word) {
		h = (h ^ uint64(word[i])) * 0x100000001B3
	}
	h = (h ^ h>>32) * 0x9E3779B97F4A7C15
	return term(h>>32) | 1 // never noTerm
}

// Terms returns the distinct terms of s, sorted.
func Terms(s string) []uint32 {
	terms := termsOf(s)
	slices.Sort(terms)
	return slices.Compact(terms)
}

// appendTerms appends the terms of s to out. A Chinese or Japanese character is a term
// by itself where it stands alone, or everywhere if singles is set.
func appendTerms(out []term, s string, singles bool) []term {
	s = normalize(s)
	for s != "" {
		var run string
		var kind runeKind
		run, kind, s = cutRun(s)
		switch kind {
		case unspaced:
			out = appendPairs(out, run, singles)
		case letter:
			if t := wordTerm(run); t != noTerm {
				out = append(out, t)
			}
		}
	}
	return out
}

// cutRun splits s after its first run of characters of one kind.
func cutRun(s string) (run string, kind runeKind, rest string) {
	end := len(s)
	for i, r := range s {
		if i == 0 {
			kind = classOf(r).kind()
		} else if classOf(r).kind() != kind {
			end = i
			break
		}
	}
	isOneLetter := kind == letter && end == 1
	if isOneLetter && end < len(s) && isNameSign(rune(s[end])) {
		end++
	}
	return s[:end], kind, s[end:]
}

// isNameSign reports whether r belongs to a single letter before it, as in C#, F# and C++.
func isNameSign(r rune) bool { return r == '#' || r == '+' }

// wordTerm returns noTerm for a stop word.
func wordTerm(word string) term {
	const longest = 32 // a longer word is a hash or a blob, and its start will do
	lower := make([]byte, 0, longest+utf8.UTFMax)
	for _, r := range word {
		if len(lower) >= longest {
			break
		}
		lower = utf8.AppendRune(lower, unicode.ToLower(r))
	}
	if isStop(lower) {
		return noTerm
	}
	return hash(stem(lower))
}

// appendPairs appends a term for each two neighbours in a run of unspaced characters.
func appendPairs(out []term, run string, singles bool) []term {
	const firstMeaningful = 0x3400 // those below, such as kana, are only sounds
	previous := 0
	for i, r := range run {
		end := i + utf8.RuneLen(r)
		if i > 0 {
			out = append(out, hash(run[previous:end]))
		}
		alone := end-i == len(run)
		if (alone || singles) && r >= firstMeaningful {
			out = append(out, hash(run[i:end]))
		}
		previous = i
	}
	return out
}
