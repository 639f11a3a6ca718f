package catalog

import (
	"context"

	"github.com/skills/skills/internal/core/roots"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/source"
)

// A Root is a place to look.
type Root struct {
	Storage Storage
	// Plan returns the folders to search, anew at each scan. A storage that lists its skills has none.
	Plan         func(*volume.Volume) *roots.Plan
	Scope, Label string
	Named        string // the folder that the user named, which must be readable if it exists

	// For a storage on another host:
	Trusted      bool // its skills may pre-approve tools and run scripts
	SearchBodies bool // a search may download them

	Rank   int // its position in its catalog: lower wins
	config *Config
}

// A Storage is where the files of roots are: folders that are walked (folders.go),
// or a source that lists its skills (listed.go). Two skills can share files only
// within one storage.
type Storage interface {
	// Traits returns what never changes about it.
	Traits() Traits
	// scan fills in a scan for each of its roots.
	scan(ctx context.Context, scans []*scan)
	// begin returns a handle on the files of a layer, for one piece of work.
	begin(ctx context.Context, l *Layer) *volume.Volume
}

// Traits tell storages apart.
type Traits struct {
	// Paths spells the storage's paths. It is not for reading.
	Paths *volume.Volume
	// ByRevision says that its entries are stamped by a listing's revisions, and not by their files.
	ByRevision bool
	// Host is the other host that its skills are from, or "".
	Host string

	// How its changes are learnt of. With none of these, it is polled.
	Fixed  bool // it has none
	Events bool // the system tells
	Waiter source.Waiter
}

// A Folder is a skills folder, as one root found it.
type Folder struct {
	walk.Folder
	*Root
}

// Untrusted reports whether the root's skills are from another host that the user has not vouched for.
func (r *Root) Untrusted() bool { return r.Storage.Traits().Host != "" && !r.Trusted }

// searchesBodies reports whether a search reads more of the root's skills than their names and descriptions.
func (r *Root) searchesBodies() bool { return r.Storage.Traits().Host == "" || r.SearchBodies }

// Native returns one of the root's paths as its user knows it.
func (r *Root) Native(path string) string { return r.Storage.Traits().Paths.Native(path) }

// HostPath returns one of the root's paths as other programs can open it, or "" if they cannot.
func (r *Root) HostPath(path string) string { return r.Storage.Traits().Paths.HostPath(path) }
