// Package notify says when watched folders may have changed.
//
// Its events are only hints. Those that concern skills' own folders are collected
// by folder, and the caller reads just these again. After any other, it scans everything.
//
// fsnotify deadlocks if a watch is added by the goroutine that drains it, so that
// goroutine never calls it. It panics, or loses a watch, if a path is added while a folder
// that has moved is still watched. So the watch of a skill's folder that has moved is removed
// before any is added, and when any other folder moves, the whole Set is built anew.
package notify

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/fsnotify/fsnotify"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/roots"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/source"
)

// A Set watches folders, each for some of its names.
type Set struct {
	watcher *fsnotify.Watcher
	wake    chan<- struct{}
	drained chan struct{}
	budget  int // descriptors left; negative where watches cost none
	// editable says that single watches may be removed. Where they cost descriptors, a set is small enough to build anew.
	editable bool
	err      error

	mu       sync.Mutex
	folders  map[string]*folder
	touched  map[string]bool // paths that a revision can look at
	moved    map[string]bool // folders of skills whose watches may be on something else by now
	doubt    bool            // something has changed that touched does not tell of
	stale    bool            // some other watch may be on the wrong folder
	overflow bool
}

type folder struct {
	skill  string          // the folder of the skill that it is, or that has its sidecar in it; or ""
	shared bool            // it is both, for two skills
	all    bool            // every name matters
	steps  map[string]bool // names on the way to something else
}

// isOnlySkills reports whether nothing but one skill depends on f.
func (f *folder) isOnlySkills() bool { return !f.all && !f.shared && f.steps == nil }

// maxTouched is the number of folders beyond which a whole scan is no slower.
const maxTouched = 1000

// descriptorBudget returns how many descriptors a Set may hold, or -1 if it
// needs only one. kqueue takes one for each watched folder and each entry in it.
var descriptorBudget = func() int {
	if runtime.GOOS == "linux" {
		return -1
	}
	return 2048
}

// watchLimit returns how many folders the system lets a user watch.
var watchLimit = func() int {
	setting, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches") // elsewhere only trying tells
	limit, err := strconv.Atoi(strings.TrimSpace(string(setting)))
	if err != nil {
		return math.MaxInt
	}
	return limit
}

// New returns an empty set, which sends on wake, without blocking, after an event.
func New(wake chan<- struct{}) (*Set, error) {
	if runtime.GOOS == "windows" {
		return nil, errors.New("on Windows a watch keeps its folder's parents from being renamed")
	}
	w, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	s := &Set{
		watcher: w, wake: wake, drained: make(chan struct{}), budget: descriptorBudget(),
		folders: map[string]*folder{}, touched: map[string]bool{}, moved: map[string]bool{},
	}
	s.editable = s.budget < 0
	go s.drain()
	return s, nil
}

// Close releases the watches, and waits for the set's goroutine.
func (s *Set) Close() {
	_ = s.watcher.Close() // nothing is left to do about a failure
	<-s.drained
}

// Folder watches every name in dir.
func (s *Set) Folder(dir string) { s.add(dir, func(f *folder) { f.all = true }) }

// Skill watches the files that discovery reads in a skill's folder.
func (s *Set) Skill(dir string, hasAgents bool) {
	own := func(f *folder) {
		f.shared = f.shared || f.skill != "" && f.skill != dir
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

// Len returns how many folders are watched.
func (s *Set) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.folders)
}

// Path watches each name that is looked up on the way to path, through links,
// for as far as it exists. Each watch is in place before its name is looked up.
func (s *Set) Path(path string) {
	home, _ := os.UserHomeDir()
	_, _ = volume.Disk.Resolve(path, func(dir, name string) { // a missing path is watched up to its gap
		if s.budget >= 0 && volume.Within(dir, home) {
			return // kqueue would open everything in the home folder; the safety poll covers it
		}
		s.add(dir, func(f *folder) {
			if f.steps == nil {
				f.steps = map[string]bool{}
			}
			f.steps[name] = true
		})
	})
}

func (s *Set) add(dir string, note func(*folder)) {
	s.mu.Lock()
	f, known := s.folders[dir]
	if !known {
		f = &folder{}
		s.folders[dir] = f
	}
	note(f)
	s.mu.Unlock()
	if known || s.err != nil {
		return
	}
	if s.budget >= 0 {
		entries, _ := os.ReadDir(dir) // Add reports what matters
		if len(entries) >= s.budget {
			s.err = fmt.Errorf("watching would take over %d file descriptors", descriptorBudget())
			return
		}
		s.budget -= 1 + len(entries)
	}
	// A folder that is gone, closed to us or behind a loop is seen again through its parent.
	err := s.watcher.Add(dir)
	outOfReach := volume.Missing(err) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ELOOP)
	if err != nil && !outOfReach {
		s.err = fmt.Errorf("no more folders can be watched (%w)", err)
	}
}

// Err reports that the set is incomplete, because watches ran out.
func (s *Set) Err() error { return s.err }

// State reports whether a watch may now be on the wrong folder, and whether events were lost.
func (s *Set) State() (stale, overflow bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stale, s.overflow
}

// Touch has a skill's folder read again, as an event in it would.
func (s *Set) Touch(dir string) {
	s.mu.Lock()
	s.touch(dir)
	s.mu.Unlock()
	s.signal()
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
	events, errs := s.watcher.Events, s.watcher.Errors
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

	if parent.steps[name] || self != nil && !s.canReplace(self) {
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

func (s *Set) canReplace(f *folder) bool { return s.editable && f.isOnlySkills() }

// skillFiles are the names, in any case, that discovery looks for in a skill's folder or its agents folder.
var skillFiles = []string{walk.FileName, roots.ClaudeManifestFolder, filepath.Dir(source.SidecarFile), filepath.Base(source.SidecarFile)}

func isSkillFile(name string) bool {
	return slices.ContainsFunc(skillFiles, func(file string) bool { return strings.EqualFold(file, name) })
}
