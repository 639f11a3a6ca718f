package catalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// A Snapshot is a catalog at one moment: its layers, with their clashes settled.
// Tables that few programs need are built when first asked for.
type Snapshot struct {
	Layers []*Layer // one for each root

	all     []*Entry // by precedence, with those skipped and shadowed
	winners []*Entry // by name
	// generation is shared only by snapshots of one catalog that have the same winners.
	generation uint64
	replaced   chan struct{}

	losers  map[string]*Entry // by qualified name
	ids     map[*Entry]string // the reverse
	aliases func() *aliases
	owners  func() owners

	withPaths func() []*Entry // of the winners
	spellings func() []spelling
}

var generations atomic.Uint64

// newSnapshot settles the clashes of layers. last is the snapshot that it follows, or nil.
func newSnapshot(layers []*Layer, last *Snapshot) *Snapshot {
	s := &Snapshot{Layers: layers, all: merge(layers), replaced: make(chan struct{})}
	s.aliases = sync.OnceValue(s.buildAliases)
	s.owners = sync.OnceValue(s.buildOwners)
	s.withPaths = sync.OnceValue(s.findWithPaths)
	s.spellings = sync.OnceValue(s.buildSpellings)
	ranked := s.ranked()
	var losers []*Entry
	s.winners = ranked[:0]
	for _, e := range ranked {
		if n := len(s.winners); n > 0 && s.winners[n-1].Name == e.Name {
			losers = append(losers, e)
		} else {
			s.winners = append(s.winners, e)
		}
	}
	s.qualify(losers)
	s.generation = generations.Add(1)
	if last != nil && slices.EqualFunc(s.winners, last.winners, (*Entry).same) {
		s.generation = last.generation
	}
	return s
}

// Replaced returns a channel that is closed once the catalog has a later snapshot.
func (s *Snapshot) Replaced() <-chan struct{} { return s.replaced }

// merge joins the layers. A folder that several roots reach belongs to the first.
func merge(layers []*Layer) []*Entry {
	filled := slices.DeleteFunc(slices.Clone(layers), func(l *Layer) bool { return len(l.Entries) == 0 })
	if len(filled) == 1 {
		return filled[0].Entries
	}
	type place struct {
		storage Storage
		dir     string
	}
	total := 0
	for _, l := range filled {
		total += len(l.Entries)
	}
	all := make([]*Entry, 0, total)
	seen := make(map[place]bool, total)
	for _, l := range filled {
		for _, e := range l.Entries {
			p := place{l.Root.Storage, e.Dir()}
			if e.IsCommand() { // each link to its file gives another name
				p.dir = e.Via()
			}
			if !seen[p] {
				seen[p] = true
				all = append(all, e)
			}
		}
	}
	return all
}

// ranked returns the skills that loaded, by name and then by who wins it.
func (s *Snapshot) ranked() []*Entry {
	ranked := make([]*Entry, 0, len(s.all))
	for _, e := range s.all {
		if !e.Skipped {
			ranked = append(ranked, e)
		}
	}
	position := map[*Folder]int{}
	for _, l := range s.Layers {
		for _, folder := range l.Folders {
			if _, known := position[folder]; !known {
				position[folder] = len(position)
			}
		}
	}
	slices.SortFunc(ranked, func(a, b *Entry) int {
		if order := strings.Compare(a.Name, b.Name); order != 0 {
			return order
		}
		return cmp.Or(skillsFirst(a, b), position[a.Folder]-position[b.Folder], tieBreak(a, b))
	})
	return ranked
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
func (s *Snapshot) qualify(losers []*Entry) {
	if len(losers) == 0 {
		return
	}
	s.losers = make(map[string]*Entry, len(losers))
	s.ids = make(map[*Entry]string, len(losers))
	taken := map[string]int{}
	for _, e := range losers {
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
