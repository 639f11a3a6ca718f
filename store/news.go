package store

import (
	"context"
	"slices"

	"github.com/skills/skills/internal/support/fetch"
)

// A NewSkill is one that a source has gained since the last install from it.
// Where the store has no record of that install, it is any that is not installed.
type NewSkill struct {
	Name    string `json:"name"`
	Source  string `json:"source"`
	Command string `json:"command"` // installs it; as in a [Change]
}

const seenName = "seen.json"

// seen has the skills that each source had at the last install from it. A
// user who took one of 400 is then not told of the other 399 at each update.
type seen struct {
	Format int                 `json:"format"`
	Names  map[string][]string `json:"names"` // by seenKey
}

func seenKey(src fetch.Source) string { return src.Public() + "#" + src.Ref }

func (s *Store) readSeen() seen {
	record := seen{Format: format}
	_, _ = readRecord(s.path(seenName), &record) // without it, more skills are named
	if record.Names == nil {
		record.Names = map[string][]string{}
	}
	return record
}

// offeredNames returns the skills that an install of a whole source takes, or nil if it cannot be read.
func (r *run) offeredNames(ctx context.Context, src fetch.Source) []string {
	if src.Kind == fetch.WellKnown {
		names, _ := r.sources.Listed(ctx, src) // its skills report the failure
		return names
	}
	c, err := r.sources.Fetch(ctx, src)
	if err != nil {
		return nil
	}
	o, err := r.offer(ctx, c, "")
	if err != nil {
		return nil
	}
	var names []string
	for _, skill := range o.skills {
		if isWithin(c.Dir, skill.info.Dir) && skill.aside == "" && !skill.isInternal() {
			names = append(names, skill.name)
		}
	}
	return distinct(names)
}

// remember records what a source has.
func (r *run) remember(ctx context.Context, src fetch.Source) {
	names := r.offeredNames(ctx, src)
	if len(names) < 2 {
		return
	}
	// The skills are installed, and without this record an update only names more.
	_ = r.writing(ctx, func() error {
		record := r.readSeen()
		record.Names[seenKey(src)] = names
		return writeRecord(r.path(seenName), record)
	})
}

// news returns the new skills of all the sources in the lock file.
func (r *run) news(ctx context.Context) []NewSkill {
	var found []NewSkill
	record := r.readSeen()
	visited := map[string]bool{}
	for _, name := range r.lockedNames() {
		src, err := r.source(name, entryOf(r.lock.skills[name]))
		if err != nil || visited[seenKey(src)] {
			continue
		}
		if src.Kind != fetch.WellKnown && r.isCurrent(ctx, name) {
			continue // the same commit has nothing new
		}
		visited[seenKey(src)] = true
		old := slices.Sorted(slices.Values(record.Names[seenKey(src)]))
		shown := forCommand(src.Public())
		if src.Ref != "" {
			shown += "#" + src.Ref
		}
		for _, offered := range r.offeredNames(ctx, src) {
			if _, isOld := slices.BinarySearch(old, offered); isOld || r.lock.skills[offered] != nil {
				continue
			}
			command := r.command("install", quote(shown), "--skill", quote(offered))
			found = append(found, NewSkill{Name: offered, Source: shown, Command: command})
		}
	}
	return found
}
