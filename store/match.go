package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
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
// by these that a folder is still its record in a clone. Withheld files get no
// hash, since each machine has its own.

// hashes are those of a skill's files, by path.
type hashes map[string]string

// notCompared stands for a withheld file that git may well carry, such as a .gitignore.
// Its name tells it from one that somebody put there later.
const notCompared = "withheld"

func hashesOf(files content) hashes {
	all := hashes{}
	for name, f := range files {
		if f.mode.IsDir() || withhold.Credential(name) {
			continue
		}
		if withhold.InSkill(name) {
			all[portablePath(name)] = notCompared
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

// carried returns the hashes of the files that git would carry, for several skills at the cost of one.
func (s *Store) carried(bySkill map[string]content) map[string]hashes {
	all := map[string]hashes{}
	paths := map[string][]string{}
	for name, files := range bySkill {
		all[name] = hashesOf(files)
		paths[name] = slices.Collect(maps.Keys(all[name]))
	}
	for name, ignored := range s.ignored(paths) {
		for _, p := range ignored {
			delete(all[name], p)
		}
	}
	return all
}

// recordedFiles returns r's hashes, which until it is in the trail come from its kept copy. Without either it returns nil.
func (s *Store) recordedFiles(name string, r record) hashes {
	if r.Files != nil {
		return r.Files
	}
	files, err := s.recall(r.Digest)
	if err != nil || files == nil {
		return nil
	}
	return s.carried(map[string]content{name: files})[name]
}

// matchingHead returns the head that the folder is, or the zero record.
func (s *Store) matchingHead(now state) record {
	heads := now.history.heads()
	slices.Reverse(heads)
	for _, head := range heads {
		if head.Digest == now.digest {
			return head
		}
	}
	if now.files == nil || heads == nil {
		return record{}
	}
	live := hashesOf(now.files)
	for _, head := range heads {
		head.Files = s.recordedFiles(now.name, head)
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
	for p, is := range live {
		if _, wasThere := recorded[p]; !wasThere && is != notCompared {
			unpaired = append(unpaired, p)
		}
	}
	return len(s.ignored(map[string][]string{name: unpaired})[name]) == len(unpaired)
}

// isRecorded reports whether the folder, or its absence, is what the trail says.
func (now state) isRecorded() bool { return now.current.ID != "" }

// hasOnlyRecorded is isRecorded, and also that nobody has put a withheld or ignored file in the folder.
func (now state) hasOnlyRecorded() bool {
	if !now.isRecorded() || now.current.Digest == now.digest {
		return now.isRecorded()
	}
	for name, f := range now.files {
		if _, recorded := now.current.Files[portablePath(name)]; !recorded && !f.mode.IsDir() {
			return false
		}
	}
	return true
}
