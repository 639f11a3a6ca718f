package store

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/skills/skills/internal/core/roots"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/core/withhold"
)

// An install copies a link as its target, under the link's name. A registry
// judges a file by its name, so after the copy nothing would tell that
// settings.txt was the repository's .env. The target is therefore judged here.

// leadsToWithheld reports whether any stop on the way from link to its target is
// withheld: a .env is no less secret for being a link itself. The target need
// not exist, as a .env does not in a fresh clone.
func leadsToWithheld(fence, link string) bool {
	throughCredential := false
	watch := func(dir, name string) {
		at := volume.Join(dir, name)
		if volume.Within(fence, at) && !volume.Within(at, link) && withhold.Credential(name) {
			throughCredential = true
		}
	}
	const maxLinks = 40
	at := link
	for range maxLinks {
		next, err := os.Readlink(at)
		if err != nil {
			break
		}
		next = filepath.ToSlash(next)
		if !filepath.IsAbs(next) {
			next = volume.Join(volume.Parent(at), next)
		}
		dir, name := path.Split(strings.TrimRight(next, "/"))
		dir, _ = volume.Disk.Resolve(dir, watch) // as far as it exists
		at = path.Join(dir, name)
		if isWithheld(fence, link, at) {
			return true
		}
	}
	target, _ := volume.Disk.Resolve(link, nil) // as far as it exists
	return throughCredential || isWithheld(fence, link, target)
}

// isWithheld judges what link leads to by its path below the skill or plugin
// that holds it, or else below the folder that it shares with the link. Folders
// further up do not count, since skills usually live below a hidden one.
func isWithheld(fence, link, target string) bool {
	if !volume.Within(fence, target) {
		return false // it is refused for that
	}
	shared := volume.Parent(link)
	for !volume.Within(shared, target) {
		shared = volume.Parent(shared)
	}
	rel, _ := volume.Rel(shared, target)
	if withhold.Credential(rel) {
		return true
	}
	for dir := target; volume.Within(fence, dir); dir = volume.Parent(dir) {
		if isSkillOrPlugin(dir) {
			rel, _ = volume.Rel(dir, target)
			break
		}
		if dir == fence {
			break
		}
	}
	return rel != "." && withhold.InSkill(rel)
}

func isSkillOrPlugin(dir string) bool { return isSkill(dir) || roots.HasManifest(dir) }

// isSkill reports whether dir has a SKILL.md, in any letter case.
//
// It is asked for each skill and each link below a folder, so listing a large one would
// take quadratic time. There it is cheaper to try each spelling.
func isSkill(dir string) bool {
	has := func(name string) bool {
		_, err := os.Lstat(volume.Join(dir, name))
		return err == nil
	}
	if has(walk.FileName) {
		return true
	}
	entries, err := volume.Disk.ReadDir(filepath.ToSlash(dir), len(skillFileSpellings))
	if err != nil && !volume.Missing(err) {
		return slices.ContainsFunc(skillFileSpellings, has)
	}
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return walk.IsSkillFile(e.Name()) })
}

// skillFileSpellings are all letter cases of SKILL.md.
var skillFileSpellings = func() []string {
	spellings := []string{walk.FileName}
	for i, letter := range walk.FileName {
		if !unicode.IsLetter(letter) {
			continue
		}
		for _, s := range spellings {
			spellings = append(spellings, s[:i]+string(otherCase(letter))+s[i+1:])
		}
	}
	return spellings
}()

func otherCase(letter rune) rune {
	if unicode.IsUpper(letter) {
		return unicode.ToLower(letter)
	}
	return unicode.ToUpper(letter)
}
