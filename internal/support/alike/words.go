package alike

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skills/skills/internal/core/rank"
)

// A word is a term of a text.
type word struct {
	term uint32
	kind kind
}

// A kind is how much a word can say about which task a text describes.
type kind uint8

const (
	telling kind = iota
	common       // says what was done, but many tasks have it
	name         // of a product, a customer or a file: it may change each time that the task is done
	number       // or a date, which is sure to change
	generic      // the note of any task may have it
)

var kindWeights = [...]float64{telling: 1, common: 0.25, name: 1, number: 0.25, generic: 0.25}

// A short journal cannot show which of its words are common, so these lists say it.
var (
	// framing words tell that something was asked for, and are left out.
	framing = rank.Terms(`
		user ask asked request told tell said wanted wants needed needs like help task agent assistant
		用户要求 用户希望 用户让 帮忙 帮助 一下 一个 一份 需要 任务 ユーザー 依頼`)

	generics = rank.Terms(`
		fix bug issue problem error broken fail look check find figure investigate see show give get got go try
		make made create write wrote add update change use using used set run ran done doing prepare produce generate put
		new one two three first last next latest current time quick sure possible back
		up out over through while because only each every very still both way thing something job work file code project
		script function result confirm succeed success successful finish complete went well
		修复 问题 错误 生成 创建 然后 修正 バグ 作成 問題 対応`)

	commons = rank.Terms(`
		able above across actually against already always another anything around away bad become begin behind below
		best better between big call case clear come correct couple different down during early easy either enough
		entire even ever everything exact example exist explain far few fine follow full good great guide happen hard
		high idea important include inside instead keep kind know large later least leave less let little long lot low
		main many matter mean might most move much must name never nothing number off often old once open own part
		people per place point proper provide question rather read ready real really reason recommend require right
		same say seem several short similar simple since single small specific start step such take talk team think
		together too top turn under understand until usual walk whether whole without wrong yet
		app application approach build data list return service support system test type value`)

	dates = rank.Terms(`
		january february march april may june july august september october november december
		monday tuesday wednesday thursday friday saturday sunday today yesterday tomorrow 年 月 日`)
)

// wordsOf returns the distinct words of a text, in the order of their terms.
func wordsOf(text string) []word {
	text = strings.Map(blankParticles, text)
	terms := rank.Terms(text)
	names := rank.Terms(namesIn(text))
	numbers := rank.Terms(strings.Map(keepDigits, text))
	words := make([]word, 0, len(terms))
	for _, term := range terms {
		w := word{term, telling}
		switch {
		case has(framing, term):
			continue
		case has(numbers, term), has(dates, term):
			w.kind = number
		case has(generics, term):
			w.kind = generic
		case has(names, term):
			w.kind = name
		case has(commons, term):
			w.kind = common
		}
		words = append(words, w)
	}
	return words
}

func has(sorted []uint32, term uint32) bool {
	_, found := slices.BinarySearch(sorted, term)
	return found
}

// blankParticles takes out the grammar of Japanese and Chinese, which would pair with the characters beside it.
func blankParticles(r rune) rune {
	if r < utf8.RuneSelf {
		return r
	}
	if unicode.Is(unicode.Hiragana, r) || strings.ContainsRune("的了我请把并和给", r) {
		return ' '
	}
	return r
}

func keepDigits(r rune) rune {
	if unicode.IsDigit(r) {
		return r
	}
	return ' '
}

// namesIn returns the parts of a text that have a capital inside a sentence, or look like a path, an address or a code.
func namesIn(text string) string {
	var names strings.Builder
	for line := range strings.Lines(text) {
		startsSentence := true
		for field := range strings.FieldsFuncSeq(line, endsField) {
			bare := strings.TrimFunc(field, unicode.IsPunct)
			first, _ := utf8.DecodeRuneInString(bare)
			capitalized := unicode.IsUpper(first) && !startsSentence
			if capitalized || strings.ContainsAny(bare, `0123456789./\_@`) {
				names.WriteString(bare)
				names.WriteByte(' ')
			}
			startsSentence = bare == "" || strings.ContainsAny(field[len(field)-1:], ".!?:")
		}
	}
	return names.String()
}

// endsField reports whether r is a space, or a letter of a script that has no capitals.
func endsField(r rune) bool {
	return unicode.IsSpace(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Lo, r)
}

// isSpecific reports whether having w in common is a sign that two texts are alike.
func (w word) isSpecific() bool { return w.tellsTask() || w.kind == name }

// tellsTask reports whether w says what was done, rather than to what or when.
func (w word) tellsTask() bool { return w.kind == telling || w.kind == common }

// weight returns what w counts for, if so many of all the texts have it.
//
// Rarity is measured as if there were more texts, none with the word, so that in a short journal all words
// are about as rare. It is bounded, so that the words of a task that fills a long journal still count.
func (w word) weight(having, all int) float64 {
	const unseen, leastRarity, mostRarity = 100, 3, 6
	rarity := math.Log(float64(all+unseen) / float64(having+1))
	return kindWeights[w.kind] * min(max(rarity, leastRarity), mostRarity)
}
