package alike

import "slices"

// Texts can be alike by chance, or because they are different tasks on one subject. Two
// things tell a task from those. Its notes have a core, the words that nearly all of them
// share. And it has no rivals, the notes outside it that are nearly as like it. So a cluster's
// likeness and core must outweigh its rivals and a doubt.
//
// A longer journal has more chance likenesses, so the doubt grows with it. It also has
// several tasks for each product or customer, so names count for less and less in a core.

const (
	crowded    = 100  // forms, from which a journal's length counts in full
	leastDoubt = 0.18 // in the shortest journal
	mostDoubt  = 0.4  // in a crowded one

	coreWeight  = 1.5
	rivalWeight = 1.25
	coreShare   = 0.8 // of a cluster's forms must have a word of its core
)

// crowding returns how long the journal is, from 0 to 1.
func (g *grouping) crowding() float32 {
	return min(float32(len(g.forms))/crowded, 1)
}

// isOneTask reports whether what speaks for c outweighs what speaks against it.
func (g *grouping) isOneTask(c cluster) bool {
	evidence := c.likeness + coreWeight*g.core(c)
	doubt := leastDoubt + (mostDoubt-leastDoubt)*g.crowding()
	if evidence < doubt { // most fail here, which spares the search for rivals
		return false
	}
	return evidence >= doubt+rivalWeight*g.rivalry(c)
}

// core returns the likeness that the forms of c owe to the specific words that nearly all of them have.
func (g *grouping) core(c cluster) float32 {
	having := map[uint32]float32{}
	var members float32
	for f := range sample(c.forms) {
		members++
		for _, p := range g.forms[f].parts {
			having[p.term]++
		}
	}
	var sum float32
	for f := range sample(c.forms) {
		for _, p := range g.forms[f].parts {
			if !p.isSpecific() || having[p.term] < coreShare*members {
				continue
			}
			weight := p.weight * g.forms[f].substance
			share := weight * weight
			if p.kind == name {
				share *= 1 - g.crowding()
			}
			sum += share
		}
	}
	return sum / members
}

// rivalry returns the mean likeness to c of the nearest forms outside it. It takes
// one for each form of c, so that the more wordings a task has, the less a rival counts.
func (g *grouping) rivalry(c cluster) float32 {
	var rivals []int32
	var likenesses []float32
	for member := range sample(c.forms) {
		for _, other := range g.near[member] {
			isOutside := g.home[other] != g.home[member]
			if isOutside && !slices.Contains(rivals, other) {
				rivals = append(rivals, other)
				likenesses = append(likenesses, g.mean(likeness, c.forms, []int32{other}))
			}
		}
	}
	slices.Sort(likenesses)
	var sum float32
	for _, l := range likenesses[max(0, len(likenesses)-len(c.forms)):] {
		sum += l
	}
	return sum / float32(len(c.forms))
}
