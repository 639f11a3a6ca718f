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
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/fsnotify/fsnotify"

	"github.com/skills/skills/internal/core/volume"
)

// A Set watches folders, each for some of its names.
type Set struct {
	watcher *fsnotify.Watcher
	wake    chan<- struct{}
	drained chan struct{}
	budget  int // descriptors left; negative where watches cost none
	// editable says that single watches may be removed. Where they cost descriptors, a set is small enough to build anew.
	editable bool
	added    int // folders and steps, ever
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
			if !f.steps[name] {
				f.steps[name] = true
				s.added++
			}
		})
	})
}

// add watches dir, unless it is watched already, and lets note record what for.
func (s *Set) add(dir string, note func(*folder)) {
	s.mu.Lock()
	f, known := s.folders[dir]
	if !known {
		f = &folder{}
		s.folders[dir] = f
		s.added++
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
