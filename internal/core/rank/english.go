package rank

import "strings"

// endings has the commonest English endings, under their last letter. The first that fits is taken.
var endings = [256][]string{
	'd': {"ated", "ied", "ed"},
	'e': {"ate", "e"},
	'g': {"ating", "ing"},
	'n': {"ation", "ion"},
	'r': {"er"},
	's': {"ations", "ates", "ings", "ions", "ments", "ies", "ers", "es", "s"},
	't': {"ment"},
	'y': {"ly", "y"},
}

// stem strips a word's ending, so that its forms meet.
func stem(word []byte) []byte {
	if len(word) < 4 || string(word[len(word)-2:]) == "ss" {
		return word
	}
	for _, ending := range endings[word[len(word)-1]] {
		shortestStem := 3
		if len(ending) >= 5 {
			shortestStem = 4
		}
		rest := len(word) - len(ending)
		if rest < shortestStem || string(word[rest:]) != ending {
			continue
		}
		if len(ending) > 1 && endsDoubled(word[:rest]) { // as in "running"
			rest--
		}
		return word[:rest]
	}
	return word
}

func endsDoubled(stem []byte) bool {
	last := len(stem) - 1
	return len(stem) > 3 && stem[last] == stem[last-1] && strings.IndexByte("bgmnpt", stem[last]) >= 0
}

// isStop reports whether a word is too common to say anything of a text.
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
