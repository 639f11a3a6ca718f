package alike

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skills/skills/internal/core/rank"
)

// A kind is how much a word can say about which task a text describes.
type kind uint8

const (
	telling kind = iota
	detail       // a name, a date or a file, which may change each time that the task is done
	filler       // a word that the note of any task may have
)

var kindWeights = [...]float64{telling: 1, detail: 0.6, filler: 0.25}

// A word is a term of a text.
type word struct {
	term uint32
	kind kind
}

var fillers = rank.Terms(`
	user ask asked asking request told tell said wanted wants needed needs like help task job work agent assistant
	fix bug issue problem error broken fail look check find figure investigate see show give get got go try
	make made create write wrote add update change use using used set run ran do done doing prepare produce generate put
	new one two three first last next latest current today yesterday tomorrow morning time quick sure possible
	up out over through while because only each every very still both now way thing something file code project
	用户要求我 用户让我 用户请我 用户希望我 请帮我 帮忙 一下 一个 一份 需要 修复 问题 错误 任务
	ユーザー 依頼 修正 バグ 作成 問題 対応`)

var dates = rank.Terms(`
	january february march april may june july august september october november december
	monday tuesday wednesday thursday friday saturday sunday`)

// wordsOf returns the distinct words of a text, in the order of their terms.
func wordsOf(text string) []word {
	text = strings.Map(blankNoise, text)
	details := rank.Terms(detailsOf(text))
	terms := rank.Terms(text)
	words := make([]word, len(terms))
	for i, term := range terms {
		words[i].term = term
		switch {
		case has(fillers, term), has(dates, term):
			words[i].kind = filler
		case has(details, term):
			words[i].kind = detail
		}
	}
	return words
}

func has(sorted []uint32, term uint32) bool {
	_, found := slices.BinarySearch(sorted, term)
	return found
}

// blankNoise takes out hiragana, in which Japanese writes its grammar.
func blankNoise(r rune) rune {
	if unicode.Is(unicode.Hiragana, r) {
		return ' '
	}
	return r
}

// detailsOf returns the parts of a text that look like names, numbers, paths or addresses.
func detailsOf(text string) string {
	var details strings.Builder
	startsSentence := true
	for field := range strings.FieldsFuncSeq(text, endsField) {
		bare := strings.TrimFunc(field, unicode.IsPunct)
		first, _ := utf8.DecodeRuneInString(bare)
		isName := unicode.IsUpper(first) && !startsSentence
		if isName || strings.ContainsAny(bare, "0123456789./\\_@") {
			details.WriteString(bare)
			details.WriteByte(' ')
		}
		startsSentence = strings.ContainsAny(field[len(field)-1:], ".!?:")
	}
	return details.String()
}

// endsField reports whether r is a space, or a letter of a script that has no capitals.
func endsField(r rune) bool {
	return unicode.IsSpace(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Lo, r)
}

var imagined = 100.0

// weight returns what a word counts for, if so many of all the tasks have it.
func (w word) weight(having, all int) float64 {
	return kindWeights[w.kind] * math.Log((float64(all)+imagined)/float64(having+1))
}
