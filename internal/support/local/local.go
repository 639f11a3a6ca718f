// Package local finds the skills in a folder that a person has named: one
// skill, a folder of them, a plugin or a whole repository.
package local

import (
	"cmp"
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
	t := &Tree{Dir: filepath.FromSlash(abs)}
	opts := skills.Options{Roots: []skills.Root{skills.Dir(abs)}, Index: skills.IndexOptions{Budget: -1}}
	single := IsSkill(abs)
	isPlugin := !single && roots.HasManifest(abs)
	if single {
		opts.Limits.Depth = 1
	} else {
		if isPlugin {
			opts.Roots = slices.Insert(opts.Roots, 0, skills.Plugin(abs))
		}
		for _, folder := range append([]string{"skills/.curated", "skills/.experimental", "skills/.system"}, roots.ProjectFolders...) {
			if info, err := os.Stat(volume.Join(abs, folder)); err == nil && info.IsDir() {
				opts.Roots = append(opts.Roots, skills.Dir(volume.Join(abs, folder)))
			}
		}
	}
	if t.Registry, err = skills.New(ctx, opts); err != nil {
		return nil, err
	}
	below := func(path string) bool { // within one skill, and not its own SKILL.md
		rel, ok := volume.Rel(abs, filepath.ToSlash(path))
		return single && ok && !walk.IsSkillFile(rel)
	}
	diagnostics := t.Registry.Diagnostics() // before the filter, which hides those about folders
	if isPlugin {
		t.Commands = slices.DeleteFunc(t.Registry.List(), func(info skills.Info) bool { return !info.Command })
		t.Registry = t.Registry.Filter(func(info skills.Info) bool { return !info.Command })
	}
	if single {
		t.Registry = t.Registry.Filter(func(info skills.Info) bool {
			return info.Dir == t.Dir || !volume.Within(abs, filepath.ToSlash(info.Dir))
		})
		diagnostics = t.Registry.Diagnostics()
	}
	t.Skills = t.Registry.List()
	ofSkills := map[skills.Diagnostic]bool{}
	for _, d := range t.Registry.Diagnostics() {
		ofSkills[d] = true
	}
	hint := ""
	for _, d := range diagnostics {
		switch {
		case d.Skill != "" && !ofSkills[d]: // it is about a command
		case d.Code == skills.CodeNotSearched: // it speaks of one root, and there are several
		case d.Code == skills.CodeNotASkill:
			hint = cmp.Or(hint, "; "+d.String())
		case d.Severity == skills.SeverityInfo, below(d.Path):
		case d.Code == skills.CodeShadowed:
			t.Problems = append(t.Problems, d)
			if info, _, ok := t.Registry.Owner(filepath.Dir(d.Path)); ok {
				t.Skills = append(t.Skills, info)
			}
		case d.Severity == skills.SeverityError, d.Skill == "", d.Code == skills.CodeBadSidecar:
			t.Problems = append(t.Problems, d)
		}
	}
	isEmpty := len(t.Skills)+len(t.Problems) == 0
	if isEmpty && len(t.Commands) > 0 {
		return nil, ErrOnlyCommands
	}
	if isEmpty {
		return nil, fmt.Errorf("%w: there is no %s in or below %s%s", skills.ErrNotFound, walk.FileName, dir, hint)
	}
	return t, nil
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
