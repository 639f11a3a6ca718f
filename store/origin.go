package store

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/volume"
)

// Origin returns who wrote a skill, by the store's records and never by the
// skill's own files. It is quick enough for [skills.Registry.Filter]. A skill in
// another folder is [OriginPerson], or [OriginSource] in a plugin; one whose
// record cannot be read is [OriginAgent], the least trusted.
func (s *Store) Origin(info skills.Info) Origin {
	rel, ok := volume.Rel(filepath.ToSlash(s.dir), filepath.ToSlash(info.Dir))
	if !ok && info.Plugin != "" {
		return OriginSource
	} else if !ok {
		return OriginPerson
	}
	name, _, _ := strings.Cut(rel, "/")
	// In the order of writing, so that a change in flight is seen in one of them.
	pending := remember(s, s.path("journal.json"), func(path string) (j journal, err error) {
		_, err = readRecord(path, &j)
		return j, err
	})
	recorded := remember(s, s.path("history", name+".json"), func(string) (history, error) { return s.history(name) })
	locked := remember(s, s.opts.LockFile, func(string) (*lockFile, error) { return s.readLock() })
	origins := []Origin{recorded.value.last().Origin}
	if pending.value.Name == name {
		origins = append(origins, pending.value.Version.Origin)
	}
	switch {
	case recorded.err != nil || slices.Contains(origins, OriginAgent):
		return OriginAgent
	case slices.Contains(origins, OriginSource) || locked.err == nil && locked.value.skills[name] != nil:
		return OriginSource
	}
	return OriginPerson
}

type parsed[T any] struct {
	stamp uint64
	value T
	err   error
}

// remember reads a file again only when it has changed.
func remember[T any](s *Store, path string, read func(string) (T, error)) parsed[T] {
	st, err := volume.Disk.Stat(filepath.ToSlash(path))
	old, _ := s.origins.Load(path)
	if p, ok := old.(parsed[T]); ok && p.stamp == st.Stamp {
		return p
	}
	p := parsed[T]{stamp: st.Stamp}
	if p.value, p.err = read(path); volume.Missing(err) && p.err == nil || st.Settled(time.Now()) {
		s.origins.Store(path, p)
	}
	return p
}
