package notify

import (
	"errors"

	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/source"
)

// The watches on a skill's own folders are the only ones that are added and removed singly.

// Follow is Skill for one that has been read already. What changed before a new watch
// was in place has sent no event, so the skill is then read again.
func (s *Set) Follow(dir string, hasAgents bool) {
	before := s.added
	s.Skill(dir, hasAgents)
	if s.added == before {
		return
	}
	s.mu.Lock()
	s.touch(dir)
	s.mu.Unlock()
	s.signal()
}

// Skill watches the files that discovery reads in a skill's folder.
func (s *Set) Skill(dir string, hasAgents bool) {
	own := func(f *folder) {
		if f.skill != "" && f.skill != dir {
			f.shared = true
		}
		f.skill = dir
	}
	s.add(dir, own)
	if !hasAgents {
		return
	}
	sidecar := volume.Join(dir, source.SidecarFile)
	if !isLinked(dir, source.SidecarFile) {
		s.add(volume.Parent(sidecar), own)
	}
	if isLinked(dir, source.SidecarFile) { // asked again, since it may have become so before the watch was in place
		s.Path(sidecar)
	}
}

func isLinked(dir, rel string) bool {
	target, err := volume.Disk.ResolveIn(dir, rel)
	return target != volume.Join(dir, rel) || errors.Is(err, volume.ErrLoop)
}

// Forget stops watching a folder for the sake of a skill.
func (s *Set) Forget(dir string) {
	s.mu.Lock()
	f := s.folders[dir]
	unwanted := f != nil && f.isOnlySkills()
	if unwanted {
		delete(s.folders, dir)
	}
	s.mu.Unlock()
	if unwanted {
		_ = s.watcher.Remove(dir) // it may have gone with its folder
	}
}

// ForgetMoved stops watching the skills' folders that may have moved, and returns those skills' folders.
func (s *Set) ForgetMoved() (skills []string) {
	s.mu.Lock()
	moved := s.moved
	s.moved = map[string]bool{}
	for dir := range moved {
		if f := s.folders[dir]; f != nil {
			skills = append(skills, f.skill)
		}
	}
	s.mu.Unlock()
	for dir := range moved {
		s.Forget(agentsOf(dir))
		s.Forget(dir)
	}
	return skills
}

func agentsOf(dir string) string { return volume.Parent(volume.Join(dir, source.SidecarFile)) }
