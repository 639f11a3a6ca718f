package rank

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A term is the hash of a stemmed word, or of a pair of Chinese or Japanese
// characters. The index keeps no text.
type term = uint32

func hash(word []byte) term {
	h := uint64(len(word))
	for _, c := range word {
		h = (h ^ uint64(c)) * 0x100000001B3
	}
	h = (h ^ h>>32) * 0x9E3779B97F4A7C15
	return term(h>>32) | 1 // never 0
}

var lower = func() (t [utf8.RuneSelf]byte) {
	for c := range t {
		if unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)) {
			t[c] = byte(unicode.ToLower(rune(c)))
		}
	}
	return t
}()

// terms appends the terms of s to out. A Chinese or Japanese character is a term
// by itself where it stands alone, or everywhere if singles is set.
func terms(out []term, s string, singles bool) []term {
	const longest = 32      // a longer word is a hash or a blob, and its start will do
	s = norm.NFKC.String(s) // full-width letters, half-width kana, combining accents
	var buf [longest + utf8.UTFMax]byte
	word := buf[:0]
	var last rune  // the Chinese or Japanese character before this one
	alone := false // the last term is that character, and goes if a pair follows
	for i := 0; i <= len(s); {
		r, size := rune(' '), 1
		if i < len(s) {
			if r = rune(s[i]); r >= utf8.RuneSelf {
				r, size = utf8.DecodeRuneInString(s[i:])
			}
		}
		i += size
		unspaced := r >= 0x0E00 && isUnspaced(r)
		switch {
		case r < utf8.RuneSelf && lower[r] != 0:
			last = 0
			if len(word) < longest {
				word = append(word, lower[r])
			}
			continue
		case r >= utf8.RuneSelf && !unspaced && unicode.In(r, unicode.L, unicode.M, unicode.N) && !unicode.Is(unicode.Variation_Selector, r):
			last = 0
			if len(word) < longest {
				word = utf8.AppendRune(word, unicode.ToLower(r))
			}
			continue
		case len(word) == 1 && (r == '#' || r == '+'): // C#, F#, C++
			word = append(word, byte(r))
		}
		if len(word) > 0 && !isStop(word) {
			out = append(out, hash(stem(word)))
		}
		word = word[:0]
		if !unspaced {
			last = 0
			continue
		}
		if last != 0 {
			if alone && !singles {
				out = out[:len(out)-1]
			}
			out = append(out, hash(utf8.AppendRune(utf8.AppendRune(word, last), r)))
		}
		if alone = (last == 0 || singles) && r >= 0x3400; alone {
			out = append(out, hash(utf8.AppendRune(word, r)))
		}
		last = r
	}
	return out
}

// isUnspaced reports whether r is of a script whose words spaces do not mark out.
func isUnspaced(r rune) bool {
	return 0x4E00 <= r && r <= 0x9FFF || r == 'ー' || unicode.In(r, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Han, unicode.Thai)
}

var suffixes = [...]string{"ations", "ation", "ating", "ated", "ates", "ate", "ings", "ing", "ions", "ion", "ments", "ment", "ies", "ied", "ers", "er", "es", "ed", "ly", "s", "e", "y"}

// stem strips the commonest English endings, so that the forms of a word meet.
func stem(word []byte) []byte {
	n := len(word)
	if n < 4 || strings.IndexByte("sngdetry", word[n-1]) < 0 || string(word[n-2:]) == "ss" {
		return word
	}
	for _, suffix := range suffixes {
		if rest := n - len(suffix); word[n-1] == suffix[len(suffix)-1] && rest >= 3+min(len(suffix)/5, 1) && string(word[rest:]) == suffix {
			if len(suffix) > 1 && rest > 3 && word[rest-1] == word[rest-2] && strings.IndexByte("bgmnpt", word[rest-1]) >= 0 {
				rest--
			}
			return word[:rest]
		}
	}
	return word
}

func isStop(word []byte) bool {
	switch string(word) {
	case "a", "about", "after", "all", "also", "am", "an", "and", "any", "are", "as", "at", "be", "been", "before", "but", "by",
		"can", "could", "did", "do", "does", "don", "for", "from", "had", "has", "have", "he", "her", "here", "his", "how",
		"i", "if", "in", "into", "is", "it", "its", "just", "ll", "m", "me", "my", "need", "no", "not", "of", "on", "or", "our",
		"please", "re", "s", "she", "should", "so", "some", "t", "than", "that", "the", "their", "them", "then", "there",
		"these", "they", "this", "those", "to", "us", "ve", "want", "was", "we", "were", "what", "when", "where", "which",
		"who", "why", "will", "with", "would", "you", "your",
		"again", "ahead", "else", "more", "now", "ok", "okay", "other", "thank", "thanks", "yes":
		return true
	}
	return false
}

// Terms returns the distinct terms of s, sorted.
func Terms(s string) []uint32 {
	return slices.Compact(slices.Sorted(slices.Values(terms(nil, s, false))))
}
