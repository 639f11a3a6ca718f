package catalog

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/walk"
)

// A Layer is what one root gave at one moment. It is the unit of loading,
// failing, reloading and sharing, and it never changes.
type Layer struct {
	Root    *Root
	Folders []*Folder
	Absent  []string // skills folders that may appear later
	Entries []*Entry // by precedence, with those that were skipped
	walk.Record
	// Kept says which entries stand in for what could not be read. The key nil is the whole layer.
	Kept map[*Entry]Kept
	// Err is set if the root, as the user named it, exists and cannot be read.
	Err error

	outage    error    // the first failure of the storage in the latest scan
	reachable []string // folders that any link may lead into
	listing   listing  // of a source
	listed    int      // files and folders, which Config.Entries limits
	places    *places
	terms     *terms
	switches  switchboard
}

// Outage returns an error for the host, with its cause, if some of the root could not be reached.
func (l *Layer) Outage() error {
	if l.outage == nil {
		return nil
	}
	return fmt.Errorf("root %s: %w (%s)", l.Root.Label, diag.Unreachable(l.outage), l.outage.Error())
}

// Version returns that of the source's listing, or "".
func (l *Layer) Version() string { return l.listing.version }

// SameSkills reports whether l and other have the same skills with the same content.
func (l *Layer) SameSkills(other *Layer) bool {
	return l == other || slices.EqualFunc(l.Entries, other.Entries, (*Entry).same)
}

// equal reports whether nothing would be gained by putting l in the place of other.
func (l *Layer) equal(other *Layer) bool {
	sameContent := slices.Equal(l.Entries, other.Entries) && l.listing.equal(other.listing)
	samePlaces := slices.Equal(l.Folders, other.Folders) && slices.Equal(l.Absent, other.Absent) && slices.Equal(l.reachable, other.reachable)
	sameTrouble := maps.Equal(l.Kept, other.Kept) && (l.outage == nil) == (other.outage == nil)
	sameRules := l.Record.Equal(other.Record) && l.switches.equal(other.switches) && l.listed == other.listed
	return sameContent && samePlaces && sameTrouble && sameRules
}

// A scan makes the layer that follows last. Its storage fills it in, from several goroutines.
type scan struct {
	*Layer
	last     *Layer // nil at first
	now      time.Time
	thorough bool // checksum whole files
	switched bool // the switches are not those of last

	mu sync.Mutex // for outage
}

func newScan(root *Root, last *Layer, now time.Time, thorough bool) *scan {
	return &scan{Layer: &Layer{Root: root}, last: last, now: now, thorough: thorough}
}

// addFolders adds folders to the layer. An equal one of the last layer is reused, so that its entries can be.
func (s *scan) addFolders(planned []walk.Folder) {
	known := map[walk.Folder]*Folder{}
	if s.last != nil {
		for _, f := range s.last.Folders {
			known[f.Folder] = f
		}
	}
	for _, f := range planned {
		if known[f] == nil {
			known[f] = &Folder{f, s.Root}
		}
		s.Folders = append(s.Folders, known[f])
	}
}

// previous returns the last layer's entry for what was come upon at via in a folder, or nil.
func (s *scan) previous(folder *Folder, via string) *Entry {
	if s.last == nil {
		return nil
	}
	return s.last.find(via, func(e *Entry) bool { return e.Folder == folder && e.Via() == via })
}

// failed records an outage that may have hidden any of the root's skills. It replaces what else was said of that path.
func (s *scan) failed(path string, cause error) {
	s.Notes = slices.DeleteFunc(s.Notes, func(n diag.Note) bool { return n.Path == path })
	s.Notes = append(s.Notes, diag.Unavailable.In(path, cause.Error()))
	s.recordOutage(cause)
}

// failedAt returns the entry for one skill that met an outage.
func (s *scan) failedAt(folder *Folder, at walk.Place, cause error) *Entry {
	s.recordOutage(cause)
	return skipped(folder, at, diag.Unavailable.At(0, cause.Error()))
}

func (s *scan) recordOutage(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outage == nil {
		s.outage = cause
	}
}

// finish returns the layer to publish.
func (s *scan) finish() *Layer { return s.publishable(s.keepLastGood()) }

// publishable gives l its tables. It returns last itself if nothing has changed.
func (s *scan) publishable(l *Layer) *Layer {
	if s.last != nil && l.equal(s.last) {
		return s.last
	}
	if s.last != nil && slices.Equal(l.Entries, s.last.Entries) {
		l.places = s.last.places
		l.terms = s.last.terms
		return l
	}
	l.places = placesAfter(s.last, l.Entries)
	l.terms = newTerms(s.last)
	return l
}
