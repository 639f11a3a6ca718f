package store

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/volume"
)

// Origin returns who wrote a skill, by the store's records and never by the
// skill's own files. It is quick enough for [skills.Registry.Filter], and sees an
// agent's change, by any process, before that is live. A skill in another folder
// is [OriginPerson], or [OriginSource] in a plugin; one whose record cannot be
// read is [OriginAgent], the least trusted. A skill that was moved by hand keeps
// its origin, as [Provenance.MovedFrom] describes.
func (s *Store) Origin(info skills.Info) Origin {
	rel, inside := within(s.dir, info.Dir)
	if !inside && info.Plugin != "" {
		return OriginSource
	}
	if !inside {
		return OriginPerson
	}
	origin, _ := s.trace(rel, info.Name)
	for _, outer := range above(rel) {
		// Whoever wrote a skill may have written what is nested in it.
		if other, _ := s.trace(outer, ""); other != OriginPerson && isSkill(filepath.Join(s.dir, outer)) {
			origin = leastTrusted(origin, other)
		}
	}
	return origin
}

func leastTrusted(origins ...Origin) Origin {
	switch {
	case slices.Contains(origins, OriginAgent):
		return OriginAgent
	case slices.Contains(origins, OriginSource):
		return OriginSource
	}
	return OriginPerson
}

// A standing is what the records say of one folder.
type standing struct {
	origin  Origin
	present bool // a skill is there, and has not been removed
}

func (v Version) standing() standing { return standing{origin: v.Origin, present: v.Digest != ""} }

// and joins what two records say, either of which may be the one that holds.
func (a standing) and(b standing) standing {
	return standing{origin: leastTrusted(a.origin, b.origin), present: a.present || b.present}
}

// trace returns the origin of the folder called name, and the folder that it was moved from, if any.
//
// Records go by folder, and stay behind when a person moves one. So a skill that is not on record
// answers for the namesakes that are on record and gone. Only such a skill costs a look at the disk.
func (s *Store) trace(name, headerName string) (origin Origin, movedFrom string) {
	table := s.origins.table.Load()
	if table == nil || time.Since(table.checked) >= originLease {
		table = s.renewOrigins()
	}
	own := s.standingIn(table, name)
	if own.present {
		return own.origin, ""
	}

	last := path.Base(name)
	namesakes := table.namesakes[last]
	if headerName != last {
		namesakes = slices.Concat(namesakes, table.namesakes[headerName])
	}
	origin = own.origin
	for _, other := range namesakes {
		former := s.standingIn(table, other)
		if !former.present || !s.isVacant(other) {
			continue
		}
		origin = leastTrusted(origin, former.origin)
		if movedFrom == "" || former.origin == origin {
			movedFrom = other
		}
	}
	return origin, movedFrom
}

func (s *Store) standingIn(table *originTable, name string) standing {
	if table.byName == nil {
		return s.standingOf(name, s.pendingJournal(), s.lockedSkills())
	}
	if known, found := table.byName[name]; found {
		return known
	}
	return standing{origin: OriginPerson}
}

// isVacant reports whether no skill is in the folder called name. A move may leave a link there.
func (s *Store) isVacant(name string) bool {
	dir := filepath.Join(s.dir, name)
	info, err := os.Lstat(dir)
	return err != nil || volume.MayLink(info.Mode()) || !isSkill(dir)
}

// A filter asks about every skill on every turn, which leaves no time for a
// system call. So Origin answers from a table, and trusts it for originLease
// after it last saw that the records had not changed. Writers keep the other half
// of the bargain: they wait as long between writing the journal and making an
// agent's change live, and again before they return.
const originLease = 2 * time.Millisecond

// outlastOrigins returns once every process's Origin knows what has been written.
func outlastOrigins() { time.Sleep(originLease) }

type originCache struct {
	table atomic.Pointer[originTable]
	files sync.Map // a file's path to its parsed

	mu        sync.Mutex // for renewing the table
	nextBuild time.Time
}

// An originTable never changes.
type originTable struct {
	checked time.Time
	built   time.Time
	stamps  recordStamps
	// byName is nil while the records are changing, and each question then goes to the disk.
	byName map[string]standing
	// namesakes has the names that are on record, by their last part.
	namesakes map[string][]string
}

func (t *originTable) holdsFor(stamps recordStamps) bool {
	if t == nil || t.byName == nil {
		return false
	}
	return t.stamps == stamps && time.Since(t.built) < tableLife
}

func (s *Store) renewOrigins() *originTable {
	cache := &s.origins
	cache.mu.Lock()
	defer cache.mu.Unlock()
	old := cache.table.Load()
	table := &originTable{checked: time.Now()}
	var settled bool
	table.stamps, settled = s.stampRecords(table.checked)
	switch {
	case settled && old.holdsFor(table.stamps):
		table.built = old.built
		table.byName = old.byName
		table.namesakes = old.namesakes
	case table.checked.Before(cache.nextBuild):
		table.namesakes = old.namesakes
	default:
		s.fill(table, settled)
		table.built = time.Now()
		// A busy store must not have the table built anew for every question.
		cache.nextBuild = time.Now().Add(time.Since(table.checked))
	}
	cache.table.Store(table)
	return table
}

// recordStamps change with the journal, any history and the lock file. The store
// and git both replace a history's file, which shows in the time of its folder.
// An editor may write into the file, so no table outlives tableLife.
type recordStamps [4]struct{ modified, size int64 }

const tableLife = time.Second

// stampRecords also reports whether any later change will give other stamps.
func (s *Store) stampRecords(now time.Time) (stamps recordStamps, settled bool) {
	for i, path := range []string{s.path(journalName), s.path(releasedFolder), s.trailDir(), s.opts.LockFile} {
		info, err := os.Stat(path)
		if volume.Missing(err) {
			continue
		}
		if err != nil {
			return stamps, false
		}
		tick := 20 * time.Millisecond // of the file system's clock
		if info.ModTime().Nanosecond() == 0 {
			tick = 2 * time.Second
		}
		if now.Sub(info.ModTime()).Abs() <= tick {
			return stamps, false
		}
		stamps[i].modified = info.ModTime().UnixNano()
		stamps[i].size = info.Size()
	}
	return stamps, true
}

// fill lists the names for a table. It reads their records only if they are settled, and could all be listed.
func (s *Store) fill(table *originTable, settled bool) {
	pending := s.pendingJournal()
	recorded, err := s.recordedNames()
	locked := s.lockedSkills()
	names := slices.Concat(recorded, slices.Sorted(maps.Keys(locked.skills)))
	if pending.Name != "" {
		names = append(names, pending.Name)
	}
	names = distinct(names)

	table.namesakes = map[string][]string{}
	for _, name := range names {
		last := path.Base(name)
		table.namesakes[last] = append(table.namesakes[last], name)
	}
	if !settled || err != nil {
		return
	}
	table.byName = map[string]standing{}
	for _, name := range names {
		table.byName[name] = s.standingOf(name, pending, locked)
	}
}

// standingOf reads a skill's history. The journal is read before it, in the order
// of writing, so that a change in flight is seen in one of them.
func (s *Store) standingOf(name string, pending journal, locked *lockFile) standing {
	if checkName(name) != nil {
		return standing{origin: OriginPerson} // it can have no record
	}
	released := readCached(s, s.releasedPath(name), func() (standing, error) { return s.releasedStanding(name) })
	recorded := readCached(s, s.trailPath(name), func() (standing, error) {
		t, err := s.readTrail(name)
		return history{records: inOrder(t.records)}.standing(), err
	})
	if released.err != nil || recorded.err != nil {
		return standing{origin: OriginAgent, present: true}
	}
	all := released.value.and(recorded.value)
	if pending.Name == name {
		all = all.and(pending.Version.standing())
	}
	if locked.skills[name] != nil {
		all = all.and(standing{origin: OriginSource, present: true})
	}
	return all
}

func (s *Store) pendingJournal() journal {
	return readCached(s, s.path(journalName), func() (j journal, err error) {
		_, err = readRecord(s.path(journalName), &j)
		return j, err
	}).value
}

// lockedSkills returns the lock file, or an empty one if it cannot be read.
func (s *Store) lockedSkills() *lockFile {
	locked := readCached(s, s.opts.LockFile, s.readLock)
	if locked.err != nil {
		return &lockFile{}
	}
	return locked.value
}

type parsed[T any] struct {
	stamp uint64
	value T
	err   error
}

// readCached reads a file again only when it has changed.
func readCached[T any](s *Store, path string, read func() (T, error)) parsed[T] {
	st, err := volume.Disk.Stat(filepath.ToSlash(path))
	absent := volume.Missing(err)
	old, _ := s.origins.files.Load(path)
	stampIsKnown := err == nil || absent
	if p, ok := old.(parsed[T]); ok && stampIsKnown && p.stamp == st.Stamp {
		return p
	}
	p := parsed[T]{stamp: st.Stamp}
	p.value, p.err = read()
	anyChangeWillShow := absent && p.err == nil || st.Settled(time.Now())
	if anyChangeWillShow {
		s.origins.files.Store(path, p)
	}
	return p
}
