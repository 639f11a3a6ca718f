package store

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/withhold"
)

// Edits is how a skill's folder differs from what was installed, by path within it.
// Only Changed, Deleted and Unknown hold back an update.
type Edits struct {
	Changed []string `json:"changed,omitempty"`
	Deleted []string `json:"deleted,omitempty"`
	// Added are the user's own files, which an update keeps.
	Added []string `json:"added,omitempty"`
	// LineEnds differ only in CRLF against LF, as git's core.autocrlf leaves them.
	LineEnds []string `json:"lineEnds,omitempty"`
	// Unknown means that the folder was edited, but that no copy of what was installed can be had.
	// The paths then compare it with its source as that is now, if it was fetched.
	Unknown bool `json:"unknown,omitempty"`
}

// Edited reports whether an update would undo somebody's work.
func (e Edits) Edited() bool { return e.Unknown || len(e.Changed)+len(e.Deleted) > 0 }

// String names the files by kind, and is "" if there are none.
func (e Edits) String() string {
	var parts []string
	add := func(kind string, paths []string) {
		if len(paths) > 0 {
			parts = append(parts, kind+" "+text.Line(text.Some(paths, 20)))
		}
	}
	if e.Unknown {
		parts = append(parts, "differs from the lock file")
		add("differs from its source in", slices.Concat(e.Changed, e.Deleted))
	} else {
		add("changed", e.Changed)
		add("deleted", e.Deleted)
	}
	add("added", e.Added)
	add("other line ends in", e.LineEnds)
	return strings.Join(parts, "; ")
}

func (e Edits) count() int { return len(e.Changed) + len(e.Deleted) + len(e.Added) }

// A comparison is a live folder, set against what was installed.
type comparison struct {
	Edits
	// own is the folder without the added files, and with the line ends that it was installed with.
	own content
}

func compare(installed, live content) comparison {
	c := comparison{own: content{}}
	for _, p := range live.paths() {
		is := live[p]
		was, had := installed[p]
		switch {
		case !had && is.mode.IsDir(): // git holds no empty folder, so it tells nothing
			continue
		case !had:
			c.Added = append(c.Added, p)
			continue
		case was.mode.Type() != is.mode.Type():
			c.Changed = append(c.Changed, p)
		case bytes.Equal(was.data, is.data):
		case bytes.Equal(withLF(was.data), withLF(is.data)):
			c.LineEnds = append(c.LineEnds, p)
			is.data = was.data
		default:
			c.Changed = append(c.Changed, p)
		}
		c.own[p] = is
	}
	for _, p := range installed.paths() {
		if _, has := live[p]; has {
			continue
		}
		if installed[p].mode.IsDir() {
			c.own[p] = installed[p]
		} else {
			c.Deleted = append(c.Deleted, p)
		}
	}
	return c
}

var crlf = []byte("\r\n")

// withLF returns text with LF for CRLF. As for git, a file with a NUL has no line ends.
func withLF(data []byte) []byte {
	if !bytes.Contains(data, crlf) || bytes.IndexByte(data, 0) >= 0 {
		return data
	}
	return bytes.ReplaceAll(data, crlf, []byte("\n"))
}

// edits compares a skill that has a folder with what was installed there.
//
// The store keeps a copy of that. A fresh clone has only the lock file's hash,
// and after a pull the store's copy is out of date, so it is also looked for in
// upstream (the source as it is now), in the folder itself, and at last by
// fetchLocked. Either of those may be missing.
func (now state) edits(upstream folder, fetchLocked func() content) comparison {
	locked := entryOf(now.lock)
	isLocked := func(files content) bool {
		return locked.matches(files) || locked.copiedByCLI(folder{files: files, caches: now.caches}, upstream)
	}
	if isLocked(now.files) {
		return comparison{own: now.files}
	}
	recorded := now.lastInstalled()
	for _, installed := range []content{recorded, upstream.files} {
		if installed != nil && (locked.matchesSource(installed) || isLocked(installed)) {
			return now.against(locked.asCopied(installed, now.files), recorded)
		}
	}
	if installed := findLocked(now.files, upstream.files, isLocked); installed != nil {
		return compare(installed, now.files)
	}
	if recorded != nil && compare(recorded, now.files).count() == 0 {
		return compare(recorded, now.files)
	}
	if fetchLocked != nil {
		if installed := fetchLocked(); installed != nil && locked.matchesSource(installed) {
			return now.against(installed, recorded)
		}
	}
	if recorded != nil {
		return compare(recorded, now.files)
	}
	onlyFromSource := now.current.Origin == OriginSource && now.history.addedTo(now.current) == nil
	if onlyFromSource && now.hasOnlyRecorded() { // the trail vouches for it
		return comparison{own: now.files}
	}
	if upstream.files == nil {
		secrets := withheldIn(now.files)
		return comparison{Edits: Edits{Unknown: true, Added: secrets}, own: now.files.without(secrets)}
	}
	c := compare(locked.asCopied(upstream.files, now.files), now.files)
	c.Unknown = c.Edited()
	return c
}

// against compares the folder with what the lock file has, or with what the store
// last installed if that is nearer: a pull may bring a newer lock file and no folder.
func (now state) against(locked, recorded content) comparison {
	c := compare(locked, now.files)
	if recorded == nil {
		return c
	}
	if older := compare(recorded, now.files); older.count() < c.count() {
		return older
	}
	return c
}

// asCopied returns the files of a source without those that live lacks because the skills CLI installed it.
func (e entry) asCopied(source, live content) content {
	if !e.isByCLI() || live == nil {
		return source
	}
	copied := maps.Clone(source)
	maps.DeleteFunc(copied, func(p string, _ file) bool {
		_, isThere := live[p]
		return !isThere && droppedByCLI(p)
	})
	return copied
}

// lastInstalled returns the store's copy of what it last took from a source, or nil.
func (now state) lastInstalled() content {
	for _, r := range slices.Backward(now.history.records) {
		if r.Origin != OriginSource {
			continue
		}
		files, err := now.store.recall(now.history.keptAs(r)) // a damaged copy is none
		if madeElsewhere := errors.Is(err, fs.ErrNotExist); !madeElsewhere {
			return files.without(now.history.addedTo(r))
		}
	}
	return nil
}

func withheldIn(files content) []string {
	return slices.DeleteFunc(files.paths(), func(p string) bool { return !withhold.InSkill(p) })
}

// maxSuspects bounds how often findLocked hashes a skill.
const maxSuspects = 32

// findLocked returns the files that were locked, if live is those with other line
// ends and with files added. It guesses which were added, and the hash confirms a guess.
func findLocked(live, upstream content, isLocked func(content) bool) content {
	suspects := slices.DeleteFunc(live.paths(), func(p string) bool {
		_, isUpstream := upstream[p]
		return isUpstream
	})
	secrets := slices.DeleteFunc(slices.Clone(suspects), func(p string) bool { return !withhold.InSkill(p) })
	guesses := [][]string{nil, secrets, suspects, credentialsIn(live)}
	for i, p := range suspects[:min(len(suspects), maxSuspects)] {
		alsoThis := append(slices.Clone(secrets), p)
		allButThis := slices.Delete(slices.Clone(suspects), i, i+1)
		guesses = append(guesses, alsoThis, allButThis)
	}
	for _, files := range []content{live, live.withLineEndsOf(upstream)} {
		for _, added := range guesses {
			if rest := files.without(added); isLocked(rest) {
				return rest
			}
		}
	}
	return nil
}

// withLineEndsOf returns c with LF, except in the files for which model has CRLF.
func (c content) withLineEndsOf(model content) content {
	converted := content{}
	for p, f := range c {
		if !bytes.Contains(model[p].data, crlf) {
			f.data = withLF(f.data)
		}
		converted[p] = f
	}
	return converted
}

// carry returns next with the added files of live. In clashes are those that next leaves no
// room for, which includes a name in another letter case, since many systems ignore that.
func carry(next, live content, added []string) (merged content, kept, clashes []string) {
	if added == nil {
		return next, nil, nil
	}
	isFile := map[string]bool{} // false for a folder
	for p, f := range next {
		p = strings.ToLower(p)
		isFile[p] = !f.mode.IsDir()
		for dir := path.Dir(p); dir != "."; dir = path.Dir(dir) {
			isFile[dir] = false
		}
	}
	merged = maps.Clone(next)
	for _, p := range added {
		if theirs, has := next[p]; has && bytes.Equal(withLF(theirs.data), withLF(live[p].data)) {
			continue // upstream has taken it over
		}
		_, taken := isFile[strings.ToLower(p)]
		for dir := path.Dir(p); dir != "."; dir = path.Dir(dir) {
			taken = taken || isFile[strings.ToLower(dir)]
		}
		if taken {
			clashes = append(clashes, p)
			continue
		}
		merged[p] = live[p]
		kept = append(kept, p)
	}
	return merged, kept, clashes
}
