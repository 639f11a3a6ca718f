package store

import (
	"os"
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
// read is [OriginAgent], the least trusted.
func (s *Store) Origin(info skills.Info) Origin {
	rel, inside := within(s.dir, info.Dir)
	if !inside && info.Plugin != "" {
		return OriginSource
	}
	if !inside {
		return OriginPerson
	}
	origin := s.recordedOrigin(rel)
	for _, outer := range above(rel) {
		// Whoever wrote a skill may have written what is nested in it.
		if other := s.recordedOrigin(outer); other != OriginPerson && isSkill(filepath.Join(s.dir, outer)) {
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

func (s *Store) recordedOrigin(name string) Origin {
	table := s.origins.table.Load()
	if table == nil || time.Since(table.checked) >= originLease {
		table = s.renewOrigins()
	}
	if table.byName == nil {
		return s.originOf(name, s.pendingJournal(), s.lockedSkills())
	}
	if origin, found := table.byName[name]; found {
		return origin
	}
	return OriginPerson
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
	// byName lacks a person's skills. It is nil while the records are changing,
	// and each question then goes to the disk.
	byName map[string]Origin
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
	case !settled:
	case old.holdsFor(table.stamps):
		table.built = old.built
		table.byName = old.byName
	case table.checked.After(cache.nextBuild):
		table.byName = s.allOrigins()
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

// allOrigins returns the skills that are not a person's, or nil if they cannot be listed.
func (s *Store) allOrigins() map[string]Origin {
	pending := s.pendingJournal()
	names, err := s.recordedNames()
	if err != nil {
		return nil
	}
	locked := s.lockedSkills()
	origins := map[string]Origin{}
	for name := range locked.skills {
		origins[name] = OriginSource
	}
	for _, name := range append(names, pending.Name) {
		if origin := s.originOf(name, pending, locked); origin != OriginPerson {
			origins[name] = origin
		}
	}
	return origins
}

// originOf reads a skill's history. The journal is read before it, in the order
// of writing, so that a change in flight is seen in one of them.
func (s *Store) originOf(name string, pending journal, locked *lockFile) Origin {
	if checkName(name) != nil {
		return OriginPerson // it can have no record
	}
	released := readCached(s, s.releasedPath(name), func() (Origin, error) { return s.releasedOrigin(name) })
	recorded := readCached(s, s.trailPath(name), func() (Origin, error) {
		t, err := s.readTrail(name)
		return history{records: inOrder(t.records)}.origin(), err
	})
	if released.err != nil || recorded.err != nil {
		return OriginAgent
	}
	origin := leastTrusted(released.value, recorded.value)
	if pending.Name == name {
		origin = leastTrusted(origin, pending.Version.Origin)
	}
	if locked.skills[name] != nil {
		origin = leastTrusted(origin, OriginSource)
	}
	return origin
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
