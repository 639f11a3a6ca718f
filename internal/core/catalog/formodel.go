package catalog

import "math"

// A conversation asks for a few of the skills at every step. These lists cost what
// they return, and their one table is the snapshot's, which all tenants share.

// FirstForModel returns the first n skills of [View.List] that are not manual-only.
func (v View) FirstForModel(n int) []Member {
	return v.forModel(n, func(s *Snapshot) []*Entry { return s.winners })
}

// WithPaths returns the skills of [View.List] that have paths and are not manual-only.
func (v View) WithPaths() []Member {
	return v.forModel(math.MaxInt, func(s *Snapshot) []*Entry { return s.withPaths() })
}

// forModel returns the first n that the model may use, among some of each level's winners.
func (v View) forModel(n int, among func(*Snapshot) []*Entry) (members []Member) {
	for i, level := range v {
		var shown []Member
		for _, e := range among(level.Snapshot) {
			if len(shown) == n {
				break
			}
			if m := (Member{e, e.Name, i}); !e.ManualOnly && v.Shows(m) {
				shown = append(shown, m)
			}
		}
		members = mergeByName(members, shown)
	}
	return members[:min(len(members), n)]
}

func (s *Snapshot) findWithPaths() (found []*Entry) {
	for _, e := range s.winners {
		if len(e.Extras().Paths) > 0 {
			found = append(found, e)
		}
	}
	return found
}
