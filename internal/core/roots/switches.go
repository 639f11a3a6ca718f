package roots

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/skills/skills/internal/core/volume"
)

// A borrowed folder comes with its switches. Every harness's settings are brought
// to one form, a list of rules in which the last that matches a skill decides.
// Rules are plain data, so that two scans can tell whether they have changed, and
// they hold nothing else of a settings file, which may have secrets.

// A State is how much of a skill a switch leaves.
type State uint8

// The states of a skill.
const (
	On         State = iota
	NameOnly         // listed without its description
	ManualOnly       // only the user may invoke it
	Off
)

// Switches are one harness's settings for the skills of its own folders.
type Switches struct {
	// Product, if not "", must be among those that a skill's sidecar lists, if it lists any.
	Product string

	rules []rule
	// unread says that some file could not be read, so any skill may have been turned off.
	unread bool
}

// A Subject is a skill, in all the ways that a rule may name it.
type Subject struct {
	Name, DirName string
	File          string // without links
	Via           string // its folder, as the harness comes upon it
	// Key returns the name that its header gives it for OpenClaw's settings, or "".
	Key func() string
}

// Decide returns the state of a skill, and the file of the rule that matched, if one did.
func (s *Switches) Decide(skill Subject) (state State, file string) {
	for _, r := range slices.Backward(s.rules) {
		if r.matches(skill) {
			state = r.state
			file = r.file
			break
		}
	}
	if s.unread {
		state = max(state, ManualOnly)
	}
	return state, file
}

type rule struct {
	by      selector
	pattern string
	state   State
	file    string
}

// A selector says what a rule's pattern is compared with.
type selector uint8

const (
	byName       selector = iota
	byFoldedName          // in any letter case
	byNameOrDir
	byKey      // the skill's key, or else its name
	byWildcard // its name, with * and ?
	byPath     // its SKILL.md or its folder
	byGlob     // the same, for a skill below the rule's file
)

func (r rule) matches(skill Subject) bool {
	switch r.by {
	case byFoldedName:
		return strings.EqualFold(r.pattern, skill.Name)
	case byNameOrDir:
		return r.pattern == skill.Name || r.pattern == skill.DirName
	case byKey:
		if key := skill.Key(); key != "" {
			return r.pattern == key
		}
	case byWildcard:
		return matchesWildcard(r.pattern, skill.Name)
	case byPath:
		return r.pattern == skill.File || r.pattern == volume.Parent(skill.File)
	case byGlob:
		return matchesGlob(r.pattern, volume.Parent(r.file), skill)
	case byName:
	}
	return r.pattern == skill.Name
}

// plainForMatch leaves only * and ? special to path.Match, and lets them match a slash.
var plainForMatch = strings.NewReplacer(`\`, `\\`, `[`, `\[`, "/", "\x00")

func matchesWildcard(pattern, name string) bool {
	matched, _ := path.Match(plainForMatch.Replace(pattern), strings.ReplaceAll(name, "/", "\x00")) // what is left is always valid
	return matched
}

// matchesGlob tries the skill's folder and its SKILL.md: by name, relative to base, and absolute.
func matchesGlob(pattern, base string, skill Subject) bool {
	dir, below := volume.Rel(base, skill.Via)
	if !below {
		return false
	}
	file := path.Base(skill.File)
	spellings := []string{skill.DirName, dir, skill.Via, file, dir + "/" + file, skill.Via + "/" + file}
	return slices.ContainsFunc(spellings, func(s string) bool { return doublestar.MatchUnvalidated(pattern, s) })
}
