package catalog

import (
	"iter"
	"math/bits"
	"math/rand/v2"
)

// A View is the skills that one user of a registry sees. Its first level comes
// first: a skill there overrides all of its name further down, whatever the
// filters say. A view holds no table of its own, so making one costs nothing
// however large the snapshots are.
type View []Level

// A Level is a snapshot with a filter.
type Level struct {
	*Snapshot
	// Keep says which of its skills the view has. Its answers may change. Nil keeps all.
	Keep func(e *Entry, id string) bool
}

func (l Level) keeps(e *Entry, id string) bool { return l.Keep == nil || l.Keep(e, id) }

// A Member is a skill as a view knows it.
type Member struct {
	*Entry
	ID    string // the name that stands for exactly this skill
	Level int
}

func (v View) member(level int, e *Entry) Member { return Member{e, v[level].id(e), level} }

// Layer returns the layer that m is from.
func (v View) Layer(m Member) *Layer { return v[m.Level].Layers[m.Folder.Rank] }

// Rank returns the position of m's root among all of the view's.
func (v View) Rank(m Member) int {
	rank := m.Folder.Rank
	for _, above := range v[:m.Level] {
		rank += len(above.Layers)
	}
	return rank
}

// overridden reports whether a level above has taken m's name, or has the same folder. A command is overridden from below too.
func (v View) overridden(m Member) bool {
	for _, above := range v[:m.Level] {
		if above.winner(m.Name).overrides(m.Entry) || above.exact(m.ID).overrides(m.Entry) {
			return true
		}
		if twin := above.at(m.Folder.Storage, m.Dir()); twin != nil && twin.Dir() == m.Dir() {
			return true
		}
	}
	return v.yieldsToSkillBelow(m)
}

// Shows reports whether m is in the view. It may be one that was skipped.
func (v View) Shows(m Member) bool { return !v.overridden(m) && v[m.Level].keeps(m.Entry, m.ID) }

// Offers reports whether m is in the view, and loaded.
func (v View) Offers(m Member) bool { return !m.Skipped && v.Shows(m) }

// All returns every entry that is not overridden, by precedence, whatever the filters say.
func (v View) All() iter.Seq[Member] {
	return func(yield func(Member) bool) {
		for i, level := range v {
			for _, e := range level.all {
				if m := v.member(i, e); !v.overridden(m) && !yield(m) {
					return
				}
			}
		}
	}
}

// Winner returns the skill that has won a name, whatever the filters say.
func (v View) Winner(name string) (Member, bool) {
	for i, level := range v {
		if e := level.winner(name); e != nil {
			m := Member{e, name, i}
			if v.yieldsToSkillBelow(m) {
				continue
			}
			return m, !v.overridden(m)
		}
	}
	return Member{}, false
}

// List returns the skills that the view has and that won their names, sorted by
// name. stamp is that of just these answers of the filters.
func (v View) List() (members []Member, stamp Stamp) {
	for i, level := range v {
		shown := make([]Member, 0, len(level.winners))
		stamp = stamp.add(level, func(e *Entry) {
			if m := (Member{e, e.Name, i}); !v.overridden(m) {
				shown = append(shown, m)
			}
		})
		members = mergeByName(members, shown)
	}
	return members, stamp
}

func mergeByName(a, b []Member) []Member {
	if len(a) == 0 {
		return b
	}
	merged := make([]Member, 0, len(a)+len(b))
	for _, m := range a {
		for len(b) > 0 && b[0].Name < m.Name {
			merged = append(merged, b[0])
			b = b[1:]
		}
		merged = append(merged, m)
	}
	return append(merged, b...)
}

// A Stamp tells whether a view still lists the same skills, so that what was
// made from it can be cached. It is a hash of each level's generation and of the
// positions that its filter keeps. A cache thus needs no list of its own, and holds
// on to no snapshot.
type Stamp uint64

// Add returns the stamp of a view that has one more level.
func (s Stamp) Add(level Level) Stamp {
	if level.Keep == nil {
		return s.mix(level.generation)
	}
	return s.add(level, func(*Entry) {})
}

// add is Add that also calls shown for each winner that the filter keeps.
func (s Stamp) add(level Level, shown func(*Entry)) Stamp {
	s = s.mix(level.generation)
	for i, e := range level.winners {
		if !level.keeps(e, e.Name) {
			continue
		}
		if level.Keep != nil {
			s = s.mix(^uint64(i)) // so that no position is taken for a generation
		}
		shown(e)
	}
	return s
}

// The keys are random, so that no choice of skills can give two views one stamp.
var stampKeys = [2]uint64{rand.Uint64(), rand.Uint64()}

func (s Stamp) mix(n uint64) Stamp {
	high, low := bits.Mul64(uint64(s)^stampKeys[0], n^stampKeys[1])
	return Stamp(high ^ low)
}
