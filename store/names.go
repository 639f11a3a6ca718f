package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

// The store's name for a skill is the path of its folder below the skills folder:
// "tea", or "garden/water" in a category folder. Records lie side by side whatever
// the depth, so the name of a record's file spells the slashes out.

const (
	speltSlash = "%2F"
	maxStem    = 200 // bytes, which leaves room for an ending on every system
)

func stemOf(name string) string { return strings.ReplaceAll(name, "/", speltSlash) }

func nameOf(stem string) string { return strings.ReplaceAll(stem, speltSlash, "/") }

// checkName accepts only what is a path of visible folders on every system.
func checkName(name string) error {
	isAmbiguous := strings.Contains(strings.ToUpper(name), speltSlash)
	hasBadPart := slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return checkPart(part) != nil })
	if isAmbiguous || hasBadPart || len(stemOf(name)) > maxStem {
		return notAName(name)
	}
	return nil
}

// checkPart accepts only what is one visible folder's name on every system. Installed skills have such names.
func checkPart(name string) error {
	isVisible := filepath.IsLocal(name) && name[0] != '.'
	isPlain := !strings.ContainsAny(name, "/\\:\x00") && !isMisread(name)
	if !isVisible || !isPlain || len(name) > maxStem {
		return notAName(name)
	}
	return nil
}

// notForWindows matches the names that Windows refuses, and those by which it finds another
// file: it drops a final dot or space, and SECRET~1 may be the short name of .secrets.
var notForWindows = regexp.MustCompile(`[<>"|?*\x00-\x1f]|[. ]$|^[^.]{1,6}~\d+(\.[^.]{1,3})?$`)

// isMisread reports whether this system would not keep a file under exactly that name,
// so that a check of the name would say nothing of the file that is written.
func isMisread(name string) bool { return runtime.GOOS == "windows" && notForWindows.MatchString(name) }

func notAName(name string) error { return refuse("%q is not the name of a skill's folder", name) }

// checkFolder is checkName, and refuses a name that finds a folder only because
// the file system ignores letter case: the records are under the exact one.
func (s *Store) checkFolder(name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	dir := s.dir
	for part := range strings.SplitSeq(name, "/") {
		entries, _ := os.ReadDir(dir) // it need not exist yet
		at := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return e.Name() == part })
		if at >= 0 && entries[at].IsDir() {
			dir = filepath.Join(dir, part)
			continue
		}
		near := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return volume.Same(e.Name(), part) })
		if at < 0 && near >= 0 {
			return refuse("the folder is spelt %s", entries[near].Name())
		}
		break
	}
	return nil
}

// above returns the folders that name lies in, outermost first.
func above(name string) []string {
	var dirs []string
	for i := range len(name) {
		if name[i] == '/' {
			dirs = append(dirs, name[:i])
		}
	}
	return dirs
}

// checkCategories refuses a name that leads through anything but category folders.
func (s *Store) checkCategories(name string) error {
	for _, category := range above(name) {
		dir := filepath.Join(s.dir, category)
		info, err := os.Lstat(dir)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return err
		case !info.IsDir() || volume.MayLink(info.Mode()):
			return refuse("%s is a link or a file, and no category folder", category)
		case isSkill(dir):
			return refuse("it is a part of the skill %s", category)
		}
	}
	return nil
}

// readLive reads the folder of a skill, if it has one. It refuses a category
// folder, since a change to that would take all of its skills along.
func (s *Store) readLive(name string) (folder, error) {
	if err := s.checkCategories(name); err != nil {
		return folder{}, err
	}
	dir := filepath.Join(s.dir, name)
	live, err := readIfThere(dir)
	if err != nil || skillFile(live.files) != "" {
		return live, err
	}
	for p, f := range live.files {
		isLinkToSkill := f.isLink() && isSkill(filepath.Join(dir, p))
		if isLinkToSkill || walk.IsSkillFile(path.Base(p)) {
			return folder{}, refuse("%s is a category folder, and no skill", name)
		}
	}
	return live, nil
}

// nameFor returns the store's name for the skill that a person means: by that name,
// by its key in the lock file, or by its folder without the categories.
func (s *Store) nameFor(given string) (string, error) {
	locked := s.lockedSkills() // whoever uses the name reports a lock file that cannot be read
	name := locked.folder(given)
	if err := s.checkFolder(name); err != nil {
		return name, err
	}
	if locked.skills[name] != nil || isSkill(filepath.Join(s.dir, name)) || s.hasVersions(name) {
		return name, nil
	}
	recorded, err := s.recordedNames()
	if err != nil {
		return name, err
	}
	matches := slices.DeleteFunc(recorded, func(other string) bool { return !strings.HasSuffix("/"+other, "/"+name) })
	// A name that has only rejections yields to a skill that has versions.
	if slices.ContainsFunc(matches, s.hasVersions) {
		matches = slices.DeleteFunc(matches, func(other string) bool { return !s.hasVersions(other) })
	}
	if slices.Contains(matches, name) {
		return name, nil
	}
	switch len(matches) {
	case 0:
		return name, nil
	case 1:
		return matches[0], s.checkFolder(matches[0])
	}
	return name, fmt.Errorf("%w: it may be any of %s", ErrRefused, text.Line(text.Some(matches, 20)))
}

// hasVersions also counts a history that cannot be read, so that its trouble is reported.
func (s *Store) hasVersions(name string) bool {
	h, err := s.history(name)
	return err != nil || len(h.records) > 0
}
