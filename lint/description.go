package lint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/rank"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/spec"
)

var (
	quoted      = regexp.MustCompile(`"[^"]*"|“[^”]*”|\B'.*?'\B`)
	firstPerson = regexp.MustCompile(`(?:^|[.!] )((?:I|We|You)(?:'ll|'m| \w+))|\b((?:[Hh]elps?|[Ll]ets?|[Aa]llows) you)\b`)
)

// description reports wording that makes a skill hard for a model to choose, and notes its words for [competing].
func (s *skill) description(opened *skills.Skill) {
	s.descriptionLine = opened.Document().Line("description")
	d := text.Line(opened.Description)
	if mayBePersonal(d) {
		// Each unclosed quotation mark is searched to the end, so the search is kept short.
		start := text.Clip(d, 2*spec.MaxDescription)
		if m := firstPerson.FindStringSubmatch(quoted.ReplaceAllString(start, "")); m != nil {
			s.report(s.descriptionLine, "not-third-person", fmt.Sprintf("the description says %q", m[1]+m[2]))
		}
	}
	if opened.ManualOnly { // no model chooses it
		return
	}
	if opened.WhenToUse == "" && text.WhenToUse(d) < 0 && isEnglish(d) {
		s.report(s.descriptionLine, "no-when-to-use", "the description never says when to use the skill")
	}
	if terms := rank.Terms(d); len(terms) >= fewestTerms {
		s.terms = terms
	}
}

// mayBePersonal rules out most descriptions far faster than firstPerson does.
func mayBePersonal(d string) bool {
	for _, pronoun := range []string{"I ", "I'", "We ", "We'", "You ", "You'"} {
		if strings.HasPrefix(d, pronoun) || containsAny(d, ". "+pronoun, "! "+pronoun) {
			return true
		}
	}
	return containsAny(d, "elp you", "elps you", "et you", "ets you", "llows you")
}

var foreignWords = strings.Fields("de la le les el los para und der die für et pour con um uma di")

// isEnglish guesses, since the rule knows only English words for "when".
func isEnglish(s string) bool {
	foreign := 0
	for word := range strings.FieldsSeq(s) {
		if slices.Contains(foreignWords, word) {
			foreign++
		}
	}
	return foreign < 2 && len(s)-utf8.RuneCountInString(s) < len(s)/10+1
}
