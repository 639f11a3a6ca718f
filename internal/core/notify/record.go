package notify

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fsnotify/fsnotify"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/roots"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/source"
)

// This file sorts a set's events into those that name a folder to read again, and those that leave doubt.

// maxTouched is the number of folders beyond which a whole scan is no slower.
const maxTouched = 1000

// State reports whether a watch may now be on the wrong folder, and whether events were lost.
func (s *Set) State() (stale, overflow bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stale, s.overflow
}

func (s *Set) touch(path string) {
	if len(s.touched) >= maxTouched {
		s.doubt = true
		return
	}
	s.touched[path] = true
}

// Take returns what the events since the last call tell.
func (s *Set) Take() catalog.Hint {
	s.mu.Lock()
	defer s.mu.Unlock()
	hint := catalog.Hint{Complete: !s.doubt && !s.stale, Folders: slices.Collect(maps.Keys(s.touched))}
	clear(s.touched)
	s.doubt = false
	return hint
}

func (s *Set) drain() {
	defer close(s.drained)
	events := s.watcher.Events
	errs := s.watcher.Errors
	for events != nil || errs != nil {
		select {
		case event, open := <-events:
			if !open {
				events = nil
			} else if s.record(event) {
				s.signal()
			}
		case err, open := <-errs:
			if !open {
				errs = nil
				continue
			}
			s.mu.Lock()
			s.stale = true
			s.overflow = s.overflow || errors.Is(err, fsnotify.ErrEventOverflow)
			s.mu.Unlock()
			s.signal()
		}
	}
}

func (s *Set) signal() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// record takes note of an event, and reports whether it matters.
func (s *Set) record(event fsnotify.Event) (matters bool) {
	path := filepath.Clean(event.Name)
	dir := filepath.Dir(path)
	name := filepath.Base(path)
	mayHaveMoved := event.Op != fsnotify.Write
	s.mu.Lock()
	defer s.mu.Unlock()
	parent := cmp.Or(s.folders[dir], &folder{})
	self := s.folders[path]

	needsNewSet := self != nil && !s.canReplace(self)
	if parent.steps[name] || needsNewSet {
		s.doubt = true
		s.stale = s.stale || mayHaveMoved
		return true
	}
	if mayHaveMoved && (self != nil || parent.all) { // its watch may be just about to be added
		s.moved[path] = true
	}
	if self != nil {
		s.touch(self.skill)
	}
	ofSkill := parent.skill != "" && isSkillFile(name)
	if ofSkill {
		s.touch(parent.skill)
		s.doubt = s.doubt || parent.shared
	}
	if parent.all {
		s.touch(path)
	}
	return self != nil || ofSkill || parent.all
}

// canReplace reports whether the watch on f can be renewed by itself.
func (s *Set) canReplace(f *folder) bool { return s.editable && f.isOnlySkills() }

// skillFiles are the names, in any case, that discovery looks for in a skill's folder or its agents folder.
var skillFiles = []string{walk.FileName, roots.ClaudeManifestFolder, filepath.Dir(source.SidecarFile), filepath.Base(source.SidecarFile)}

func isSkillFile(name string) bool {
	return slices.ContainsFunc(skillFiles, func(file string) bool { return strings.EqualFold(file, name) })
}
