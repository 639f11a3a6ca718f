package store

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/support/fetch"
	"github.com/skills/skills/internal/support/spec"
)

// A key of the lock file is a skill's name, such as "Convex Best Practices",
// while the store knows a skill by its folder, convex-best-practices. Keys are
// turned into folders as the file is read, and back as it is written, so no other
// code meets one. An entry whose folder does not follow from its key says which it is.

const (
	folderField = "folder"
	unnamed     = "unnamed-skill"
)

var notForFolders = regexp.MustCompile(`[^a-z0-9._]+`)

// sanitized returns the folder that the skills CLI gives to a name.
func sanitized(name string) string {
	folder := notForFolders.ReplaceAllString(strings.ToLower(name), "-")
	folder = strings.Trim(folder, ".-")
	return cmp.Or(folder[:min(len(folder), 255)], unnamed)
}

// folderFor returns the folder of a new skill. It is the skills CLI's, unless
// that would lose letters, and so put two skills in one place.
func folderFor(name string) string {
	if spec.NameProblem(name) == "" {
		return name
	}
	folder := sanitized(name)
	losesLetters := strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) })
	if losesLetters || folder == unnamed || len(folder) > spec.MaxName {
		return spec.Slug(name)
	}
	return folder
}

// folderOf returns the folder of an entry of the lock file.
func folderOf(key string, raw json.RawMessage) string {
	var e struct{ Folder, ContentDigest string }
	_ = json.Unmarshal(raw, &e) // a folder that is no string is none
	if e.Folder != "" && checkPart(e.Folder) == nil {
		return e.Folder
	}
	if e.ContentDigest != "" { // it was written here
		return folderFor(key)
	}
	return sanitized(key)
}

// index fills in the skills by folder. Where two keys lead to one folder, the
// one that is spelt like it has it.
func (lock *lockFile) index() {
	lock.skills = map[string]json.RawMessage{}
	lock.keys = map[string]string{}
	lock.folders = map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(lock.byKey)) {
		folder := folderOf(key, lock.byKey[key])
		if _, taken := lock.keys[folder]; taken && key != folder {
			folder = folderFor(key)
		}
		lock.folders[key] = folder
		if _, taken := lock.keys[folder]; !taken || key == folder {
			lock.keys[folder] = key
			lock.skills[folder] = lock.byKey[key]
		}
	}
}

// folder returns the folder that a person means by name, which is a key or a folder.
func (lock *lockFile) folder(name string) string {
	if lock.skills[name] != nil {
		return name
	}
	return cmp.Or(lock.folders[name], name)
}

// folderFor returns the folder for the skill of that name: the one that it has, if it is installed.
func (lock *lockFile) folderFor(name string) string {
	if folder, locked := lock.folders[name]; locked {
		return folder
	}
	if slug := spec.Slug(name); spec.NameProblem(name) != "" && lock.keys[slug] == slug {
		return slug
	}
	return folderFor(name)
}

// keyed returns the entries of the file by key, after changes that are by folder.
func (s *Store) keyed(old *lockFile, changes map[string]json.RawMessage) map[string]json.RawMessage {
	entries := map[string]json.RawMessage{}
	for key, raw := range old.byKey {
		if _, changed := changes[old.folders[key]]; !changed {
			entries[key] = raw
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(changes)) {
		raw := changes[folder]
		if len(raw) == 0 {
			continue
		}
		key := old.keys[folder]
		if key == "" {
			key = s.newKey(folder, entryOf(raw))
		}
		if entries[key] != nil {
			key = folder
		}
		if folderOf(key, raw) != folder {
			raw = withFolder(raw, folder)
		}
		entries[key] = indented(raw)
	}
	return entries
}

// newKey returns the name by which the skills CLI would find a live skill in its source.
func (s *Store) newKey(folder string, e entry) string {
	if e.SourceType == fetch.WellKnown { // an index has names of its own
		return folder
	}
	skill, _, err := skills.Parse(os.DirFS(s.dir), folder)
	if err != nil {
		return folder
	}
	return skill.Name
}

func withFolder(raw json.RawMessage, folder string) json.RawMessage {
	fields := map[string]json.RawMessage{}
	_ = json.Unmarshal(raw, &fields)              // as in entryOf
	fields[folderField], _ = json.Marshal(folder) // a string
	return withUnknown(entryOf(raw), fields, entryKeys)
}
