// Package local finds the skills in a folder that a person has named: one
// skill, a folder of them, a plugin or a whole repository.
package local

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/roots"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

// A Tree is the skills in a folder. A plugin's commands are not among them.
type Tree struct {
	Dir      string // absolute, without links
	Registry *skills.Registry
	// Skills has the losers of clashes too. If Dir is a skill, it has only that one.
	Skills []skills.Info
	// Problems says what was skipped or shadowed.
	Problems []skills.Diagnostic
	// Commands are those of its plugins, which are left out.
	Commands []skills.Info
}

// ErrOnlyCommands is why a plugin that has commands and no skills cannot be loaded.
var ErrOnlyCommands = fmt.Errorf("%w: the plugin has commands and no skills. A command works only within its plugin, so load that as a root", skills.ErrNotFound)

// Load finds the skills in dir, which may also be a SKILL.md. It fails if there is not even a broken one.
func Load(ctx context.Context, dir string) (*Tree, error) {
	if walk.IsSkillFile(filepath.Base(dir)) {
		dir = filepath.Dir(dir)
	}
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	abs, err := volume.Abs(dir)
	if err != nil {
		return nil, err
	}
	abs, err = volume.Disk.Resolve(abs, nil)
	if err != nil {
		return nil, err
	}
	kind := kindOf(abs)
	t := &Tree{Dir: filepath.FromSlash(abs)}
	if t.Registry, err = skills.New(ctx, kind.options(abs)); err != nil {
		return nil, err
	}
	diagnostics := t.narrow(kind)
	t.Skills = t.Registry.List()
	t.addProblems(diagnostics)

	isEmpty := len(t.Skills)+len(t.Problems) == 0
	if isEmpty && len(t.Commands) > 0 {
		return nil, ErrOnlyCommands
	}
	if isEmpty {
		return nil, fmt.Errorf("%w: there is no %s in or below %s%s", skills.ErrNotFound, walk.FileName, dir, hintIn(diagnostics))
	}
	return t, nil
}

// A kind is what a named folder turns out to be.
type kind int

const (
	oneSkill kind = iota
	plugin
	collection // a folder of skills, or a repository
)

func kindOf(dir string) kind {
	switch {
	case IsSkill(dir):
		return oneSkill
	case roots.HasManifest(dir):
		return plugin
	}
	return collection
}

// hiddenCollections are the hidden folders in which repositories offer skills, beside those of agents.
var hiddenCollections = []string{"skills/.curated", "skills/.experimental", "skills/.system"}

// options returns those that load a folder of this kind.
func (k kind) options(dir string) skills.Options {
	opts := skills.Options{Index: skills.IndexOptions{Budget: -1}}
	if k == plugin {
		opts.Roots = append(opts.Roots, skills.Plugin(dir))
	}
	opts.Roots = append(opts.Roots, skills.Dir(dir))
	if k == oneSkill {
		opts.Limits.Depth = 1
		return opts
	}
	for _, folder := range slices.Concat(hiddenCollections, roots.ProjectFolders) {
		if info, err := os.Stat(volume.Join(dir, folder)); err == nil && info.IsDir() {
			opts.Roots = append(opts.Roots, skills.Dir(volume.Join(dir, folder)))
		}
	}
	return opts
}

// narrow takes a plugin's commands, or what is nested in one skill, out of
// the registry. It returns the diagnostics of the rest.
func (t *Tree) narrow(k kind) []skills.Diagnostic {
	switch k {
	case oneSkill:
		return t.dropNested()
	case plugin:
		return t.dropCommands()
	default:
		return t.Registry.Diagnostics()
	}
}

func (t *Tree) dropNested() []skills.Diagnostic {
	dir := filepath.ToSlash(t.Dir)
	t.Registry = t.Registry.Filter(func(info skills.Info) bool {
		return info.Dir == t.Dir || !volume.Within(dir, filepath.ToSlash(info.Dir))
	})
	return slices.DeleteFunc(t.Registry.Diagnostics(), func(d skills.Diagnostic) bool {
		rel, inside := volume.Rel(dir, filepath.ToSlash(d.Path))
		isNested := inside && !walk.IsSkillFile(rel)
		return isNested && d.Code != skills.CodeNotASkill
	})
}

func (t *Tree) dropCommands() []skills.Diagnostic {
	all := t.Registry.Diagnostics() // before the filter, which hides those about folders
	isSkill := func(info skills.Info) bool { return !info.Command }
	t.Commands = slices.DeleteFunc(t.Registry.List(), isSkill)
	t.Registry = t.Registry.Filter(isSkill)
	ofSkills := map[skills.Diagnostic]bool{}
	for _, d := range t.Registry.Diagnostics() {
		ofSkills[d] = true
	}
	return slices.DeleteFunc(all, func(d skills.Diagnostic) bool { return d.Skill != "" && !ofSkills[d] })
}

// addProblems keeps the diagnostics that tell of something left out, and adds the losers of clashes to the skills.
func (t *Tree) addProblems(diagnostics []skills.Diagnostic) {
	for _, d := range diagnostics {
		switch {
		case d.Code == skills.CodeNotSearched: // it speaks of one root, and there are several
		case d.Code == skills.CodeNotASkill, d.Severity == skills.SeverityInfo:
		case d.Code == skills.CodeShadowed:
			t.Problems = append(t.Problems, d)
			if info, _, ok := t.Registry.Owner(filepath.Dir(d.Path)); ok {
				t.Skills = append(t.Skills, info)
			}
		case d.Severity == skills.SeverityError, d.Skill == "", d.Code == skills.CodeBadSidecar:
			t.Problems = append(t.Problems, d)
		}
	}
}

// hintIn returns the end of a message that names something which is nearly a skill, or "".
func hintIn(diagnostics []skills.Diagnostic) string {
	for _, d := range diagnostics {
		if d.Code == skills.CodeNotASkill {
			return "; " + d.String()
		}
	}
	return ""
}

// IsSkill reports whether dir has a SKILL.md, in any letter case.
func IsSkill(dir string) bool {
	entries, _ := os.ReadDir(dir) // one that cannot be listed has none to read
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return walk.IsSkillFile(e.Name()) })
}

// Open reads the one skill in dir.
func Open(ctx context.Context, dir string) (*skills.Skill, error) {
	t, err := Load(ctx, dir)
	switch {
	case err != nil:
		return nil, err
	case len(t.Skills) == 0:
		return nil, fmt.Errorf("%s", t.Problems[0])
	case len(t.Skills) > 1:
		return nil, fmt.Errorf("%s holds %d skills: name the folder of one", dir, len(t.Skills))
	}
	return t.Registry.OpenAsUserContext(ctx, t.Skills[0].ID)
}
