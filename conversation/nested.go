package conversation

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/skills/skills"
)

// The skills of a monorepo's subfolders belong to one conversation, so they are one
// layer over the registry that it was given. The state has only the folders' paths
// within the project, from which any replica makes the layer again. Nothing watches
// the layer: each user's turn reloads it.

const (
	// maxNested is how many subfolders have their skills at once. Past it, the oldest gives way.
	maxNested = 32
	// maxLookedAt bounds the memory of folders that were looked at.
	maxLookedAt = 4096
)

// nesting is a conversation's registry, with its layer of nested skills.
type nesting struct {
	base    *skills.Registry
	current atomic.Pointer[skills.Registry] // base, or the layer over it

	mu       sync.Mutex      // held while the layer is made, and taken before the conversation's
	layered  []string        // the folders that current has
	lookedAt map[string]bool // folders of the files used in this turn
}

// findNested adds the skills of the subfolders above files, and reports whether there were new folders.
func (c *Conversation) findNested(files []string) bool {
	n := &c.nesting
	n.mu.Lock()
	defer n.mu.Unlock()
	files = n.inNewFolders(files)
	if len(files) == 0 {
		return false
	}
	folders := c.nestedFolders()
	known := len(folders)
	for _, folder := range n.base.NestedFolders(files...) {
		if !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	if len(folders) == known {
		return false
	}
	folders = newestNested(folders)
	c.mu.Lock()
	c.state.Nested = folders
	c.mu.Unlock()
	n.layer(context.Background(), folders)
	return true
}

// inNewFolders returns one of files for each folder that has not been looked at in this turn.
func (n *nesting) inNewFolders(files []string) []string {
	if n.lookedAt == nil || len(n.lookedAt) > maxLookedAt {
		n.lookedAt = map[string]bool{}
	}
	var fresh []string
	for _, file := range files {
		if dir := filepath.Dir(file); !n.lookedAt[dir] {
			n.lookedAt[dir] = true
			fresh = append(fresh, file)
		}
	}
	return fresh
}

// renewNested brings the nested skills up to date with the state and the disk.
func (c *Conversation) renewNested(ctx context.Context) {
	n := &c.nesting
	n.mu.Lock()
	n.lookedAt = nil
	folders := c.nestedFolders()
	isLayered := slices.Equal(folders, n.layered)
	if !isLayered {
		n.layer(ctx, folders)
	}
	n.mu.Unlock()

	if current := n.current.Load(); isLayered && current != n.base {
		_, _ = current.Reload(ctx) // an outage keeps what was there, with a diagnostic
	}
}

// layer makes current have folders. After a fault it stays as it was, and the next turn tries again.
func (n *nesting) layer(ctx context.Context, folders []string) {
	layer, err := n.base.LayerNested(ctx, folders...)
	if err != nil {
		return
	}
	n.layered = folders
	n.current.Store(layer)
}

func (c *Conversation) nestedFolders() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.state.Nested)
}

func newestNested(folders []string) []string { return folders[max(0, len(folders)-maxNested):] }
