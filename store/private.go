package store

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

// A private file is one that is withheld, or that git ignores. The trail has no hash that
// covers one, since anyone could test guesses at a .env against it. So a version has two
// digests if it has such files: the trail's, and in its note the one under which it is kept.

// A fileSet is the files of a version. The zero value is a removal, or a version whose files are gone.
type fileSet struct {
	all    content
	public content // without the private files
}

// fileSets tells the private files from the others, for several skills at the cost of one.
func (s *Store) fileSets(bySkill map[string]content) map[string]fileSet {
	paths := map[string][]string{}
	for name, files := range bySkill {
		paths[name] = files.paths()
	}
	ignored := s.ignored(paths)
	fileSets := map[string]fileSet{}
	for name, files := range bySkill {
		private := append(files.neverServed(), ignored[name]...)
		fileSets[name] = fileSet{all: files, public: files.without(private)}
	}
	return fileSets
}

func (s *Store) fileSetOf(name string, files content) fileSet {
	return s.fileSets(map[string]content{name: files})[name]
}

// keptFiles returns what is kept under a digest. A damaged copy is none.
func (s *Store) keptFiles(name, digest string) fileSet {
	files, _ := s.recall(digest)
	return s.fileSetOf(name, files)
}

func (c fileSet) isPrivate(path string) bool {
	_, isPublic := c.public[path]
	return !isPublic
}

// publicDigest returns v's digest for the trail. If its files are gone, nothing tells
// whether some were private, so it gets a stand-in that says nothing of them.
func (c fileSet) publicDigest(v Version) string {
	if c.all == nil && v.Digest != "" {
		return fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Appendln(nil, v.Number, v.Time.UnixNano())))
	}
	return c.public.digest(true)
}

// mayLockPrivate reports whether the hashes in v's entry of the lock file may cover a private file.
func (c fileSet) mayLockPrivate(v Version) bool {
	return c.all == nil || slices.ContainsFunc(c.all.without(v.Added).paths(), c.isPrivate)
}
