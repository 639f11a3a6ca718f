package catalog

import (
	"cmp"
	"hash/maphash"
	"slices"

	"github.com/skills/skills/internal/core/volume"
)

// owners finds the skill at a path: each skill's folder, and its SKILL.md if that
// lies elsewhere. Whether letter case counts is up to each file system, so paths
// are hashed without it. It is a sorted list, which takes a fifth of a map's memory.
type owners []owner

type owner struct {
	hash uint64
	at   int // in [Snapshot.all]
}

var pathSeed = maphash.MakeSeed()

func hashPath(path string) uint64 { return maphash.String(pathSeed, volume.Key(path)) }

func (s *Snapshot) buildOwners() owners {
	list := make(owners, 0, len(s.all))
	for at, e := range s.all {
		if e.IsCommand() {
			continue
		}
		list = append(list, owner{hashPath(e.Dir()), at})
		if e.Extras().dir != "" {
			list = append(list, owner{hashPath(e.File), at})
		}
	}
	slices.SortFunc(list, func(a, b owner) int {
		if a.hash != b.hash {
			return cmp.Compare(a.hash, b.hash)
		}
		return compareOrigins(s.all[a.at], s.all[b.at])
	})
	return list
}

// compareOrigins orders entries by their roots, and then by their paths.
func compareOrigins(a, b *Entry) int {
	return cmp.Or(a.Folder.Rank-b.Folder.Rank, cmp.Compare(a.Via(), b.Via()))
}

// at returns the skill, loaded or not, whose folder or linked SKILL.md is at path,
// or nil. An exact spelling wins over one that differs in case.
func (s *Snapshot) at(storage Storage, path string) *Entry {
	if !slices.ContainsFunc(s.Layers, func(l *Layer) bool { return l.Root.Storage == storage }) {
		return nil
	}
	list := s.owners()
	hash := hashPath(path)
	first, _ := slices.BinarySearchFunc(list, hash, func(o owner, hash uint64) int { return cmp.Compare(o.hash, hash) })
	var alike *Entry
	for _, o := range list[first:] {
		e := s.all[o.at]
		switch {
		case o.hash != hash:
			return alike
		case e.Folder.Storage != storage:
		case e.Dir() == path, e.File == path:
			return e
		case volume.Same(e.Dir(), path), volume.Same(e.File, path):
			alike = cmp.Or(alike, e)
		}
	}
	return alike
}

// At returns the skill whose folder or linked SKILL.md is at path, whether or not the view offers it.
func (v View) At(storage Storage, path string) (Member, bool) {
	for i, level := range v {
		if e := level.at(storage, path); e != nil {
			return v.member(i, e), true
		}
	}
	return Member{}, false
}

// Holder returns the innermost skill whose folder holds path, whether or not the view offers it.
func (v View) Holder(storage Storage, path string) (Member, bool) {
	for {
		m, ok := v.At(storage, path)
		if ok || path == volume.Parent(path) {
			return m, ok
		}
		path = volume.Parent(path)
	}
}
