package store

import (
	"slices"

	"github.com/skills/skills/internal/core/withhold"
	"github.com/skills/skills/internal/support/fetch"
)

// The lock file goes into git, and a source on the disk may have a .env that does
// not. Anyone could test guesses at it against a hash, so the hashes of such a source
// leave its credentials out. They are then those of the source as a clone has it.
// The skills CLI loses nothing, since it never reads the hash of a local source.
//
// Entries by that CLI, and by the first release, cover every file. Either kind is accepted.

func credentialsIn(files content) []string {
	return slices.DeleteFunc(files.paths(), func(p string) bool { return !withhold.Credential(p) })
}

// hashed returns those of a source's files that e's hashes are to cover.
func (e entry) hashed(files content) content {
	if e.SourceType != fetch.Local {
		return files
	}
	return files.without(credentialsIn(files))
}

// matchesSource is matches for files that came from e's source. It is not
// for a live folder, in which it would overlook the user's own credentials.
func (e entry) matchesSource(files content) bool {
	return e.matches(files) || !e.isByCLI() && e.matches(e.hashed(files))
}
