package catalog

import (
	"slices"
	"time"

	"github.com/skills/skills/internal/core/diag"
)

// A scan does not always give a state worth having. This is the one mechanism for
// keeping the last good one in its place:
//
//   - after an outage, for as long as that lasts;
//   - after what looks like a save in progress, for a second.
//
// Trouble with one skill's own files keeps that skill's entry, and costs the
// others nothing. Trouble with a folder, a manifest or a listing keeps the whole
// layer, since there is no telling what it hides. A deletion is no trouble, and
// nor is a refusal of permission: they show at once.

// grace is how long something half-written keeps its last good state.
const grace = time.Second

// Kept says why a last good state is in use.
type Kept struct {
	diag.Note
	Until time.Time // zero for an outage
}

// keepLastGood returns the scan's layer, with the last good state wherever that applies.
func (s *scan) keepLastGood() *Layer {
	if s.last == nil {
		return s.Layer
	}
	if trouble, ok := s.rootTrouble(); ok && s.keep(nil, trouble) {
		whole := *s.last
		whole.Kept = s.Kept
		whole.outage = s.outage
		return &whole
	}
	for i, e := range s.Entries {
		if kept := s.orLastGood(e); kept != e {
			s.Entries[i] = kept
		}
	}
	return s.Layer
}

// orLastGood returns e, or its last good state if that is to stay.
func (s *scan) orLastGood(e *Entry) *Entry {
	if e.closed && !e.Skipped { // as nearly all are
		return e
	}
	good := s.previous(e.Folder, e.Via())
	if trouble, ok := e.troubleAfter(good); ok && s.keep(good, trouble) {
		return good
	}
	return e
}

// keep reports whether the last good state of an entry, or for nil of the layer, may stay, and records that it does.
func (s *scan) keep(subject *Entry, trouble diag.Note) bool {
	kept := s.last.Kept[subject]
	if kept.Kind != trouble.Kind { // it is new; otherwise its first wording stays, so that it is logged once
		kept = Kept{Note: trouble}
		if trouble.Kind == diag.Held {
			kept.Until = s.now.Add(grace)
		}
	}
	if expired := !kept.Until.IsZero() && !s.now.Before(kept.Until); expired {
		return false
	}
	if s.Kept == nil {
		s.Kept = map[*Entry]Kept{}
	}
	s.Kept[subject] = kept
	return true
}

// rootTrouble returns what casts doubt on the whole scan. Trouble that the last
// layer was itself made with does not count, since that layer is then no better.
func (s *scan) rootTrouble() (trouble diag.Note, ok bool) {
	for _, n := range s.Notes {
		if n.Kind != diag.Unavailable && n.Kind != diag.BadManifest {
			continue
		}
		isOld := slices.ContainsFunc(s.last.Notes, func(old diag.Note) bool { return old.Kind == n.Kind && old.Path == n.Path })
		switch {
		case isOld:
		case n.Kind == diag.Unavailable:
			return n, true
		default:
			trouble = diag.Held.In(n.Path, "")
			ok = true
		}
	}
	return trouble, ok
}

// troubleAfter returns what casts doubt on e as the successor of good, which may be nil.
func (e *Entry) troubleAfter(good *Entry) (trouble diag.Note, ok bool) {
	switch {
	case good == nil || good.Skipped:
		return diag.Note{}, false
	case e.Skipped && e.Reason().Kind == diag.Unavailable:
		return e.Reason(), true
	}
	return diag.Held.At(0, ""), e.looksHalfWritten(good)
}

// badContent are the reasons to skip a skill that lie in what its file holds.
var badContent = []*diag.Kind{diag.Empty, diag.BadHeader, diag.LargeHeader, diag.NotText, diag.LinkAsText}

// looksHalfWritten reports whether e could be good in the middle of being saved.
func (e *Entry) looksHalfWritten(good *Entry) bool {
	if e.Skipped {
		return slices.Contains(badContent, e.Reason().Kind)
	}
	return good.closed && !e.closed
}

// IsKeptWhole reports whether all of l stands in for a scan that could not be trusted.
func (l *Layer) IsKeptWhole() bool {
	_, kept := l.Kept[nil]
	return kept
}

// GraceEnds returns when the first last good state that l keeps runs out, or the zero time.
func (l *Layer) GraceEnds() (first time.Time) {
	for _, kept := range l.Kept {
		if kept.Until.IsZero() {
			continue
		}
		if first.IsZero() || kept.Until.Before(first) {
			first = kept.Until
		}
	}
	return first
}
