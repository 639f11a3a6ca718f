package alike

import "slices"

// People word one task in many ways, and the third note of it often has only one word
// in common with the other two. Among many texts that is chance. Among few it seldom
// is, so a short journal gets a second, looser look: all the texts that share a word
// are a group, if two of them are alike in more than that word, and the rest not far off.

// minLoose is the mean cosine that each text of such a group needs with the others.
const minLoose = 0.12

// bySharedWord returns the sets of forms that the looser look finds, and marks them as taken.
func (j journal) bySharedWord(taken []bool, minSize int) [][]int32 {
	var terms []uint32 // in the order of the texts, which keeps the result deterministic
	holders := map[uint32][]int32{}
	for i, f := range j.forms {
		for _, p := range f.parts {
			if p.isSpecific() && !taken[i] {
				terms = append(terms, p.term)
				holders[p.term] = append(holders[p.term], int32(i))
			}
		}
	}
	var found [][]int32
	for _, term := range terms {
		set := holders[term]
		isFree := !slices.ContainsFunc(set, func(f int32) bool { return taken[f] })
		if !isFree || len(set) < max(minSize, 2) || !j.isLooseGroup(set) {
			continue
		}
		for _, f := range set {
			taken[f] = true
		}
		found = append(found, set)
	}
	return found
}

func (j journal) isLooseGroup(set []int32) bool {
	hasPair := false
	for _, a := range set {
		var sum float32
		for _, b := range set {
			if a == b {
				continue
			}
			shared := agreementOf(j.forms[a], j.forms[b])
			sum += shared.cosine
			hasPair = hasPair || shared.isTelling()
		}
		if sum/float32(len(set)-1) < minLoose {
			return false
		}
	}
	return hasPair
}
