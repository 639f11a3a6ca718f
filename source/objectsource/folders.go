package objectsource

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/source"
)

// A store has no folders, only keys that share a prefix. Skills are found as on a
// disk by following each key from the top: the first prefix that has a SKILL.md owns
// the key, unless a hidden or dependency folder comes before it. A SKILL.md at the
// very top is a skill too, and owns what no other does.
//
// Keys are never cleaned, so "a/../b" cannot reach b. A skill with such a prefix is
// still listed, for the registry to skip it with a diagnostic.

// contents is what one listing has found. It never changes once made.
type contents struct {
	folders  map[string]*folder // by [source.Item.Key]
	problems []source.Problem
}

// A folder is the objects of one skill.
type folder struct {
	prefix  string   // ends in a slash, or is "" at the top
	objects []Object // sorted, with keys that are relative to prefix
}

func findSkills(objects []Object) *contents {
	slices.SortFunc(objects, func(a, b Object) int { return strings.Compare(a.Key, b.Key) })
	candidates := map[string]*folder{}
	for _, object := range objects {
		if prefix, name := path.Split(object.Key); walk.IsSkillFile(name) {
			candidates[prefix] = &folder{prefix: prefix}
		}
	}
	found := &contents{folders: map[string]*folder{}}
	for _, object := range objects {
		if isMisnamed(object.Key, candidates) {
			found.note(object.Key, "an editor has added "+path.Ext(object.Key)+" to its name; rename it to "+source.SkillFile)
		}
		owner := ownerOf(object.Key, candidates)
		if owner == nil {
			continue
		}
		name := object.Key[len(owner.prefix):]
		marksFolder := name == "" || strings.HasSuffix(name, "/")
		if marksFolder {
			continue
		}
		if !source.ValidPath(name) {
			found.note(object.Key, "its key is not a relative path with slashes")
			continue
		}
		object.Key = name
		owner.objects = append(owner.objects, object)
		found.folders[owner.key()] = owner
	}
	return found
}

func (found *contents) note(key, message string) {
	found.problems = append(found.problems, source.Problem{Key: key, Message: message})
}

// isMisnamed reports whether key is a SKILL.md.txt or the like, in a place where a SKILL.md would be one more skill.
func isMisnamed(key string, candidates map[string]*folder) bool {
	prefix, name := path.Split(key)
	ending := path.Ext(name)
	isAdded := ending == ".txt" || ending == ".rtf" || ending == ".md"
	if !isAdded || !walk.IsSkillFile(strings.TrimSuffix(name, ending)) {
		return false
	}
	owner := ownerOf(key, candidates)
	// A skill at the very top owns every key, but may still have other skills below it.
	isInSkill := owner != nil && (owner.prefix != "" || prefix == "")
	// Its folder is searched if a skill there would own the key.
	isSearched := ownerOf(key, map[string]*folder{prefix: {}}) != nil
	return isSearched && !isInSkill
}

// ownerOf returns the skill that holds key, or nil. candidates has each prefix with a SKILL.md.
func ownerOf(key string, candidates map[string]*folder) *folder {
	dir, _ := path.Split(key)
	end := 0
	for name := range strings.SplitSeq(dir, "/") {
		end += len(name) + len("/")
		if end > len(dir) || isHidden(name) {
			break
		}
		if owner, ok := candidates[dir[:end]]; ok {
			return owner
		}
		if walk.IsDependency(name) { // only now, since a skill may be about venv
			break
		}
	}
	return candidates[""]
}

func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") && name != "." && name != ".."
}

func (f *folder) key() string {
	switch f.prefix {
	case "":
		return "."
	case "./": // must not pass for the top
		return f.prefix
	}
	return strings.TrimSuffix(f.prefix, "/")
}

// listing has no version if any skill has no revision.
func (found *contents) listing() source.Listing {
	listing := source.Listing{Problems: slices.Clone(found.problems)}
	version := sha256.New()
	isKnown := true
	for _, key := range slices.Sorted(maps.Keys(found.folders)) {
		revision := found.folders[key].revision()
		listing.Items = append(listing.Items, source.Item{Key: key, Revision: revision})
		fmt.Fprintf(version, "%q%s", key, revision)
		isKnown = isKnown && revision != ""
	}
	for _, problem := range found.problems {
		fmt.Fprintf(version, "!%q", problem.Key)
	}
	if isKnown {
		listing.Version = fmt.Sprintf("%.16x", version.Sum(nil))
	}
	return listing
}

// revision covers every file, so that a reload also renews what a server has
// made from the skill's other files. It is "" if a change might not show.
func (f *folder) revision() string {
	sum := sha256.New()
	for _, object := range f.objects {
		if object.ETag == "" {
			return ""
		}
		fmt.Fprintf(sum, "%q%q%d", object.Key, object.ETag, object.Size)
	}
	return fmt.Sprintf("%.16x", sum.Sum(nil))
}
