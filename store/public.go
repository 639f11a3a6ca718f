package store

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/roots"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/support/download"
	"github.com/skills/skills/internal/support/scan"
)

// The trail goes into git, so it has no secret and no path of this machine.

// split gives r, which has the files c and is to follow h, its ID and hashes.
// It parts r into what the trail may say and what stays here.
func (s *Store) split(h history, r record, c fileSet) (record, note) {
	whole := r.Version
	n := note{Unlinked: r.Unlinked, Pruned: r.Pruned, Ignored: h.ignoredNote(c)}
	r.Unlinked = nil
	r.Pruned = false
	r.Digest = c.publicDigest(whole)
	if restored, isRollback := h.restoredBy(r); isRollback {
		r.Digest = restored.Digest // although this checkout's copy may have other line ends
	}
	if r.Digest != whole.Digest {
		n.Kept = whole.Digest
	}
	r.ID = idOf(r.Version)
	r.Files = c.hashes(whole)
	if slices.ContainsFunc(whole.Added, c.isPrivate) {
		n.Added = whole.Added
		r.Added = append([]string(nil), slices.DeleteFunc(slices.Clone(whole.Added), c.isPrivate)...)
	}
	r.Reason = proseForGit(r.Reason)
	r.Why = proseForGit(r.Why)
	r.ApprovedBy = forGit(r.ApprovedBy)
	if r.Origin == OriginSource {
		r.Author = s.publicSource(r.Author)
	} else {
		r.Author = forGit(r.Author)
	}
	public, differs := s.publicLock(r.Lock, c.mayLockPrivate(whole))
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

// forGit returns a name or an address without its secrets.
func forGit(s string) string { return scan.Redact(download.Redact(s)) }

// colonInProse matches "an expired token: retry once", which [scan.Scrub] would take for a field and
// its value. No token is a short plain word. A password may be, so that word is not listed.
var colonInProse = regexp.MustCompile(`((?:^|\s)(?i:token|credentials?|cookie|authorization)):( [a-z]{1,12},? [a-z]+\b)`)

// proseForGit returns free text without what may be a secret, and with ~ for the home folder.
func proseForGit(s string) string {
	const spared = "⟦:⟧"
	s = colonInProse.ReplaceAllStringFunc(withoutHome(s), func(phrase string) string {
		if scheme := strings.Fields(phrase)[1]; slices.Contains([]string{"basic", "bearer", "token"}, scheme) {
			return phrase
		}
		return strings.Replace(phrase, ":", spared, 1)
	})
	return strings.ReplaceAll(scan.Scrub(download.Redact(s)), spared, ":")
}

func withoutHome(s string) string {
	home, _ := os.UserHomeDir()
	home = filepath.Clean(home)
	if isRootOrNone := home == filepath.Dir(home); isRootOrNone {
		return s
	}
	for _, spelling := range []string{resolve(home), home, filepath.ToSlash(home)} {
		if strings.Contains(s, spelling) {
			asWholePath := regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(spelling) + `(\.*(?:$|[^\pL\w.-]))`)
			// Twice, since two paths may share the character between them.
			s = asWholePath.ReplaceAllString(asWholePath.ReplaceAllString(s, "$1~$2"), "$1~$2")
		}
	}
	return s
}

// publicLock cleans an entry of the lock file, in which a person or another tool may have left a secret.
func (s *Store) publicLock(raw json.RawMessage, dropHashes bool) (public json.RawMessage, differs bool) {
	locked := entryOf(raw)
	shown := locked
	shown.Source = s.publicSource(locked.Source)
	shown.SourceURL = s.publicSource(locked.SourceURL)
	if dropHashes {
		shown.ComputedHash = ""
		shown.ContentDigest = ""
	}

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
