package learn

import (
	"context"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"time"

	"github.com/skills/skills/conversation"
	"github.com/skills/skills/internal/support/atomicfile"
)

// Uses have a file of their own, so that a skill's last use outlives the records
// that are dropped. Each use adds a line. Whenever the file has doubled, it is
// folded into one line for each skill and one for each day.

const (
	usageName = "usage.jsonl"
	// foldAbove is the size under which the file is left as it is.
	foldAbove = 1 << 20
	// countTimeout is how long the count of a load waits for another writer. A model waits behind it.
	countTimeout = 2 * time.Second
)

// A useLine says that there was activity at a time and, with a skill, that the skill was used.
type useLine struct {
	versioned
	Time  time.Time `json:"time"`
	Skill string    `json:"skill,omitempty"`
	Loads int       `json:"loads,omitempty"`
}

func newUse(at time.Time, skill string, loads int) useLine {
	return useLine{versioned: versioned{format}, Time: at.UTC(), Skill: skill, Loads: loads}
}

// Usage is what a journal knows of the use of skills.
type Usage struct {
	// Skills is by the ID of a skill. It lacks those that were never seen in use.
	Skills map[string]Use `json:"skills"`
	// Days has the start, in UTC, of each day on which anything was recorded, oldest first.
	Days []time.Time `json:"days"`
}

// A Use is one skill's part of a [Usage].
type Use struct {
	Loads int `json:"loads"`
	// Last is when it was last loaded, read from, or named in a record. It is zero for never.
	Last time.Time `json:"last,omitzero"`
}

// daysAfter counts the days of activity that began after t.
func (u Usage) daysAfter(t time.Time) int {
	first, _ := slices.BinarySearchFunc(u.Days, t.Add(time.Nanosecond), time.Time.Compare)
	return len(u.Days) - first
}

// hasLoads reports whether any load was counted. If none was, it is likely that nothing counts them.
func (u Usage) hasLoads() bool {
	for _, use := range u.Skills {
		if use.Loads > 0 {
			return true
		}
	}
	return false
}

// OnEvent counts the loads of a conversation: pass it as [conversation.Options.OnEvent].
// Of an event it keeps only the time and the skill. A failure goes to [Options.Logger].
func (j *Journal) OnEvent(e conversation.Event) {
	switch e.Kind {
	case conversation.EventLoad, conversation.EventFork:
		j.count(e.Skill, 1)
	case conversation.EventRead, conversation.EventRestore:
		j.count(e.Skill, 0)
	default:
		j.count("", 0)
	}
}

// Loaded counts one load of the skill with this ID, for a server or
// a harness without a conversation. A failure goes to [Options.Logger].
func (j *Journal) Loaded(skill string) { j.count(skill, 1) }

func (j *Journal) count(skill string, loads int) {
	ctx, cancel := context.WithTimeout(context.Background(), countTimeout)
	defer cancel()
	err := j.folder.writing(ctx, func() error { return j.addUses(newUse(time.Now(), skill, loads)) })
	if err != nil {
		j.logger.Warn("could not count the use of a skill", "skill", skill, "cause", err)
	}
}

// addUses adds lines to the file. The caller holds the lock.
func (j *Journal) addUses(uses ...useLine) error {
	data, err := encodeLines(uses)
	if err != nil {
		return err
	}
	before, err := appendLines(j.folder.path(usageName), data, buffered)
	if err != nil {
		return err
	}
	after := before + int64(len(data))
	hasDoubled := bits.Len64(uint64(after)) > bits.Len64(uint64(before))
	if hasDoubled && after >= foldAbove {
		return j.foldUses()
	}
	return nil
}

func (j *Journal) foldUses() error {
	usage, err := j.readUsage()
	if err != nil {
		return err
	}
	var folded []useLine
	for _, day := range usage.Days {
		folded = append(folded, newUse(day, "", 0))
	}
	for _, skill := range slices.Sorted(maps.Keys(usage.Skills)) {
		use := usage.Skills[skill]
		folded = append(folded, newUse(use.Last, skill, use.Loads))
	}
	data, err := encodeLines(folded)
	if err != nil {
		return err
	}
	atomicfile.Sweep(j.folder.dir)
	return atomicfile.WriteBytes(j.folder.path(usageName), data)
}

// Usage returns how often and when each skill was last used, by the loads that
// were counted and the records that name it.
func (j *Journal) Usage(ctx context.Context) (Usage, error) {
	if err := ctx.Err(); err != nil {
		return Usage{}, err
	}
	if _, err := j.folder.list(); err != nil {
		return Usage{}, fmt.Errorf("read the journal: %w", err)
	}
	usage, err := j.readUsage()
	if err != nil {
		return Usage{}, fmt.Errorf("read the journal: %w", err)
	}
	return usage, nil
}

func (j *Journal) readUsage() (Usage, error) {
	lines, _, err := readLines[useLine](j, usageName, 0)
	if err != nil {
		return Usage{}, err
	}
	used := map[string]Use{}
	days := map[time.Time]bool{}
	for _, l := range lines {
		days[l.Time.UTC().Truncate(24*time.Hour)] = true
		if l.Skill == "" {
			continue
		}
		use := used[l.Skill]
		use.Loads += l.Loads
		use.Last = later(use.Last, l.Time)
		used[l.Skill] = use
	}
	return Usage{Skills: used, Days: slices.SortedFunc(maps.Keys(days), time.Time.Compare)}, nil
}
