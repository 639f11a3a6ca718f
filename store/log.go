package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/skills/skills"
)

var errNoRecord = fmt.Errorf("%w: the store has no record of it", skills.ErrNotFound)

// Log returns the versions of a skill, oldest first. name is its folder, such as
// "garden/water", or just "water" if that is unambiguous. It fails with
// [skills.ErrNotFound] if the store has no record of it. If some records cannot be
// read, it returns the rest with the error.
func (s *Store) Log(ctx context.Context, name string) ([]Version, error) {
	name, err := s.nameFor(name)
	if err != nil {
		return nil, wrap("log", name, err)
	}
	var versions []Version
	err = s.reading(ctx, func() error {
		h, err := s.liveHistory(name)
		versions = s.versions(h)
		return err
	})
	if err == nil && versions == nil {
		err = errNoRecord
	}
	return versions, wrap("log", name, err)
}

// versions returns h for a caller.
func (s *Store) versions(h history) []Version {
	var versions []Version
	numbers := h.numbers()
	repeats := h.repeats()
	for _, r := range h.records {
		v := r.Version
		v.Unlinked = h.local.Notes[r.ID].Unlinked
		v.Pruned = s.isPruned(h, r)
		if number, known := numbers[r.Restores]; known { // a merge may have moved it
			v.Reason = rollbackReason(number)
		}
		if number, isRepeat := repeats[r.ID]; isRepeat {
			v.Reason = fmt.Sprintf("no change: version %d, as another branch recorded it", number)
		}
		versions = append(versions, v)
	}
	return versions
}

// repeats returns, by ID, the number of the earlier record that says the same.
//
// Each branch that changes a hand-written folder first records it as it was found.
// After a merge, the second such record would read as a revert.
func (h history) repeats() map[string]int {
	type finding struct{ digest, after string }
	first := map[finding]int{}
	repeats := map[string]int{}
	for _, r := range h.records {
		if !r.wasFound() {
			continue
		}
		found := finding{r.Digest, strings.Join(r.After, " ")}
		if number, isKnown := first[found]; isKnown {
			repeats[r.ID] = number
		} else {
			first[found] = r.Number
		}
	}
	return repeats
}

// version returns one of h's records for a caller, or for the zero record the zero Version.
func (s *Store) version(h history, r record) Version {
	if r.ID == "" {
		return Version{}
	}
	return s.versions(h)[r.Number-1]
}

// An Event is one line of the audit trail. It has either a Version or a Rejection.
type Event struct {
	Name      string     `json:"name"` // the store's name for the skill
	Version   *Version   `json:"version,omitempty"`
	Rejection *Rejection `json:"rejection,omitempty"`
}

// Events returns the versions and rejections of a skill, named as for [Store.Log],
// or with "" those of all skills. They are oldest first. If some records cannot be
// read, it returns the rest with the error.
func (s *Store) Events(ctx context.Context, name string) ([]Event, error) {
	if name == "" {
		names, err := s.recordedNames()
		events, readErr := s.events(ctx, names)
		return events, wrap("log", s.dir, errors.Join(err, readErr))
	}
	name, err := s.nameFor(name)
	if err != nil {
		return nil, wrap("log", name, err)
	}
	events, err := s.events(ctx, []string{name})
	if err == nil && events == nil {
		err = errNoRecord
	}
	return events, wrap("log", name, err)
}

func (s *Store) events(ctx context.Context, names []string) ([]Event, error) {
	type timed struct {
		Event
		at time.Time
	}
	var all []timed
	err := s.reading(ctx, func() error {
		var errs []error
		for _, name := range names {
			h, err := s.liveHistory(name)
			errs = append(errs, err)
			var at time.Time
			for _, v := range s.versions(h) {
				if v.Time.After(at) { // a slow clock must not put it before an earlier version
					at = v.Time
				}
				all = append(all, timed{Event{Name: name, Version: &v}, at})
			}
			for _, r := range h.rejections {
				all = append(all, timed{Event{Name: name, Rejection: &r}, r.Time})
			}
		}
		return errors.Join(errs...)
	})
	slices.SortStableFunc(all, func(a, b timed) int { return a.at.Compare(b.at) })
	var events []Event
	for _, e := range all {
		events = append(events, e.Event)
	}
	return events, err
}
