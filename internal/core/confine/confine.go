// Package confine holds the one rule for which files a skill may serve.
//
// A file belongs to the innermost discovered skill that holds it. It is served
// if the view has that skill, or if it belongs to no skill and lies in the same
// plugin, unless it is withheld. A SKILL.md is served only if its skill could be
// opened. Links are resolved first, the target is checked, and the file is then
// opened through os.Root.
package confine

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/core/withhold"
)

// A Skill is the files that one skill of a view may serve.
type Skill struct {
	View   catalog.View
	Self   catalog.Member
	Volume *volume.Volume // from View.Begin
	// Opened says that the caller has been let in to the skill's own SKILL.md.
	Opened bool
	// Remote says that the reader is on another machine. Absolute paths are then
	// refused, since they would tell where the skill is. The plugin's other files
	// are served only through a link, or if Body has their path.
	Remote bool
	Body   func() string
}

// A Target is a file or folder that may be served.
type Target struct {
	Path string // without links
	Top  string // the skill or plugin folder that holds it
	// Other is the skill that it belongs to. Its Entry is nil for the skill's own files, and for its plugin's.
	Other catalog.Member
}

// Rel returns the target's path within its skill or plugin.
func (t Target) Rel() string {
	rel, _ := volume.Rel(t.Top, t.Path)
	return rel
}

// IsOthers reports whether the target belongs to another skill.
func (t Target) IsOthers() bool { return t.Other.Entry != nil }

func (t Target) isManualOthers() bool { return t.IsOthers() && t.Other.ManualOnly }

// Locate resolves ref, absolute or relative to the skill. Whether something
// exists is told only where it could be served; the target is then returned beside that error.
func (s *Skill) Locate(ref string) (Target, error) {
	plugin := s.Self.Folder.PluginDir
	if volume.IsAbs(ref) {
		if s.Remote || s.Self.Folder.HostPath(s.Self.Dir()) == "" {
			return Target{}, diag.ErrOutside
		}
		return s.locate(filepath.ToSlash(filepath.Clean(ref)), plugin)
	}
	ref = path.Clean(ref)
	beside, leaves := strings.CutPrefix(ref+"/", "../")
	isCommand := s.Self.IsCommand()
	if isCommand && ref == walk.FileName {
		return s.ownInstructions()
	}
	mayBePlugins := plugin != "" && (leaves || isCommand)
	if s.Remote && mayBePlugins && !mentions(s.Body(), ref) {
		plugin = ""
	}
	t, err := s.locate(volume.Join(s.Self.Base(), ref), plugin)
	isLinked := !isCommand && s.Self.Via() != s.Self.Dir()
	if err == nil || !leaves || !isLinked {
		return t, err
	}
	// A linked skill's siblings may be beside the link, not beside its target.
	if sibling, failure := s.locate(volume.Join(volume.Parent(s.Self.Via()), beside), plugin); failure == nil {
		return sibling, nil
	}
	return t, err
}

// locate resolves an absolute path. plugin is the folder whose loose files may be served, or "".
func (s *Skill) locate(p, plugin string) (Target, error) {
	if strings.ContainsRune(p, 0) || s.hasWithheldName(p) {
		return Target{}, diag.ErrOutside
	}
	target, unresolved := s.Volume.Resolve(p, nil)
	t, err := s.check(target, plugin)
	if err != nil {
		return Target{}, err
	}
	return t, unresolved
}

// hasWithheldName reports whether p is withheld as it is spelt, whatever it may link to.
func (s *Skill) hasWithheldName(p string) bool {
	rel, below := volume.Rel(s.Self.Dir(), p)
	return below && !strings.HasPrefix(rel+"/", "../") && withhold.InSkill(rel)
}

// Check applies the rule to a path without links.
func (s *Skill) Check(target string) (Target, error) { return s.check(target, s.Self.Folder.PluginDir) }

func (s *Skill) check(target, plugin string) (Target, error) {
	if target == s.Self.File { // discovery has approved it, wherever a link has put it
		return s.ownInstructions()
	}
	if s.isNeighbour(target) {
		return Target{}, diag.ErrOutside
	}
	t, err := s.holder(target, plugin)
	if err != nil {
		return Target{}, err
	}
	if withhold.InSkill(t.Rel()) {
		return Target{}, diag.ErrOutside
	}
	switch {
	case t.IsOthers() && volume.Same(target, t.Other.File):
		_, err = s.View.Open(s.Volume, t.Other, false)
	case volume.Same(target, s.Self.File):
		_, err = s.ownInstructions()
	}
	if err != nil {
		return Target{}, err
	}
	return t, nil
}

func (s *Skill) ownInstructions() (Target, error) {
	if !s.Opened {
		if _, err := s.View.Open(s.Volume, s.Self, false); err != nil {
			return Target{}, err
		}
	}
	t := Target{Path: s.Self.File, Top: s.Self.Dir()}
	if s.Self.IsCommand() || !volume.Within(t.Top, t.Path) {
		t.Top = volume.Parent(t.Path)
	}
	return t, nil
}

// holder climbs from target to the innermost skill or the plugin that holds it.
func (s *Skill) holder(target, plugin string) (Target, error) {
	t := Target{Path: target}
	for dir := target; ; dir = volume.Parent(dir) {
		t.Top = dir
		if dir == s.Self.Dir() {
			return t, nil
		}
		if m, found := s.View.At(s.Self.Folder.Storage, dir); found {
			if !s.View.Offers(m) {
				return Target{}, diag.ErrOutside
			}
			if !t.IsOthers() && m.Dir() != s.Self.Dir() {
				t.Other = m
			}
			if volume.Same(dir, m.Dir()) { // otherwise it is a linked SKILL.md, which some folder must still hold
				return t, nil
			}
		}
		isUnofferedSkill := !t.IsOthers() && walk.IsSkillFile(path.Base(target))
		if dir == plugin && !isUnofferedSkill {
			return t, nil
		}
		if dir == plugin || dir == volume.Parent(dir) {
			return Target{}, diag.ErrOutside
		}
	}
}
