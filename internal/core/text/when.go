package text

import (
	"slices"
	"strings"
)

// WhenToUse returns where a description starts to say when to use its skill, or
// -1. A sentence that opens so beats a clause in passing. It knows English and Chinese.
func WhenToUse(description string) int {
	clause := -1
	sentence, words := 0, 0 // where this sentence starts, and its words so far
	verb, sinceVerb, sinceNot := 0, 9, 9
	at := 0
	for field := range strings.SplitSeq(description, " ") {
		start := -1
		switch word := strings.Trim(field, "*:,(\n"); {
		case isOneOf(word, "not", "don't", "never", "avoid"):
			sinceNot = 0
		case isOneOf(word, "use", "used", "useful", "invoke", "activate", "activates", "load", "apply", "applies") && sinceNot > 2:
			verb, sinceVerb = at, 0
		case sinceVerb <= 4 && isOneOf(word, "when", "whenever", "for", "if", "before", "after", "during"):
			start = verb
		case sinceVerb == 1 && isOneOf(word, "in", "on", "only", "at"):
			start = verb
		case sinceNot > 4 && isOneOf(word, "when", "whenever", "trigger", "triggers", "triggered"):
			start = at
		}
		if start >= 0 && words <= 6 && (start == sentence || sinceVerb <= 4) {
			return sentence
		} else if clause < 0 {
			clause = start
		}
		at += len(field) + 1
		words, sinceVerb, sinceNot = words+1, sinceVerb+1, sinceNot+1
		if strings.HasSuffix(field, ".") || strings.HasSuffix(field, "!") {
			sentence, words, sinceVerb, sinceNot = at, 0, 9, 9
		}
	}
	for _, marker := range [...]string{"当用户", "當用戶", "当你", "当您", "当需要", "适用于", "適用於", "使用场景", "适用场景", "触发"} {
		if i := strings.Index(description, marker); i >= 0 && (clause < 0 || i < clause) && !strings.HasSuffix(description[:i], "不") {
			clause = i
		}
	}
	return clause
}

func isOneOf(word string, list ...string) bool {
	return slices.ContainsFunc(list, func(s string) bool { return len(s) == len(word) && strings.EqualFold(s, word) })
}
