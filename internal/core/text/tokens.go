package text

import (
	"unicode/utf8"
)

// Cost is a length in fifths of a token, so that the costs of pieces add up
// without rounding.
type Cost int

// Token is the cost of one token.
const Token Cost = 5

// Tokens rounds c up to whole tokens.
func (c Cost) Tokens() int { return int((c + Token - 1) / Token) }

var byteCost = func() (t [256]uint8) {
	for b := range t {
		switch {
		case b == ' ', 'a' <= b && b <= 'z', 'A' <= b && b <= 'Z':
			t[b] = 1
		case b >= 0xF0: // emoji and rare scripts take several tokens a character
			t[b] = 3 * uint8(Token)
		case utf8.RuneStart(byte(b)):
			t[b] = uint8(Token)
		}
	}
	return t
}()

// Price estimates s: five ASCII letters or spaces to a token, and a token for
// any other character. Bytes/4 falls far short on Chinese and on punctuation.
func Price(s string) Cost {
	n := 0
	for i := range len(s) {
		n += int(byteCost[s[i]])
	}
	return Cost(n)
}

// Fit returns the length of the longest start of s that costs at most room.
func Fit(s string, room Cost) int {
	if Cost(len(s)) <= room/Token { // no byte costs over a token
		return len(s)
	}
	for i := range len(s) {
		// Only a character's first byte has a cost, so the cut is never within one.
		room -= Cost(byteCost[s[i]])
		if room < 0 {
			return i
		}
	}
	return len(s)
}

// Tokens estimates the tokens of s.
func Tokens(s string) int { return Price(s).Tokens() }
