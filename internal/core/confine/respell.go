package confine

import (
	"strings"

	"github.com/skills/skills/internal/core/volume"
)

// maxSpellings is how many paths that differ only by case are followed at once.
const maxSpellings = 16

// respell returns the one file or folder whose path differs from a missing one's only
// by letter case, as the author's file system may have let it. Each step is located
// like any other path, so it finds only what would be served under its true name.
func (s *Skill) respell(missing Target) (Target, bool) {
	found := []Target{{Path: missing.Top}}
	for name := range strings.SplitSeq(missing.Rel(), "/") {
		var next []Target
		for _, dir := range found {
			next = append(next, s.spellings(dir.Path, name)...)
		}
		if len(next) > maxSpellings {
			return Target{}, false
		}
		found = next
	}
	if len(found) != 1 {
		return Target{}, false
	}
	return found[0], true
}

// spellings returns what may be served of the entries of dir that are called name, in any case.
func (s *Skill) spellings(dir, name string) (found []Target) {
	if info, err := s.Volume.Lstat(dir); err != nil || !info.IsDir() {
		return nil
	}
	entries, _ := s.Volume.ReadDir(dir, maxEntries) // an outage is in the volume's log
	for _, e := range entries {
		if !volume.Same(e.Name(), name) {
			continue
		}
		t, err := s.locate(volume.Join(dir, e.Name()), s.Self.Folder.PluginDir)
		if err != nil {
			continue
		}
		if !t.isManualOthers() {
			found = append(found, t)
		}
	}
	return found
}
