package store

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/roots"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/support/download"
	"github.com/skills/skills/internal/support/scan"
)

// The trail goes into git, so it has no secret and no path of this machine.

// split gives r its ID, and parts it into what the trail may say and what stays here.
func (s *Store) split(r record) (record, note) {
	n := note{Unlinked: r.Unlinked, Pruned: r.Pruned}
	r.Unlinked = nil
	r.Pruned = false
	r.ID = idOf(r.Version)
	r.Reason = forGit(r.Reason)
	r.ApprovedBy = forGit(r.ApprovedBy)
	if r.Origin == OriginSource {
		r.Author = s.publicSource(r.Author)
	} else {
		r.Author = forGit(r.Author)
	}
	public, differs := s.publicLock(r.Lock)
	if differs {
		n.Lock = r.Lock
	}
	r.Lock = compact(public)
	return r, n
}

// compact returns an entry as a line of the trail has it, or nil for none.
func compact(raw json.RawMessage) json.RawMessage {
	var b bytes.Buffer
	if json.Compact(&b, raw) != nil {
		return nil
	}
	return b.Bytes()
}

// forGit returns free text without its secrets.
func forGit(s string) string { return scan.Redact(download.Redact(s)) }

// publicLock cleans an entry of the lock file, in which a person or another tool may have left a secret.
func (s *Store) publicLock(raw json.RawMessage) (public json.RawMessage, differs bool) {
	locked := entryOf(raw)
	shown := locked
	shown.Source = s.publicSource(locked.Source)
	shown.SourceURL = s.publicSource(locked.SourceURL)

	var fields map[string]json.RawMessage
	_ = json.Unmarshal(raw, &fields) // as in entryOf
	all := len(fields)
	maps.DeleteFunc(fields, func(key string, value json.RawMessage) bool {
		field := `"` + key + `": ` + string(value)
		return !slices.Contains(entryKeys, key) && forGit(field) != field
	})
	if shown == locked && len(fields) == all {
		return raw, false
	}
	return withUnknown(shown, fields, entryKeys), true
}

func (s *Store) publicSource(source string) string {
	if s.isMachinePath(source) {
		source = "…/" + path.Base(filepath.ToSlash(source))
	}
	return forGit(source)
}

// isMachinePath reports whether a source tells how this machine is laid out. The
// lock file has a folder by its relative path, which does so too once it climbs
// further than to the project's neighbours.
func (s *Store) isMachinePath(source string) bool {
	if volume.IsAbs(source) || strings.HasPrefix(strings.ToLower(source), "file:") {
		return true
	}
	if !strings.HasPrefix(source, "../") {
		return false
	}
	from := filepath.ToSlash(filepath.Dir(s.opts.LockFile))
	lineage := roots.Lineage(from)
	near := lineage[len(lineage)-1]
	if parent := volume.Parent(near); parent != volume.Parent(parent) {
		near = parent
	}
	return !volume.Within(near, path.Join(from, source))
}
