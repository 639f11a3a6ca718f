package conversation

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
)

// Small models seldom answer in just the form that was asked for. They think aloud,
// add a label or a reason, and write Markdown or JSON. So an answer is read as words,
// and all that it can do is to point at candidates. None of its text reaches a result.

const (
	maxAnswer   = 16 << 10 // bytes, after any thinking
	maxKeywords = 100      // words; more is a model that has set about the request itself
)

var (
	thinking = regexp.MustCompile(`(?s)^.*</think(ing)?>|<think(ing)?>.*$`)
	wrapping = regexp.MustCompile("(?m)^\\s*```[a-z]*$|</?[a-z_]+>|\"\\w+\"\\s*:")
	label    = regexp.MustCompile(`(?m)^[ *#]*((sure|here|are|is|the|my|final|best|english|search|relevant|selected)[ ,!]+)*(keywords?|answer|skills?|picks?|match(es)?)\**:`)
	refusal  = regexp.MustCompile(`^\W*(sorry|error:|as an ai|i('m| am) (sorry|unable)|i (cannot|can't|don't know))`)

	bareNone   = regexp.MustCompile("^[\\s*_`\"'\\[{(-]*(\\[\\s*\\]|(none|nothing|no|null|n/a)[*_`\"'\\]})]*( *(\\n|$|[.!:;(—–])| - |, (it|this|the)\\b))")
	spokenNone = regexp.MustCompile(`\bnone (of|needed|fit|match|appl)|\bis\W+none\b|\bno (\w+ )?(skills?|candidates?|match(es)?)\b|(not|n't) (need|require) (a|any) (\w+ )?skill`)
	negation   = regexp.MustCompile(`(^| )(not|no|none|neither|nor|cannot|unrelated|irrelevant)( |$)|n't( |$)`)

	clauseEnd  = regexp.MustCompile(`\n|[.;!?] |,? (but|because|since|whereas) |, not [^\n]*`)
	listMarker = regexp.MustCompile(`(?m)^\s*\d+[.)] +(\S)`)
	answerWord = regexp.MustCompile(`\p{Han}|[^\p{Han}\PL]+[a-z0-9+#]*(?:[-_][\pL\pN]+)*(?:'t)?|\pN[\pL\pN]*(?:[-_][\pL\pN]+)*`)
)

// fillers are the words that may stand among the items of a list of picks.
var fillers = []string{"and", "or", "then", "skill", "skills", "candidate", "candidates", "number"}

// unwrapAnswer returns a reply in lower case, without thinking, fences, tags, keys and labels.
func unwrapAnswer(reply string) (string, error) {
	answer := strings.ToLower(text.Decode([]byte(reply)))
	answer = strings.NewReplacer("\r", "", "’", "'").Replace(answer)
	answer = thinking.ReplaceAllString(answer, "")
	if len(answer) > maxAnswer {
		return "", errors.New("the answer is too long")
	}
	if strings.Contains(answer, "</request>") {
		return "", errors.New("the answer repeats the prompt")
	}
	answer = wrapping.ReplaceAllString(answer, " ")
	answer = label.ReplaceAllString(answer, "")
	answer = strings.TrimSpace(answer)
	if answer == "" {
		return "", errors.New("the answer is empty")
	}
	return answer, nil
}

func saysNone(answer string) bool {
	return bareNone.MatchString(answer) || spokenNone.MatchString(answer)
}

func readKeywords(answer string) (string, error) {
	keywords := answerWords(listMarker.ReplaceAllString(answer, "$1"))
	isList := len(keywords) > 0 && len(keywords) <= maxKeywords
	if !isList || refusal.MatchString(answer) {
		return "", fmt.Errorf("the model's answer of %d words is no list of keywords", len(keywords))
	}
	return strings.Join(keywords, " "), nil
}

// readPicks returns the candidates that an answer picks, in its order. A list is believed
// before prose, since the reasons that come with one often name what was passed over.
func readPicks(answer string, candidates []skills.Match) ([]skills.Match, error) {
	if bareNone.MatchString(answer) {
		return nil, nil
	}
	var listed, mentioned []skills.Match
	for _, clause := range clauseEnd.Split(listMarker.ReplaceAllString(answer, "$1"), -1) {
		words := answerWords(clause)
		leading, rest := leadingPicks(words, candidates)
		isNegated := negation.MatchString(strings.Join(rest, " "))
		isItem := len(rest) == 0 || hasReason(clause)
		if isItem && len(leading) > 0 {
			listed = append(listed, leading...)
		} else if !isNegated {
			mentioned = append(mentioned, mentions(words, candidates)...)
		}
	}
	if len(listed) == 0 && saysNone(answer) {
		return nil, nil
	}
	if len(listed) == 0 && !refusal.MatchString(answer) {
		listed = mentioned
	}
	if len(listed) == 0 {
		return nil, errors.New("the model's answer picks no candidate")
	}
	var picks []skills.Match
	for _, m := range listed {
		picks = appendNew(picks, m)
	}
	return picks, nil
}

var (
	reasonStart = regexp.MustCompile(`: | - |[(—–]`)
	rejection   = regexp.MustCompile(`^\W*(no\W*$|not (a|relevant|related|needed|applicable|suitable)\b|does(n't| not)|unrelated|irrelevant)`)
)

// hasReason reports whether a clause is an item followed by a reason in its favour.
func hasReason(clause string) bool {
	parts := reasonStart.Split(strings.TrimLeft(clause, " -"), 2)
	return len(parts) == 2 && !rejection.MatchString(parts[1])
}

// leadingPicks returns the candidates that words begin with, and the words after them.
// Numbers count only where there is nothing else: beside a name, one may be a rank or a score.
func leadingPicks(words []string, candidates []skills.Match) (picks []skills.Match, rest []string) {
	var numbered []skills.Match
	for len(words) > 0 {
		if m, length := nameAt(words, candidates); length > 0 {
			picks = append(picks, m)
			words = words[length:]
			continue
		}
		n, err := strconv.Atoi(words[0])
		if err != nil && !slices.Contains(fillers, words[0]) {
			return picks, words
		}
		if n >= 1 && n <= len(candidates) {
			numbered = append(numbered, candidates[n-1])
		}
		words = words[1:]
	}
	if len(picks) == 0 {
		return numbered, nil
	}
	return picks, nil
}

// mentions returns the candidates that are named anywhere in words.
func mentions(words []string, candidates []skills.Match) []skills.Match {
	var named []skills.Match
	for len(words) > 0 {
		m, length := nameAt(words, candidates)
		if length > 0 {
			named = append(named, m)
		}
		words = words[max(length, 1):]
	}
	return named
}

// nameAt returns the candidate with the longest name that words begin with, and
// how many words that takes, or 0. A name may be written with spaces for its hyphens.
func nameAt(words []string, candidates []skills.Match) (best skills.Match, length int) {
	for _, m := range candidates {
		id := strings.ToLower(m.ID)
		for _, spelling := range []string{id, strings.ReplaceAll(id, "-", " ")} {
			name := answerWords(spelling)
			isLonger := len(name) > length && len(name) <= len(words)
			if isLonger && slices.Equal(words[:len(name)], name) {
				best = m
				length = len(name)
			}
		}
	}
	return best, length
}

// answerWords splits s into words. A hyphenated name is one, so that "pdf-forms" does not name "pdf".
func answerWords(s string) []string {
	words := answerWord.FindAllString(s, -1)
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, "_", "-")
	}
	return words
}
