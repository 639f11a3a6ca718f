package text

import (
	"slices"
	"strings"
)

// WhenToUse returns where a description starts to say when to use its skill, or
// -1. A sentence that opens so beats a clause in passing. It knows English and Chinese.
func WhenToUse(description string) int {
	const opening = 6 // words
	clause := -1
	s := newSentence(0)
	at := 0
	for field := range strings.SplitSeq(description, " ") {
		cue := s.read(strings.Trim(field, "*:,(\n"), at)
		isEarly := cue >= 0 && s.words <= opening
		if isEarly && (cue == s.start || s.isNearVerb()) {
			return s.start
		}
		if clause < 0 {
			clause = cue
		}
		at += len(field) + 1
		s.words++
		if strings.HasSuffix(field, ".") || strings.HasSuffix(field, "!") {
			s = newSentence(at)
		}
	}
	for _, cue := range chineseCues {
		i := strings.Index(description, cue)
		if i < 0 || strings.HasSuffix(description[:i], "不") {
			continue
		}
		if clause < 0 || i < clause {
			clause = i
		}
	}
	return clause
}

var chineseCues = [...]string{"当用户", "當用戶", "当你", "当您", "当需要", "适用于", "適用於", "使用场景", "适用场景", "触发"}

// A sentence is read word by word for an English cue. That is a verb such as
// "use" soon followed by a word such as "when" or "for", or else a lone "when"
// or "trigger". Neither counts just after a negation.
type sentence struct {
	start int // its offset
	words int // read so far

	verbStart    int // the offset of its last verb
	verbWord     int // the number of that word
	negationWord int // the number of its last negation
}

func newSentence(start int) sentence {
	const longAgo = -100
	return sentence{start: start, verbWord: longAgo, negationWord: longAgo}
}

func (s *sentence) isNearVerb() bool { return s.words-s.verbWord <= 4 }

// read takes in the word at an offset. It returns the offset of the cue that the word completes, or -1.
func (s *sentence) read(word string, at int) int {
	sinceNegation := s.words - s.negationWord
	followsVerb := s.words == s.verbWord+1
	switch {
	case isOneOf(word, "not", "don't", "never", "avoid"):
		s.negationWord = s.words
	case sinceNegation > 2 && isOneOf(word, "use", "used", "useful", "invoke", "activate", "activates", "load", "apply", "applies"):
		s.verbStart = at
		s.verbWord = s.words
	case s.isNearVerb() && isOneOf(word, "when", "whenever", "for", "if", "before", "after", "during"):
		return s.verbStart
	case followsVerb && isOneOf(word, "in", "on", "only", "at"):
		return s.verbStart
	case sinceNegation > 4 && isOneOf(word, "when", "whenever", "trigger", "triggers", "triggered"):
		return at
	}
	return -1
}

func isOneOf(word string, list ...string) bool {
	return slices.ContainsFunc(list, func(s string) bool { return len(s) == len(word) && strings.EqualFold(s, word) })
}
