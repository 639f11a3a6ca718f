package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/core/withhold"
	"github.com/skills/skills/internal/support/fetch"
)

// A digest is exact, and a checkout is not: git has no empty folders, leaves out
// ignored files, and may change line ends, execute bits and links. So a record
// also has a hash for each file that git carries, blind to all of those, and it is
// by these that a folder is still its record in a clone. Private files get no
// hash, since each machine has its own.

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
	for name, f := range files {
		if f.mode.IsDir() {
			continue
		}
		data := withLF(f.data)
		if f.isLink() {
			data = []byte(filepath.ToSlash(string(data)))
		}
		sum := sha256.Sum256(data)
		all[portablePath(name)] = fmt.Sprintf("%x", sum[:16])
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

// ignoreTimeout limits asking git, which takes milliseconds.
const ignoreTimeout = 30 * time.Second

// ignored returns which of some paths git ignores, by skill. If git cannot say, it
// ignores nothing. Nor does it for a skill that is kept out of git as a whole,
// since any change to that skill would then pass.
func (s *Store) ignored(paths map[string][]string) map[string][]string {
	var asked []string
	for name, within := range paths {
		if len(within) == 0 || slices.Equal(within, []string{walk.FileName}) {
			continue
		}
		asked = append(asked, name+"/"+walk.FileName)
		for _, p := range within {
			asked = append(asked, name+"/"+p)
		}
	}
	if asked == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), ignoreTimeout)
	defer cancel()
	isIgnored := fetch.Ignored(ctx, s.dir, asked)
	ignored := map[string][]string{}
	for name, within := range paths {
		if !isIgnored[name+"/"+walk.FileName] {
			ignored[name] = slices.DeleteFunc(slices.Clone(within), func(p string) bool { return !isIgnored[name+"/"+p] })
		}
	}
	return ignored
}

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
		if head.Files != nil && s.sameInGit(now.name, head.Files, live) {
			return head
		}
	}
	return record{}
}

// sameInGit reports whether two states of a skill differ at most in whether ignored files are there.
func (s *Store) sameInGit(name string, recorded, live hashes) bool {
	var unpaired []string
	for p, was := range recorded {
		is, isThere := live[p]
		switch {
		case was == notCompared:
		case !isThere:
			unpaired = append(unpaired, p)
		case is != was:
			return false
		}
	}
	for p := range live {
		if _, wasThere := recorded[p]; !wasThere {
			unpaired = append(unpaired, p)
		}
	}
	return len(s.ignored(map[string][]string{name: unpaired})[name]) == len(unpaired)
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
