package store

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/core/withhold"
)

// A digest is exact, and a checkout is not: git has no empty folders, leaves out
// ignored files, and may change line ends, execute bits and links. So a record
// also has a hash for each file that git carries, blind to all of those, and it is
// by these that a folder is still its record in a clone. Private files get no
// hash there. ignored.go has how this machine watches those that a model can read.

// hashes are those of a skill's files, by path.
type hashes map[string]string

// notCompared stands for a withheld file that came from a source, and that git may well
// carry, such as a .gitignore. Its name tells it from one that somebody put there later.
const notCompared = "withheld"

// hashes returns those that the trail has for v.
func (c fileSet) hashes(v Version) hashes {
	if c.all == nil {
		return nil
	}
	all := hashesOf(c.public)
	if v.Origin != OriginSource {
		return all
	}
	for _, name := range c.all.without(v.Added).neverServed() {
		if !withhold.Credential(name) {
			all[portablePath(name)] = notCompared
		}
	}
	return all
}

func hashesOf(files content) hashes {
	all := hashes{}
	for _, name := range files.paths() {
		f := files[name]
		if f.mode.IsDir() {
			continue
		}
		data := withLF(f.data)
		if f.isLink() {
			data = []byte(filepath.ToSlash(string(data)))
		}
		sum := sha256.Sum256(data)
		all[portablePath(name)] += fmt.Sprintf("%x", sum[:16]) // two files may have one portable path
	}
	return all
}

// neverServed returns the withheld files, less those that a link brings into use. A SKILL.md
// may be a link into a hidden folder, which is then the skill's own, or into a ConfigMap's ..data.
func (c content) neverServed() []string {
	withheld := withheldIn(c)
	if withheld == nil || !c.linksToHidden() {
		return withheld
	}
	var skillFolders []string
	for _, p := range withheld {
		if walk.IsSkillFile(path.Base(p)) {
			skillFolders = append(skillFolders, path.Dir(p)+"/")
		}
	}
	return slices.DeleteFunc(withheld, func(p string) bool {
		if withhold.Credential(p) {
			return false
		}
		if c[p].isLink() || strings.HasPrefix(p, "..") {
			return true
		}
		return slices.ContainsFunc(skillFolders, func(dir string) bool {
			rel, inside := strings.CutPrefix(p, dir)
			return inside && !withhold.InSkill(rel)
		})
	})
}

// linksToHidden reports whether a link that is not itself withheld leads through a hidden name.
func (c content) linksToHidden() bool {
	for name, f := range c {
		if !f.isLink() || withhold.InSkill(name) {
			continue
		}
		for part := range strings.SplitSeq(filepath.ToSlash(string(f.data)), "/") {
			if strings.HasPrefix(part, ".") && part != "." && part != ".." {
				return true
			}
		}
	}
	return false
}

// portablePath returns a path as JSON can hold it, and as git on macOS would commit it.
func portablePath(name string) string { return norm.NFC.String(strings.ToValidUTF8(name, "\ufffd")) }

// matchingHead returns the head that the folder is, or the zero record.
func (s *Store) matchingHead(now state) record {
	heads := now.history.heads()
	slices.Reverse(heads)
	for _, head := range heads {
		if now.history.keptAs(head) == now.digest {
			return head
		}
	}
	if now.files == nil || heads == nil {
		return record{}
	}
	live := hashesOf(now.files.without(now.files.neverServed()))
	for _, head := range heads {
		if head.Files != nil && s.differsOnlyByCheckout(now, head, live) {
			return head
		}
	}
	return record{}
}

// differsOnlyByCheckout reports whether a folder, whose hashes are live, is head as some checkout may have it.
func (s *Store) differsOnlyByCheckout(now state, head record, live hashes) bool {
	expected := hashes{}
	maps.Copy(expected, now.history.ignoredFiles())
	maps.Copy(expected, head.Files)

	var missing, added []string
	for p, was := range expected {
		is, isThere := live[p]
		switch {
		case was == notCompared:
		case !isThere:
			missing = append(missing, p)
		case is != was:
			return false
		}
	}
	for p := range live {
		if _, isExpected := expected[p]; isExpected {
			continue
		}
		if !isPackageFile(p) {
			return false
		}
		added = append(added, p)
	}
	if s.wasDeletedHere(now.history, head, missing) {
		return false
	}
	unpaired := slices.Concat(missing, added)
	ignored := s.ignored(map[string][]string{now.name: unpaired})[now.name]
	return len(ignored) == len(unpaired)
}

// wasDeletedHere reports whether this machine had one of the files that are missing from head. A clone never did.
func (s *Store) wasDeletedHere(h history, head record, missing []string) bool {
	if len(missing) == 0 {
		return false
	}
	kept, _ := s.recall(h.keptAs(head)) // a clone has no copy
	had := hashesOf(kept)
	maps.Copy(had, h.ignoredFiles())
	return slices.ContainsFunc(missing, func(p string) bool { return had[p] != "" && !isPackageFile(p) })
}

// isRecorded reports whether the folder, or its absence, is what the trail says.
func (now state) isRecorded() bool { return now.current.ID != "" }

// hasOnlyRecorded is isRecorded, and also that the private files are as they were.
// A clone does not know those, so there it means that the folder has none.
func (now state) hasOnlyRecorded() bool {
	if !now.isRecorded() {
		return false
	}
	kept := now.history.keptAs(now.current)
	if kept == now.digest {
		return true
	}
	if hadMore := kept != now.current.Digest; hadMore {
		return false
	}
	for name, f := range now.files {
		if _, recorded := now.current.Files[portablePath(name)]; !recorded && !f.mode.IsDir() {
			return false
		}
	}
	return true
}

// needsRecord reports whether the folder must become a version of its own before it is replaced.
//
// If its record was made on another machine, this one cannot tell whether the private
// files were there, and has no copy to lose: the folder becomes that record's copy. But they
// must not pass for a source's, which an update deletes, nor for an agent's work.
func (now state) needsRecord() bool {
	if now.hasOnlyRecorded() {
		return false
	}
	if !now.isRecorded() || now.current.Origin == OriginSource || now.history.isAgentOnly(now.current) {
		return true
	}
	madeHere := now.store.isKept(now.history.keptAs(now.current))
	return madeHere
}
