package lint

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/rank"
)

// Two sets of words that overlap by over a half share one of the rarer half of their
// words. So a description is compared only with earlier ones that have one of its rare words.

// maxRivals is how many skills are kept for each word, so that a generated collection takes linear time.
const maxRivals = 8

const (
	fewestTerms = 4   // in a shorter description, a word or two in common say nothing
	maxShared   = 0.5 // of their words, past which two descriptions compete
)

// competing reports descriptions that share over half of their words.
func competing(checked []*skill) {
	count := map[uint32]uint32{}
	for _, s := range checked {
		for _, t := range s.terms {
			count[t]++
		}
	}
	rare := make([][]uint32, len(checked))
	workers := runtime.GOMAXPROCS(0)
	parallel.For(len(checked), workers, func(i int) { rare[i] = rarerHalf(checked[i].terms, count) })
	holders := map[uint32][]int{}
	for i, terms := range rare {
		for _, t := range terms {
			if len(holders[t]) < maxRivals {
				holders[t] = append(holders[t], i)
			}
		}
	}
	parallel.For(workers, workers, func(worker int) {
		triedBy := make([]int, len(checked))
		var rivals []*skill
		for i := 1 + worker; i < len(checked); i += workers {
			rivals = rivals[:0]
			for _, t := range rare[i] {
				for _, j := range holders[t] {
					if j < i && triedBy[j] != i {
						triedBy[j] = i
						rivals = append(rivals, checked[j])
					}
				}
			}
			checked[i].reportClosest(rivals)
		}
	})
}

// rarerHalf returns the rarer half of terms, rarest first.
func rarerHalf(terms []uint32, count map[uint32]uint32) []uint32 {
	// With its count above it in one number, a term is looked up once and not at each comparison.
	ranked := make([]uint64, len(terms))
	for i, t := range terms {
		ranked[i] = uint64(count[t])<<32 | uint64(t)
	}
	slices.Sort(ranked)
	rare := make([]uint32, (len(terms)+1)/2)
	for i := range rare {
		rare[i] = uint32(ranked[i])
	}
	return rare
}

// reportClosest reports the first of the rivals that share the most words with s, if that is over half.
func (s *skill) reportClosest(rivals []*skill) {
	var closest *skill
	most := maxShared
	for _, rival := range rivals {
		shared := overlap(s.terms, rival.terms)
		if shared <= most || s.standsOut(rival) && rival.standsOut(s) {
			continue
		}
		closest = rival
		most = shared
	}
	if closest != nil {
		s.reportRival(closest.info.ID, most)
	}
}

func (s *skill) reportRival(id string, shared float64) {
	s.report(s.descriptionLine, "competing-descriptions", fmt.Sprintf("its description shares %.0f%% of its words with that of %s", 100*shared, id))
}

// standsOut reports whether the description names a subject of its own, as one
// for Telegram does beside its twin for Discord.
func (s *skill) standsOut(other *skill) bool {
	return slices.ContainsFunc(rank.Terms(s.info.Name), func(t uint32) bool {
		return slices.Contains(s.terms, t) && !slices.Contains(other.terms, t)
	})
}

// overlap returns the share of two sorted sets' members that are in both.
func overlap(a, b []uint32) float64 {
	both := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case a[i] < b[j]:
			i++
		case a[i] > b[j]:
			j++
		default:
			both++
			i++
			j++
		}
	}
	return float64(both) / float64(len(a)+len(b)-both)
}
