package catalog

import (
	"cmp"
	"fmt"
	"html"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/walk"
)

// aliases holds the looser ways to name a skill, by folded name, in the order tried.
type aliases [4]map[string][]*Entry

const (
	byName = iota
	bySkipped
	byShortName
	byFolder
)

var separators = strings.NewReplacer(" ", "-", "_", "-")

// Fold returns the form in which two spellings of a name are equal. It also
// undoes the index's escaping, which is the spelling that a model sees.
func Fold(name string) string {
	return separators.Replace(strings.ToLower(norm.NFC.String(html.UnescapeString(strings.TrimSpace(name)))))
}

func (s *Snapshot) buildAliases() *aliases {
	a := aliases{make(map[string][]*Entry, len(s.All)), {}, {}, {}}
	add := func(tier int, name string, e *Entry) { a[tier][name] = append(a[tier][name], e) }
	for _, e := range s.All {
		id := s.ID(e)
		name, folder := Fold(id), Fold(e.Folder())
		if e.Skipped {
			add(bySkipped, name, e)
		} else {
			add(byName, name, e)
		}
		if e.Source.Plugin != "" {
			if id == e.Name {
				add(byShortName, Fold(e.ShortName()), e)
			}
			if qualified := Fold(e.Source.Plugin) + ":" + folder; qualified != name {
				add(byFolder, qualified, e)
			}
		}
		if folder != name {
			add(byFolder, folder, e)
		}
	}
	return &a
}

// Candidates returns the skills that name may stand for, among those that visible
// accepts. A name that belongs to a hidden skill never falls through to another.
func (s *Snapshot) Candidates(name string, visible func(*Entry) bool) []*Entry {
	const longest = 1024
	var found []*Entry
	if e := s.Exact(name); e != nil {
		found = []*Entry{e}
	} else if len(name) <= longest {
		folded := Fold(name)
		for _, tier := range s.aliases() {
			if found = slices.Clone(tier[folded]); found != nil {
				break
			}
		}
	}
	return slices.DeleteFunc(found, func(e *Entry) bool { return !visible(e) })
}

// Find returns the one candidate for name, or an error that says what to ask for instead.
func (s *Snapshot) Find(name string, visible func(*Entry) bool) (*Entry, error) {
	found := s.Candidates(name, visible)
	switch {
	case len(found) > 0 && !slices.ContainsFunc(found, func(e *Entry) bool { return !e.Skipped }):
		return nil, found[0].Err()
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return nil, fmt.Errorf("%w: several skills go by that name. Ask for one of: %s", diag.ErrNotFound, s.names(found, 10))
	}
	// A folder that could not be entered may have been this skill.
	for _, scan := range s.Scans {
		for _, n := range scan.Notes {
			if n.Severity == diag.Error && len(scan.Sources) > 0 && strings.EqualFold(path.Base(n.Path), name) {
				if e := skipped(scan.Sources[0], walk.Place{Via: n.Path, Dir: n.Path, File: n.Path + "/" + walk.FileName}, n); visible(e) {
					return nil, e.Err()
				}
			}
		}
	}
	if near := s.near(Fold(text.Clip(name, 64)), visible); len(near) > 0 {
		return nil, fmt.Errorf("%w. Near names: %s", diag.ErrNotFound, s.names(near, len(near)))
	}
	return nil, fmt.Errorf("%w. Use a name from the list of skills", diag.ErrNotFound)
}

func (s *Snapshot) names(entries []*Entry, n int) string {
	var names []string
	for _, e := range entries {
		if !e.Skipped {
			names = append(names, s.ID(e))
		}
	}
	return text.Some(names, n)
}

// near returns the few skills that the model may open whose names are most like name.
func (s *Snapshot) near(name string, visible func(*Entry) bool) []*Entry {
	const most, enough = 3, 0.3
	type match struct {
		entry *Entry
		score float64
	}
	var best []match
	like := text.Likeness(name)
	for _, e := range s.Winners {
		score := max(like(e.Name), like(e.ShortName()))
		if score < enough || len(best) == most && score <= best[most-1].score || e.ManualOnly || !visible(e) {
			continue
		}
		best = append(best, match{e, score})
		slices.SortStableFunc(best, func(a, b match) int { return cmp.Compare(b.score, a.score) })
		best = best[:min(len(best), most)]
	}
	near := make([]*Entry, len(best))
	for i, m := range best {
		near[i] = m.entry
	}
	return near
}
