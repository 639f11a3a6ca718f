package rank

import "math/rand/v2"

// A termSet gives each distinct term a place, counting from 0. Every word of every
// text goes through one, and a map takes three times as long. The zero value is empty.
type termSet struct {
	terms []term // by place
	// A term is in the first slot, from its own on, that no other has taken. At most a quarter are taken.
	slots []termSlot
}

type termSlot struct {
	term  term
	place uint32
}

// scatter is random, so that no choice of words can crowd the slots.
var scatter = rand.Uint64() | 1

// slot returns where t is, or where it would go.
func (s *termSet) slot(t term) *termSlot {
	mask := uint64(len(s.slots) - 1)
	for i := uint64(t) * scatter >> 32; ; i++ {
		if slot := &s.slots[i&mask]; slot.term == t || slot.term == noTerm {
			return slot
		}
	}
}

// add returns the place of t, which is the next one if t is new.
func (s *termSet) add(t term) int {
	if 4*len(s.terms) >= len(s.slots) {
		s.grow()
	}
	slot := s.slot(t)
	if slot.term == noTerm {
		*slot = termSlot{t, uint32(len(s.terms))}
		s.terms = append(s.terms, t)
	}
	return int(slot.place)
}

func (s *termSet) grow() {
	s.slots = make([]termSlot, max(2*len(s.slots), 256))
	for place, t := range s.terms {
		*s.slot(t) = termSlot{t, uint32(place)}
	}
}

// find returns the place of t, or -1. The set must not be empty.
func (s *termSet) find(t term) int {
	if slot := s.slot(t); slot.term == t {
		return int(slot.place)
	}
	return -1
}

func (s *termSet) has(t term) bool { return s.find(t) >= 0 }

func (s *termSet) clear() {
	s.terms = s.terms[:0]
	clear(s.slots)
}
