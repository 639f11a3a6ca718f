package publish

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
)

// A Slot is a skill's place in a listing, under its published name.
type Slot[T any] struct {
	Name string
	Info *skills.Info

	listed  uint64    // the listing's stamp
	changed time.Time // when a listing last gave a reason to check the skill again
	*history[T]
}

// A Listing is the slots of one state of the registry, by name.
type Listing[T any] struct {
	Stamp uint64 // the registry's
	Slots []Slot[T]

	registry *skills.Registry // a snapshot; nil before the first listing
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

// relist returns the listing of now. After a mere edit it has the slots of old, so no
// name is worked out again. An old snapshot's stamp moves only if a filter's answers do.
func (c *Catalog[T]) relist(now *skills.Registry, old *Listing[T]) *Listing[T] {
	next := &Listing[T]{Stamp: now.Stamp(), registry: now}
	var change skills.Change
	sameSkills := false
	if old.registry != nil {
		change = now.Since(old.registry)
		sameSkills = len(change.Added)+len(change.Removed) == 0 && old.registry.Stamp() == old.Stamp
	}
	withdrew := false
	if sameSkills {
		next.Slots = slices.Clone(old.Slots)
	} else {
		next.Slots, withdrew = c.slotsFor(now.List(), old)
	}
	next.apply(change, withdrew || old.turnsManual(change))
	return next
}

// slotsFor returns a slot for each skill. One that old has under the same name keeps its
// history. The other slots of old are retired, and withdrew reports whether there were any.
func (c *Catalog[T]) slotsFor(infos []skills.Info, old *Listing[T]) (slots []Slot[T], withdrew bool) {
	names := bundle.Names(infos)
	slots = make([]Slot[T], len(infos))
	stays := make([]bool, len(old.Slots))
	for i := range infos {
		info := &infos[i]
		name := names[info.ID]
		if at, ok := old.search(name); ok && old.Slots[at].Info.ID == info.ID {
			slots[i] = old.Slots[at]
			stays[at] = true
		} else {
			slots[i] = Slot[T]{Name: name, history: newHistory[T](&c.memory)}
		}
		slots[i].Info = info
	}
	for i, slot := range old.Slots {
		if !stays[i] {
			slot.retire()
			withdrew = true
		}
	}
	slices.SortFunc(slots, func(a, b Slot[T]) int { return strings.Compare(a.Name, b.Name) })
	return slots, withdrew
}

// turnsManual reports whether change makes one of l's skills manual-only.
func (l *Listing[T]) turnsManual(change skills.Change) bool {
	return slices.ContainsFunc(change.Updated, func(info skills.Info) bool {
		if !info.ManualOnly {
			return false
		}
		was, err := l.registry.Lookup(info.ID)
		return err != nil || !was.ManualOnly
	})
}

// apply has the edited skills checked again. If a skill was withdrawn they all are,
// since any of them may have had its files through a link.
func (l *Listing[T]) apply(change skills.Change, withdrew bool) {
	edited := map[string]*skills.Info{}
	for _, info := range slices.Concat(change.Added, change.Updated) {
		edited[info.ID] = &info
	}
	noticed := time.Now()
	for i := range l.Slots {
		slot := &l.Slots[i]
		slot.listed = l.Stamp
		info, isEdited := edited[slot.Info.ID]
		if isEdited {
			slot.Info = info
		}
		if isEdited || withdrew {
			slot.changed = noticed
		}
	}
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
