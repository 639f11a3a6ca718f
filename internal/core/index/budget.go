package index

import (
	"maps"
	"slices"
	"sort"

	"github.com/skills/skills/internal/core/text"
)

// Over budget, tokens go only where they can make a model choose. Pinned skills are
// whole. Then each root in turn gets the best of these that there is room for:
//
//   - whole descriptions
//   - descriptions cut to one allowance, if that still says something
//   - names alone, as many as fit
//
// After the first root that is not whole, the rest get names alone. Room for those
// names is set aside beforehand, but never over half of what is left, so that a huge
// catalog cannot take their descriptions from the user's few skills.

// A form is how an item is listed.
type form uint8

const (
	omitted form = iota
	named
	shortened
	whole
)

// A plan says how each item is listed.
type plan struct {
	forms []form
	cuts  map[int]string // the summaries of the shortened items
}

func (p plan) set(group []int, f form) {
	for _, i := range group {
		p.forms[i] = f
	}
}

// A planner fits items into a budget. It looks at no more of them than fit, so
// a huge catalog costs little more than listing the names that it omits.
type planner struct {
	Options
	items  []Item
	pinned []int
	roots  [][]int // the other items, by rank
	lines  []*line // for each item, once it was looked at
}

// A line is an item made ready for a prompt.
type line struct {
	summary    string
	when       int       // where in summary it says when to use the skill; 0 if unknown
	bare, more text.Cost // of the entry without a description, and what the description adds
}

func newPlanner(items []Item, opts Options) *planner {
	p := &planner{Options: opts, items: items, lines: make([]*line, len(items))}
	byRank := map[int][]int{}
	for i, item := range items {
		if item.Pinned {
			p.pinned = append(p.pinned, i)
			continue
		}
		byRank[item.Rank] = append(byRank[item.Rank], i)
	}
	for _, rank := range slices.Sorted(maps.Keys(byRank)) {
		p.roots = append(p.roots, byRank[rank])
	}
	return p
}

func (p *planner) line(i int) *line {
	if p.lines[i] != nil {
		return p.lines[i]
	}
	item := p.items[i]
	l := &line{summary: p.escape(item.Description), bare: price(p.entry(item, ""))}
	if item.WhenToUse != "" {
		l.when = len(l.summary) + 1
		l.summary += " " + p.escape(item.WhenToUse)
	}
	l.more = price(p.entry(item, l.summary)) - l.bare
	p.lines[i] = l
	return l
}

func (p *planner) wholeCost(i int) text.Cost { return p.line(i).bare + p.line(i).more }

func (p *planner) nameCost(i int) text.Cost { return price(p.nameEntry(p.items[i])) }

// total adds up the costs of some groups of items. It stops as soon as that is over limit.
func total(cost func(i int) text.Cost, limit text.Cost, groups ...[]int) (sum text.Cost) {
	for _, group := range groups {
		for _, i := range group {
			sum += cost(i)
			if sum > limit {
				return sum
			}
		}
	}
	return sum
}

// plan fits the items' entries, and a notice if one is needed, into room.
func (p *planner) plan(room text.Cost) plan {
	result := plan{forms: make([]form, len(p.items)), cuts: map[int]string{}}
	result.set(p.pinned, whole)
	room -= total(p.wholeCost, unlimited, p.pinned)
	if total(p.wholeCost, room, p.roots...) <= room {
		result.set(slices.Concat(p.roots...), whole)
		return result
	}

	room -= text.Price(p.notice(len(p.items), len(p.items)) + p.namesLabel())
	rest := p.roots
	for len(rest) > 0 && room > 0 {
		root := rest[0]
		later := rest[1:]
		forLaterNames := min(total(p.nameCost, room/2, later...), room/2)
		offer := room - forLaterNames
		if cost := total(p.wholeCost, offer, root); cost <= offer {
			result.set(root, whole)
			room -= cost
			rest = later
			continue
		}
		if allowance, ok := p.allowance(root, offer); ok {
			room -= p.shortenAll(result, root, allowance)
			rest = later
		}
		break
	}
	p.nameAll(result, rest, room)
	return result
}

// allowance returns the most that each description of a root may add to its entry, where
// what a short one leaves goes to the others. ok is false if that is too little to say anything.
func (p *planner) allowance(root []int, room text.Cost) (allowance text.Cost, ok bool) {
	exceeds := func(allowance text.Cost) bool {
		cost := func(i int) text.Cost { return p.line(i).bare + min(p.line(i).more, allowance) }
		return total(cost, room, root) > room
	}
	least := p.markup() + leastRoom
	if exceeds(least) {
		return 0, false
	}
	extra := sort.Search(int(room), func(n int) bool { return exceeds(least + text.Cost(n) + 1) })
	return least + text.Cost(extra), true
}

// shortenAll cuts a root's descriptions to an allowance, and returns what its entries then cost.
func (p *planner) shortenAll(result plan, root []int, allowance text.Cost) (cost text.Cost) {
	markup := p.markup()
	for _, i := range root {
		l := p.line(i)
		if l.more <= allowance {
			result.forms[i] = whole
			cost += l.bare + l.more
			continue
		}
		result.forms[i] = shortened
		result.cuts[i] = shorten(l.summary, l.when, allowance-markup)
		cost += l.bare + markup + text.Price(result.cuts[i])
	}
	return cost
}

// nameAll lists the roots' items by name, until room runs out.
func (p *planner) nameAll(result plan, roots [][]int, room text.Cost) {
	for _, root := range roots {
		for _, i := range root {
			room -= p.nameCost(i)
			if room < 0 {
				return
			}
			result.forms[i] = named
		}
	}
}
