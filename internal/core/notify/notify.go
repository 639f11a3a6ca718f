// Package notify says when watched folders may have changed.
//
// Its events are only hints: the caller scans again and compares. A Set of
// watches is never edited, only closed and built anew, and the goroutine that
// drains fsnotify never calls it. That avoids fsnotify's deadlock on Add, its
// panic in Remove, and the watch that it loses after a rename.
package notify

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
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
	err     error

	mu       sync.Mutex
	folders  map[string]*folder
	stale    bool
	overflow bool
}

type folder struct {
	all   bool            // every name matters
	files []string        // names, in any case, whose content matters
	steps map[string]bool // names on the way to something else
}

// descriptorBudget returns how many descriptors a Set may hold, or -1 if it
// needs only one. kqueue takes one for each watched folder and each entry in it.
var descriptorBudget = func() int {
	if runtime.GOOS == "linux" {
		return -1
	}
	return 2048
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
	s := &Set{watcher: w, wake: wake, drained: make(chan struct{}), budget: descriptorBudget(), folders: map[string]*folder{}}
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

// Files watches the given names in dir, in any letter case.
func (s *Set) Files(dir string, names ...string) { s.add(dir, func(f *folder) { f.files = names }) }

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
	if err := s.watcher.Add(dir); err != nil && !volume.Missing(err) && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.ELOOP) {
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

func (s *Set) drain() {
	defer close(s.drained)
	events, errs := s.watcher.Events, s.watcher.Errors
	for events != nil || errs != nil {
		select {
		case event, open := <-events:
			if !open {
				events = nil
			} else if s.matters(event) {
				s.signal()
			}
		case err, open := <-errs:
			if !open {
				errs = nil
				continue
			}
			s.mu.Lock()
			s.stale, s.overflow = true, s.overflow || errors.Is(err, fsnotify.ErrEventOverflow)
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

func (s *Set) matters(event fsnotify.Event) bool {
	path := filepath.Clean(event.Name)
	dir, name := filepath.Dir(path), filepath.Base(path)
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.folders[dir]
	if s.folders[path] != nil || f != nil && f.steps[name] {
		s.stale = s.stale || event.Op != fsnotify.Write
		return true
	}
	if f == nil {
		return false
	}
	for _, file := range f.files {
		if strings.EqualFold(file, name) {
			return true
		}
	}
	return f.all
}
