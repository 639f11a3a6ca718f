package catalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/skills/skills/internal/core/parallel"
)

// A Snapshot is a catalog at one moment: its layers, with their clashes settled.
// Tables that few programs need are built when first asked for.
type Snapshot struct {
	Layers []*Layer // one for each root

	all      []*Entry        // by precedence, with those skipped and shadowed
	twins    map[*Entry]bool // those left out of all, since an earlier layer has their folder
	winners  []*Entry        // by name
	shadowed []*Entry        // the losers of clashes, by name and then by rank
	// generation is shared only by snapshots of one catalog that have the same winners.
	generation uint64
	replaced   chan struct{}

	losers map[string]*Entry // by qualified name
	ids    map[*Entry]string // the reverse

	tables    *tables
	withPaths func() []*Entry // of the winners
}

var generations atomic.Uint64

// newSnapshot settles the clashes of layers. last is the snapshot that it follows, or nil.
func newSnapshot(layers []*Layer, last *Snapshot) *Snapshot {
	s := &Snapshot{Layers: layers, replaced: make(chan struct{})}
	s.withPaths = sync.OnceValue(s.findWithPaths)
	base := last
	if last == nil || !slices.EqualFunc(layers, last.Layers, sameFolders) { // their order decides clashes
		base = &Snapshot{}
	}
	s.merge(base)
	s.settle(base)
	s.tables = s.tablesAfter(base)
	s.generation = generations.Add(1)
	if last != nil && slices.EqualFunc(s.winners, last.winners, (*Entry).same) {
		s.generation = last.generation
	}
	return s
}

func sameFolders(a, b *Layer) bool { return slices.Equal(a.Folders, b.Folders) }

// Replaced returns a channel that is closed once the catalog has a later snapshot.
func (s *Snapshot) Replaced() <-chan struct{} { return s.replaced }

// settle makes the winners and the losers from those of base. Only the names whose entries have changed are contested again.
func (s *Snapshot) settle(base *Snapshot) {
	d := deltaOf(base.all, s.all)
	order := s.rankOrder()
	wereWinners, wereShadowed := base.rivalsOf(d)
	ranked := slices.DeleteFunc(d.come, func(e *Entry) bool { return e.Skipped })
	gone := setOf(d.gone)
	for _, e := range slices.Concat(wereWinners, wereShadowed) {
		if !gone[e] {
			ranked = append(ranked, e)
		}
	}
	parallel.Sort(ranked, order)

	var shadowed []*Entry
	winners := ranked[:0]
	for _, e := range ranked {
		if n := len(winners); n > 0 && winners[n-1].Name == e.Name {
			shadowed = append(shadowed, e)
		} else {
			winners = append(winners, e)
		}
	}
	s.winners = patched(base.winners, wereWinners, winners, compareNames)
	s.shadowed = patched(base.shadowed, wereShadowed, shadowed, order)

	noClashChanged := len(shadowed)+len(wereShadowed) == 0
	mayKeepIDs := noClashChanged && len(s.shadowed) > 0
	if mayKeepIDs && !slices.ContainsFunc(slices.Concat(winners, wereWinners), s.looksQualified) {
		s.losers = base.losers
		s.ids = base.ids
		return
	}
	s.qualify()
}

func setOf(entries []*Entry) map[*Entry]bool {
	set := make(map[*Entry]bool, len(entries))
	for _, e := range entries {
		set[e] = true
	}
	return set
}

func compareNames(a, b *Entry) int { return strings.Compare(a.Name, b.Name) }

// rivalsOf returns the winners and the losers that have the name of some entry in d, in order.
func (s *Snapshot) rivalsOf(d delta) (winners, shadowed []*Entry) {
	if len(s.winners) == 0 {
		return nil, nil
	}
	for _, e := range d.both() {
		if winner := s.winner(e.Name); winner != nil {
			winners = append(winners, winner)
		}
	}
	slices.SortFunc(winners, compareNames)
	winners = slices.Compact(winners)
	for _, winner := range winners {
		i, _ := slices.BinarySearchFunc(s.shadowed, winner, compareNames)
		for ; i < len(s.shadowed) && s.shadowed[i].Name == winner.Name; i++ {
			shadowed = append(shadowed, s.shadowed[i])
		}
	}
	return winners, shadowed
}

// rankOrder returns the order of skills by name, and then by who wins it.
func (s *Snapshot) rankOrder() func(a, b *Entry) int {
	positions := sync.OnceValue(func() map[*Folder]int {
		position := map[*Folder]int{}
		for _, l := range s.Layers {
			for _, folder := range l.Folders {
				if _, known := position[folder]; !known {
					position[folder] = len(position)
				}
			}
		}
		return position
	})
	return func(a, b *Entry) int {
		if order := compareNames(a, b); order != 0 {
			return order
		}
		position := positions()
		return cmp.Or(skillsFirst(a, b), position[a.Folder]-position[b.Folder], tieBreak(a, b))
	}
}

// tieBreak settles a clash within one folder: the skill whose own folder has its
// name wins, then the shallower, then the first by path.
func tieBreak(a, b *Entry) int {
	misnamed := func(e *Entry) int {
		if e.DirName() == e.ShortName() {
			return 0
		}
		return 1
	}
	depth := func(e *Entry) int { return strings.Count(e.Via(), "/") }
	return cmp.Or(misnamed(a)-misnamed(b), depth(a)-depth(b), strings.Compare(a.Via(), b.Via()))
}

// qualify gives each loser of a clash a name of its own: label:name, then label:name~2.
func (s *Snapshot) qualify() {
	if len(s.shadowed) == 0 {
		return
	}
	s.losers = make(map[string]*Entry, len(s.shadowed))
	s.ids = make(map[*Entry]string, len(s.shadowed))
	taken := map[string]int{}
	for _, e := range s.shadowed {
		base := e.Folder.Label + ":" + e.Name
		id := base
		for s.exact(id) != nil {
			taken[base]++
			id = base + "~" + strconv.Itoa(taken[base]+1)
		}
		s.losers[id] = e
		s.ids[e] = id
	}
}

// looksQualified reports whether e's name is of the form that a loser is given.
func (s *Snapshot) looksQualified(e *Entry) bool {
	return slices.ContainsFunc(s.Layers, func(l *Layer) bool { return strings.HasPrefix(e.Name, l.Root.Label+":") })
}

// Winners returns the first n skills by name, or all if there are fewer, as a view of s alone has them.
func (s *Snapshot) Winners(n int) []Member {
	members := make([]Member, min(n, len(s.winners)))
	for i := range members {
		members[i] = Member{Entry: s.winners[i], ID: s.winners[i].Name}
	}
	return members
}

// id returns the name that stands for exactly e.
func (s *Snapshot) id(e *Entry) string {
	if id, ok := s.ids[e]; ok {
		return id
	}
	return e.Name
}

// exact returns the skill whose ID is id, or nil.
func (s *Snapshot) exact(id string) *Entry { return cmp.Or(s.winner(id), s.losers[id]) }

// winner returns the skill that has won a name, or nil.
func (s *Snapshot) winner(name string) *Entry {
	i, found := slices.BinarySearchFunc(s.winners, name, func(e *Entry, name string) int { return strings.Compare(e.Name, name) })
	if !found {
		return nil
	}
	return s.winners[i]
}
