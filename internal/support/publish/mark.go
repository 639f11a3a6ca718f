package publish

import (
	"io/fs"
	"time"

	"github.com/skills/skills"
)

// maxStale is how long an edit to a file without a time may go unseen.
const maxStale = 5 * time.Second

// A Mark tells whether what was made from a skill's files still holds. The zero Mark never does.
//
// Where files have times, the skill's stamp shows any change. Where they have
// none, as in most databases, only reading them all would. There the registry's
// stamp stands in: it shows a change to a SKILL.md, and other files are read again after a while.
type Mark struct {
	files   uint64 // the skill's stamp
	digest  string // of the SKILL.md that was opened
	settled bool

	timeless bool
	registry uint64 // its stamp
	taken    time.Time
}

// MarkOf returns the mark of s, given its registry's stamp. Take it before reading the files.
func MarkOf(s *skills.Skill, registry uint64) Mark {
	files, settled := s.Stamp()
	return newMark(s, files, settled, registry)
}

func newMark(s *skills.Skill, files uint64, settled bool, registry uint64) Mark {
	timeless := !settled && lacksTimes(s.FS())
	return Mark{files: files, digest: s.Digest, settled: settled, timeless: timeless, registry: registry, taken: time.Now()}
}

// Stands reports whether the files count as unchanged without a look at them, given the registry's stamp now.
func (m Mark) Stands(registry uint64) bool {
	return m.timeless && m.registry == registry && time.Since(m.taken) < maxStale
}

// Matches reports whether a later mark shows that no file has changed.
func (m Mark) Matches(later Mark) bool {
	settled := m.settled && later.settled
	return settled && m.files == later.files && m.digest == later.digest
}

// lacksTimes goes by the first file at the top of a skill.
func lacksTimes(files fs.FS) bool {
	entries, err := fs.ReadDir(files, ".")
	if err != nil {
		return false
	}
	for _, e := range entries {
		if !e.IsDir() {
			info, err := e.Info()
			return err == nil && info.ModTime().IsZero()
		}
	}
	return false
}
