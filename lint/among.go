package lint

import (
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/rank"
	"github.com/skills/skills/internal/core/text"
)

// Among returns what one more skill would be found to have among neighbours: a name
// that is taken, a description that competes with another, or a prerequisite that
// they lack. It opens none of them, and reports nothing of theirs. Filter the
// skill's own earlier version out of neighbours. The findings' path is its Location.
func Among(newcomer *skills.Skill, neighbours *skills.Registry) []skills.Diagnostic {
	s := &skill{file: file{skill: newcomer.Name, path: newcomer.Location}, info: newcomer.Info}
	doc := newcomer.Document()
	others := neighbours.List()
	if slices.ContainsFunc(others, func(other skills.Info) bool { return other.Name == newcomer.Name }) {
		s.report(doc.Line("name"), "duplicate-name", "another skill is called "+newcomer.Name+", and one would hide the other")
	}
	s.descriptionLine = doc.Line("description")
	s.competeWith(others)
	s.noteNeeds(newcomer)
	s.reportMissing(neighbours)
	return s.findings
}

// competeWith reports the skill whose description competes most with that of s, if there is one.
func (s *skill) competeWith(others []skills.Info) {
	if s.info.ManualOnly { // no model chooses it
		return
	}
	description := text.Line(s.info.Description)
	s.terms = rank.Terms(description)
	var rivals []*skill
	for _, info := range others {
		if info.ManualOnly {
			continue
		}
		theirs := text.Line(info.Description)
		if strings.EqualFold(theirs, description) {
			s.reportRival(info.ID, 1)
			return
		}
		terms := rank.Terms(theirs)
		if min(len(s.terms), len(terms)) >= fewestTerms && overlap(s.terms, terms) > maxShared {
			rivals = append(rivals, &skill{info: info, terms: terms})
		}
	}
	s.reportClosest(rivals)
}
