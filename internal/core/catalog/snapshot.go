package catalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/skills/skills/internal/core/volume"
)

// A Snapshot is the catalog at one moment. It never changes, so readers take no
// lock. Tables that few programs need are built when first asked for.
type Snapshot struct {
	Scans   []*Scan  // one for each root
	All     []*Entry // by precedence, with those skipped and shadowed
	Winners []*Entry // by name

	config  *Config
	allowed []string          // folders that any link may lead into
	losers  map[string]*Entry // by qualified name
	ids     map[*Entry]string // the reverse
	aliases func() *aliases
	owners  func() map[place]*Entry
}

type place struct {
	volume *volume.Volume
	dir    string
}

func newSnapshot(c *Config, scans []*Scan, allowed []string) *Snapshot {
	s := &Snapshot{Scans: scans, All: merge(scans), config: c, allowed: allowed}
	s.aliases = sync.OnceValue(s.buildAliases)
	s.owners = sync.OnceValue(s.buildOwners)

	ranked := make([]*Entry, 0, len(s.All))
	for _, e := range s.All {
		if !e.Skipped {
			ranked = append(ranked, e)
		}
	}
	order := map[*Source]int{}
	for _, scan := range scans {
		for _, src := range scan.Sources {
			order[src] = cmp.Or(order[src], len(order)+1)
		}
	}
	slices.SortFunc(ranked, func(a, b *Entry) int {
		if c := strings.Compare(a.Name, b.Name); c != 0 {
			return c
		}
		return cmp.Or(order[a.Source]-order[b.Source], tieBreak(a, b))
	})
	var losers []*Entry
	s.Winners = ranked[:0]
	for _, e := range ranked {
		if n := len(s.Winners); n > 0 && s.Winners[n-1].Name == e.Name {
			losers = append(losers, e)
		} else {
			s.Winners = append(s.Winners, e)
		}
	}
	s.qualify(losers)
	return s
}

// tieBreak settles a clash within one source: the skill whose own folder has its
// name wins, then the shallower, then the first by path.
func tieBreak(a, b *Entry) int {
	misnamed := func(e *Entry) int {
		if e.Folder() == e.ShortName() {
			return 0
		}
		return 1
	}
	return cmp.Or(misnamed(a)-misnamed(b),
		strings.Count(a.Via(), "/")-strings.Count(b.Via(), "/"), strings.Compare(a.Via(), b.Via()))
}

// merge joins the scans. A folder that several roots reach belongs to the first.
func merge(scans []*Scan) []*Entry {
	if len(scans) == 1 {
		return scans[0].Entries
	}
	n := 0
	for _, scan := range scans {
		n += len(scan.Entries)
	}
	all, seen := make([]*Entry, 0, n), make(map[place]bool, n)
	for _, scan := range scans {
		for _, e := range scan.Entries {
			if p := (place{e.Source.Volume, e.Dir()}); !seen[p] {
				all, seen[p] = append(all, e), true
			}
		}
	}
	return all
}

// qualify gives each loser of a clash a name of its own: label:name, then label:name~2.
func (s *Snapshot) qualify(losers []*Entry) {
	s.losers, s.ids = make(map[string]*Entry, len(losers)), make(map[*Entry]string, len(losers))
	taken := map[string]int{}
	for _, e := range losers {
		base := e.Source.Label + ":" + e.Name
		id := base
		for s.Exact(id) != nil {
			taken[base]++
			id = base + "~" + strconv.Itoa(taken[base]+1)
		}
		s.losers[id], s.ids[e] = e, id
	}
}

// ID returns the name that stands for exactly e.
func (s *Snapshot) ID(e *Entry) string {
	if id, ok := s.ids[e]; ok {
		return id
	}
	return e.Name
}

// Exact returns the skill whose ID is id, or nil.
func (s *Snapshot) Exact(id string) *Entry {
	if i, ok := s.position(id); ok {
		return s.Winners[i]
	}
	return s.losers[id]
}

// buildOwners maps each skill's folder, and its SKILL.md if that lies elsewhere,
// to the skill. An exact spelling wins over a folded one.
func (s *Snapshot) buildOwners() map[place]*Entry {
	m := make(map[place]*Entry, len(s.All))
	for _, spell := range []func(string) string{volume.Key, func(p string) string { return p }} {
		for _, e := range slices.Backward(s.All) {
			m[place{e.Source.Volume, spell(e.Dir())}] = e
			if e.Rare().dir != "" {
				m[place{e.Source.Volume, spell(e.File)}] = e
			}
		}
	}
	return m
}

// At returns the skill, loaded or not, whose folder or linked SKILL.md is at path, or nil.
func (s *Snapshot) At(vol *volume.Volume, path string) *Entry {
	if e := s.owners()[place{vol, path}]; e != nil {
		return e
	}
	return s.owners()[place{vol, volume.Key(path)}]
}

// Holder returns the innermost skill on disk whose folder holds path, or nil.
func (s *Snapshot) Holder(path string) *Entry {
	for {
		if e := s.At(volume.Disk, path); e != nil || path == volume.Parent(path) {
			return e
		}
		path = volume.Parent(path)
	}
}

func (s *Snapshot) position(name string) (int, bool) {
	return slices.BinarySearchFunc(s.Winners, name, func(e *Entry, name string) int { return strings.Compare(e.Name, name) })
}
