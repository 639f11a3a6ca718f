// Package learn turns an agent's repeated work into reviewed skills.
//
// A [Journal] keeps a note of each task, and counts the loads of skills.
// [Journal.Reflect] finds the tasks that keep coming back, and has a model write
// a skill or a patch for each. [Journal.Retire] finds an agent's skills that
// nobody uses. Both only file proposals in a [store.Store], for a person to review.
//
// A note is whatever an agent wrote, perhaps under the sway of a web page or a
// file. So it is never trusted: nothing that comes of one changes a skill by itself.
package learn

import (
	"cmp"
	"log/slog"
	"path/filepath"
	"sync"

	"github.com/skills/skills/store"
)

// format is the version of every line in the journal's files.
const format = 1

const defaultMaxBytes = 128 << 20

// Options configures a [Journal]. Zero means the default.
type Options struct {
	// Dir is the journal's folder. By default it is .journal in the store's folder.
	Dir string
	// MaxBytes bounds the records: past it the oldest are dropped, a sixteenth at a time. 128 MiB.
	MaxBytes int64
	// Logger is told of a load that could not be counted, and of a line that could not be read. Nil is [slog.Default].
	Logger *slog.Logger
}

// A Journal is the record of an agent's tasks, and of the skills that it used.
// It is private to the user, and git ignores it. It is safe for concurrent use,
// also by several processes, and there is nothing to close.
type Journal struct {
	store    *store.Store
	folder   *folder
	maxBytes int64
	logger   *slog.Logger

	mu     sync.Mutex
	recent contents // what Recall has read so far
}

// Open returns the journal of a store. It writes nothing, and the folder need not exist yet.
func Open(s *store.Store, opts Options) *Journal {
	dir := cmp.Or(opts.Dir, filepath.Join(s.Dir(), ".journal"))
	j := &Journal{store: s, folder: newFolder(dir), maxBytes: opts.MaxBytes, logger: cmp.Or(opts.Logger, slog.Default())}
	if j.maxBytes <= 0 {
		j.maxBytes = defaultMaxBytes
	}
	return j
}

// Dir returns the journal's folder.
func (j *Journal) Dir() string { return j.folder.dir }
