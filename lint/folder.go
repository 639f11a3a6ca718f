package lint

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skills/skills/bundle"
)

// A folder is a skill's place on disk, from which the paths in its text are looked up.
//
// Names are compared with listings, since on macOS and Windows a path in the wrong
// case opens, and the author would not learn that it fails on Linux.
type folder struct {
	dir      string
	target   bundle.Target
	listings map[string]map[string][]string // by folder, then by name in lower case
	anchors  map[string]map[string]bool     // by file
}

func newFolder(dir string, target bundle.Target) *folder {
	return &folder{dir: dir, target: target, listings: map[string]map[string][]string{}, anchors: map[string]map[string]bool{}}
}

// spellings returns the entries of dir that are called name, in any case.
func (d *folder) spellings(dir, name string) []string {
	listing, known := d.listings[dir]
	if !known {
		listing = map[string][]string{}
		entries, _ := os.ReadDir(dir) // the sweep reports a folder that it cannot read
		for _, e := range entries {
			lower := strings.ToLower(e.Name())
			listing[lower] = append(listing[lower], e.Name())
		}
		d.listings[dir] = listing
	}
	return listing[strings.ToLower(name)]
}

// has reports whether the skill has a file or folder of that name at its top.
func (d *folder) has(name string) bool { return len(d.spellings(d.dir, name)) > 0 }

// rel returns the way from the skill's folder to name, with slashes.
func (d *folder) rel(name string) string {
	rel, _ := filepath.Rel(d.dir, name) // both are absolute, and on one volume
	return filepath.ToSlash(rel)
}

// find returns the file that rel names from one of bases, as it is spelt on disk,
// or "". exact is false if only a name in another case leads to one.
func (d *folder) find(rel string, bases ...string) (found string, exact bool) {
	for _, base := range slices.Compact(bases) {
		written := filepath.Join(base, rel)
		spelt := d.respell(written)
		if _, err := os.Stat(spelt); err != nil {
			continue
		}
		if spelt == written {
			return spelt, true
		}
		found = spelt
	}
	return found, false
}

// respell returns name with each part in the case that it has on disk.
func (d *folder) respell(name string) string {
	const deepest = 64
	parts := strings.Split(d.rel(name), "/")
	if len(parts) > deepest {
		return name
	}
	at := d.dir
	for _, part := range parts {
		// Listing a whole collection for each of its skills would take quadratic time.
		if part == ".." || at == filepath.Dir(d.dir) {
			at = filepath.Join(at, part)
			continue
		}
		if names := d.spellings(at, part); len(names) > 0 && !slices.Contains(names, part) {
			part = names[0]
		}
		at = filepath.Join(at, part)
	}
	return at
}

// wrongCase words the finding for a path that leads to found only if case is ignored.
func (d *folder) wrongCase(written, found string) string {
	return written + " differs in letter case from the file " + d.rel(found) + ", so it is not found on Linux"
}
