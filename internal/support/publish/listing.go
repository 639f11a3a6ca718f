package publish

import (
	"errors"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
)

// A Slot is a skill's place in a listing, under its published name.
type Slot[T any] struct {
	Name string
	Info skills.Info

	listed uint64 // the listing's stamp
	*history[T]
}

// A Listing is the slots of one state of the registry, by name.
type Listing[T any] struct {
	Stamp uint64 // the registry's
	Slots []Slot[T]
}

// After returns the slots whose names follow name.
func (l *Listing[T]) After(name string) []Slot[T] {
	i, found := l.search(name)
	if found {
		i++
	}
	return l.Slots[i:]
}

func (l *Listing[T]) search(name string) (int, bool) {
	return slices.BinarySearchFunc(l.Slots, name, func(s Slot[T], name string) int { return strings.Compare(s.Name, name) })
}

// List returns the skills that the registry has now.
func (c *Catalog[T]) List() *Listing[T] {
	if l := c.listing.Load(); l != nil && l.Stamp == c.registry.Stamp() {
		return l
	}
	c.relisting.Lock()
	defer c.relisting.Unlock()
	now := c.registry.Snapshot()
	old := c.listing.Load()
	if old == nil {
		old = &Listing[T]{}
	} else if old.Stamp == now.Stamp() {
		return old
	}
	next := c.relist(now, old)
	c.listing.Store(next)
	return next
}

// relist returns the listing of r. A skill that old has under the same name keeps its history.
func (c *Catalog[T]) relist(r *skills.Registry, old *Listing[T]) *Listing[T] {
	next := &Listing[T]{Stamp: r.Stamp()}
	infos := r.List()
	names := bundle.Names(infos)
	stays := make([]bool, len(old.Slots))
	for _, info := range infos {
		slot := Slot[T]{Name: names[info.ID], Info: info, listed: next.Stamp}
		if i, ok := old.search(slot.Name); ok && old.Slots[i].Info.ID == info.ID {
			slot.history = old.Slots[i].history
			stays[i] = true
		} else {
			slot.history = newHistory[T](&c.memory)
		}
		next.Slots = append(next.Slots, slot)
	}
	for i, slot := range old.Slots {
		if !stays[i] {
			slot.retire()
		}
	}
	slices.SortFunc(next.Slots, func(a, b Slot[T]) int { return strings.Compare(a.Name, b.Name) })
	return next
}

// Find returns the slot of a published name, if the view offers that skill now.
func (c *Catalog[T]) Find(name string) (Slot[T], error) {
	// A filtered view's stamp costs a pass over all its skills, so the last listing is
	// tried first. That will not do for a skill whose changes only the stamp shows.
	if last := c.listing.Load(); last != nil {
		if slot, ok := c.offered(last, name); ok && !slot.isTimeless() {
			return slot, nil
		}
	}
	if slot, ok := c.offered(c.List(), name); ok {
		return slot, nil
	}
	if _, err := c.registry.Lookup(name); errors.Is(err, skills.ErrUnavailable) {
		return Slot[T]{}, err
	}
	return Slot[T]{}, skills.ErrNotFound
}

func (c *Catalog[T]) offered(l *Listing[T], name string) (Slot[T], bool) {
	i, ok := l.search(name)
	if !ok {
		return Slot[T]{}, false
	}
	slot := l.Slots[i]
	info, err := c.registry.Lookup(slot.Info.ID)
	if err != nil || info.ID != slot.Info.ID {
		return Slot[T]{}, false
	}
	return slot, c.publishes(info)
}

func (c *Catalog[T]) publishes(info skills.Info) bool { return c.opts.ManualOnly || !info.ManualOnly }
