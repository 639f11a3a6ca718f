package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/text"
)

// A mistyped name is answered with the names most like it. A snapshot keeps a sketch
// of each of its names for that, so only the few that may be near are compared.

const (
	maxNear       = 3
	leastLikeness = 0.3
)

// notFound looks for near names only if its text is wanted, since a caller may only be trying whether a word is a name.
type notFound struct{ near func() []string }

func (*notFound) Unwrap() error { return diag.ErrNotFound }

func (e *notFound) Error() string {
	if near := e.near(); len(near) > 0 {
		return fmt.Sprintf("%v. Near names: %s", diag.ErrNotFound, text.Some(near, len(near)))
	}
	return fmt.Sprintf("%v. Use a name from the list of skills", diag.ErrNotFound)
}

// A spelling is the name of a skill, with or without its plugin's.
type spelling struct {
	sketch text.Sketch
	at     int // among the winners
}

func (s *Snapshot) buildSpellings() []spelling {
	all := make([]spelling, 0, len(s.winners))
	for at, e := range s.winners {
		all = append(all, spelling{text.SketchOf(e.Name), at})
		if e.Folder.Plugin != "" {
			all = append(all, spelling{text.SketchOf(e.ShortName()), at})
		}
	}
	return all
}

type nearName struct {
	name     string
	likeness float64
}

func nearestFirst(a, b nearName) int {
	return cmp.Or(cmp.Compare(b.likeness, a.likeness), strings.Compare(a.name, b.name))
}

// near returns the few names that the model may open that are most like name.
func (v View) near(name string) (names []string) {
	likeness := text.LikenessTo(name)
	var best []nearName
	least := leastLikeness // that can still be among the best
	for i, level := range v {
		for _, s := range level.spellings() {
			if !likeness.MayReach(&s.sketch, least) {
				continue
			}
			e := level.winners[s.at]
			if e.ManualOnly {
				continue
			}
			next := nearName{e.Name, max(likeness.Of(e.Name), likeness.Of(e.ShortName()))}
			if next.likeness < least {
				continue
			}
			place, isKnown := slices.BinarySearchFunc(best, next, nearestFirst)
			if isKnown || place == maxNear || !v.Shows(Member{e, e.Name, i}) {
				continue
			}
			best = slices.Insert(best, place, next)
			if len(best) >= maxNear {
				best = best[:maxNear]
				least = best[maxNear-1].likeness
			}
		}
	}
	for _, near := range best {
		names = append(names, near.name)
	}
	return names
}
