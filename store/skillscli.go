package store

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
)

// The skills CLI locks the hash of a skill's folder in its source, and installs a
// copy that differs from it: metadata.json and Python's caches are dropped, and
// links, which the hash passes over, become files. So the copy alone may not give
// the hash. With the source at hand, those differences can be undone.

// isByCLI reports whether the skills CLI wrote e.
func (e entry) isByCLI() bool { return e.ComputedHash != "" && e.ContentDigest == "" }

// droppedByCLI reports whether the skills CLI leaves a file out of its copy.
func droppedByCLI(p string) bool {
	elements := strings.Split(p, "/")
	return slices.Contains(elements, "metadata.json") || slices.Contains(strings.Split(path.Dir(p), "/"), "__pypackages__")
}

// computedHash is the skills CLI's: paths and contents, in the order of JavaScript's localeCompare.
func computedHash(files content) string {
	paths := files.paths()
	collate.New(language.English).SortStrings(paths)
	sum := sha256.New()
	for _, p := range paths {
		f := files[p]
		wasPlainFile := f.mode.IsRegular() && !f.followed
		isSkipped := strings.Contains("/"+p, "/node_modules/") || strings.Contains("/"+p, "/.git/")
		if wasPlainFile && !isSkipped {
			sum.Write([]byte(p))
			sum.Write(f.data)
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// sourceHash returns the computedHash of a folder in a source, which covers its caches too.
func sourceHash(files, caches content) string {
	all := content{}
	maps.Copy(all, files)
	maps.Copy(all, caches)
	return computedHash(all)
}

// pins reports whether a folder that was read from e's source is what e has locked.
func (e entry) pins(source folder) bool {
	if e.isByCLI() && (source.isCLICopy || e.ComputedHash == sourceHash(source.files, source.caches)) {
		return true
	}
	return e.matchesSource(source.files)
}

// copiedByCLI reports whether live is as the skills CLI installed it under e.
// source is the skill as its source has it now, or the zero folder if that is not known.
func (e entry) copiedByCLI(live, source folder) bool {
	if !e.isByCLI() || live.files == nil {
		return false
	}
	if source.isCLICopy {
		return source.files.digest(true) == live.files.digest(true)
	}
	hashed := map[[sha256.Size]byte]bool{}
	for p, f := range live.files {
		if !source.files[p].followed {
			hashed[sha256.Sum256(f.data)] = true
		}
	}
	original := maps.Clone(live.files)
	for p, f := range source.files {
		copied, isThere := live.files[p]
		switch {
		case !isThere && droppedByCLI(p):
			original[p] = f
		case isThere && f.followed:
			// The hash says nothing of a link, so its copy must be like the source's, or like a file that the hash covers.
			if bytes.Equal(copied.data, f.data) || hashed[sha256.Sum256(copied.data)] {
				delete(original, p)
			}
		}
	}
	return slices.ContainsFunc([]content{source.caches, live.caches, nil}, func(caches content) bool {
		return sourceHash(original, caches) == e.ComputedHash
	})
}

// keepCLICopy turns c into what is installed, if the skills CLI installed that from
// these very files. There is then nothing to change.
func (f *fetcher) keepCLICopy(lock *lockFile, c *candidate) {
	locked := entryOf(lock.skills[c.name])
	sameOrigin := locked.Source == c.entry.Source && locked.Ref == c.entry.Ref
	moved := locked.SkillPath != "" && c.entry.SkillPath != "" && locked.SkillPath != c.entry.SkillPath
	if !locked.isByCLI() || !sameOrigin || moved {
		return
	}
	if locked.ComputedHash != sourceHash(c.files, c.caches) {
		return
	}
	live, err := readIfThere(filepath.Join(f.dir, c.name))
	if err != nil || !locked.copiedByCLI(live, c.folder) {
		return // the install meets the same, and reports it
	}
	for p, file := range c.files { // a link's target may have changed, unseen by the hash
		compared := !file.mode.IsDir() && !droppedByCLI(p)
		copied, isThere := live.files[p]
		isAlike := isThere && bytes.Equal(copied.data, file.data)
		if compared && !isAlike {
			return
		}
	}
	c.folder = live
	c.isCLICopy = true
	c.lock = lock.skills[c.name]
}
