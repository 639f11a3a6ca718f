package lint

import (
	"fmt"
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
	if rival, shared := s.closestRival(others); rival != "" {
		s.report(doc.Line("description"), "competing-descriptions",
			fmt.Sprintf("its description shares %.0f%% of its words with that of %s", 100*shared, rival))
	}
	s.noteNeeds(newcomer)
	s.reportMissing(neighbours)
	return s.findings
}

// closestRival returns the ID of the skill whose description competes most with that of s, or "".
func (s *skill) closestRival(others []skills.Info) (id string, shared float64) {
	const fewestTerms = 4  // in a shorter description, a word or two in common say nothing
	if s.info.ManualOnly { // no model chooses it
		return "", 0
	}
	description := text.Line(s.info.Description)
	s.terms = rank.Terms(description)
	shared = 0.5
	for _, info := range others {
		if info.ManualOnly {
			continue
		}
		theirs := text.Line(info.Description)
		if strings.EqualFold(theirs, description) {
			return info.ID, 1
		}
		other := &skill{info: info, terms: rank.Terms(theirs)}
		if min(len(s.terms), len(other.terms)) < fewestTerms {
			continue
		}
		common := overlap(s.terms, other.terms)
		if common <= shared || s.standsOut(other) && other.standsOut(s) {
			continue
		}
		id = info.ID
		shared = common
	}
	return id, shared
}
