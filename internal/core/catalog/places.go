package catalog

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	"github.com/skills/skills/internal/core/parallel"
)

// places finds a layer's entries by their folders: as they were come upon, and
// without links. The first reload makes it, and each later layer patches it.
type places struct {
	making sync.Once
	list   []place
}

type place struct {
	hash  uint64
	entry *Entry
}

var placeSeed = maphash.MakeSeed()

func placesOf(entries []*Entry) []place {
	list := make([]place, 0, len(entries))
	for _, e := range entries {
		list = append(list, place{maphash.String(placeSeed, e.Via()), e})
		if e.Extras().via != "" {
			list = append(list, place{maphash.String(placeSeed, e.Dir()), e})
		}
	}
	parallel.Sort(list, comparePlaces)
	return list
}

func comparePlaces(a, b place) int {
	if a.hash != b.hash {
		return cmp.Compare(a.hash, b.hash)
	}
	return cmp.Or(strings.Compare(a.entry.Via(), b.entry.Via()), skillsFirst(a.entry, b.entry))
}

func (l *Layer) placeList() []place {
	l.places.making.Do(func() { l.places.list = placesOf(l.Entries) })
	return l.places.list
}

// placesAfter returns the places of entries that follow those of last, which may be nil.
func placesAfter(last *Layer, entries []*Entry) *places {
	p := &places{}
	if last != nil {
		d := deltaOf(last.Entries, entries)
		p.making.Do(func() { p.list = patched(last.placeList(), placesOf(d.gone), placesOf(d.come), comparePlaces) })
	}
	return p
}

// find returns the entry that has path for its Via or Dir and is wanted, or nil.
func (l *Layer) find(path string, wanted func(*Entry) bool) *Entry {
	list := l.placeList()
	hash := maphash.String(placeSeed, path)
	first, _ := slices.BinarySearchFunc(list, hash, func(p place, hash uint64) int { return cmp.Compare(p.hash, hash) })
	for _, p := range list[first:] {
		if p.hash != hash {
			break
		}
		if wanted(p.entry) {
			return p.entry
		}
	}
	return nil
}

// In returns the skill whose folder, without links, is dir, or nil.
func (l *Layer) In(dir string) *Entry {
	return l.find(dir, func(e *Entry) bool { return e.Dir() == dir && !e.IsCommand() })
}
