package catalog

import (
	"slices"
	"sync"
)

// tables find a snapshot's skills by an inexact name or by a path. Each is built when
// first asked for, from every entry. They hold positions and not entries, so after an edit
// that changes no name and no path, the next snapshot shares them with the last.
type tables struct {
	aliases   table[aliases]
	owners    table[owners]
	spellings table[[]spelling]
}

// A table is built by the first snapshot that needs it. It holds on to none.
type table[T any] struct {
	building sync.Once
	value    T
}

func (t *table[T]) get(build func() T) T {
	t.building.Do(func() { t.value = build() })
	return t.value
}

func (s *Snapshot) aliases() aliases      { return s.tables.aliases.get(s.buildAliases) }
func (s *Snapshot) owners() owners        { return s.tables.owners.get(s.buildOwners) }
func (s *Snapshot) spellings() []spelling { return s.tables.spellings.get(s.buildSpellings) }

// tablesAfter returns the tables of base if they hold for s, and otherwise empty ones.
func (s *Snapshot) tablesAfter(base *Snapshot) *tables {
	if base.tables != nil && slices.EqualFunc(s.all, base.all, (*Entry).goesBySameNames) {
		return base.tables
	}
	return &tables{}
}

// goesBySameNames reports whether e has every name and path of other, and fares the same in a clash.
func (e *Entry) goesBySameNames(other *Entry) bool {
	if e == other {
		return true
	}
	samePaths := e.File == other.File && e.Dir() == other.Dir() && e.Via() == other.Via()
	sameClaim := e.Name == other.Name && e.Folder == other.Folder && e.Skipped == other.Skipped
	return samePaths && sameClaim
}
