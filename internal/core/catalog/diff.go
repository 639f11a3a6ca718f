package catalog

import (
	"strings"
	"time"
)

// A Pair is one name in two snapshots. Either side may be nil.
type Pair struct{ Old, New *Entry }

// Diff returns the names whose skill differs between two snapshots, in order.
func Diff(before, after *Snapshot) (pairs []Pair) {
	if before == after {
		return nil
	}
	a, b := before.Winners, after.Winners
	for len(a) > 0 || len(b) > 0 {
		order := len(b) - len(a)
		if len(a) > 0 && len(b) > 0 {
			order = strings.Compare(a[0].Name, b[0].Name)
		}
		switch {
		case order < 0:
			pairs, a = append(pairs, Pair{Old: a[0]}), a[1:]
		case order > 0:
			pairs, b = append(pairs, Pair{New: b[0]}), b[1:]
		default:
			if !a[0].same(b[0]) {
				pairs = append(pairs, Pair{a[0], b[0]})
			}
			a, b = a[1:], b[1:]
		}
	}
	return pairs
}

// same reports whether e and other are one skill with the same content.
func (e *Entry) same(other *Entry) bool {
	return e == other || e.rev == other.rev && e.size == other.size && e.File == other.File &&
		e.Description == other.Description && e.ManualOnly == other.ManualOnly && e.Source.Rank == other.Source.Rank
}

// HeldUntil returns when the first last good state that s keeps runs out, or the zero time.
func (s *Snapshot) HeldUntil() (first time.Time) {
	consider := func(t time.Time) {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	for _, scan := range s.Scans {
		consider(scan.heldUntil)
		if scan.heldUntil.IsZero() {
			for _, e := range scan.Entries {
				consider(e.Rare().heldUntil)
			}
		}
	}
	return first
}
