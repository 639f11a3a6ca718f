package publish

import "time"

// A reload tells of edits to a SKILL.md. Those to other files show only in a sweep,
// which looks at every file of every skill. A small catalog is swept at each request
// for a whole list. For a large one that takes a while, so a sweep stands for ten
// times as long, and meanwhile only the skills that a reload has changed are checked.
const (
	smallCatalog = 200
	minStands    = time.Second
	maxStands    = time.Minute
)

// A Sweep tells when the next one is due. The zero Sweep never stands.
type Sweep struct{ expires time.Time }

// SweepFrom returns the sweep that began at started, and has just ended.
func SweepFrom(started time.Time) Sweep {
	stands := min(max(10*time.Since(started), minStands), maxStands)
	return Sweep{expires: time.Now().Add(stands)}
}

// Stands reports whether a catalog of n skills needs no other sweep yet.
func (s Sweep) Stands(n int) bool { return IsLarge(n) && time.Now().Before(s.expires) }

// IsLarge reports whether a list of n skills may lag behind their files.
func IsLarge(n int) bool { return n > smallCatalog }
