package lint

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/roots"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/support/local"
)

// pluginFiles scans what the tree's plugins hold outside their skills, which a
// model can read by ../. It follows no link: one that is served leads to a file of
// the plugin or of a skill, which is scanned under its own name.
func pluginFiles(ctx context.Context, tree *local.Tree, checked []*skill) []skills.Diagnostic {
	dirs := pluginDirs(tree.Dir)
	if len(dirs) == 0 {
		return nil
	}
	done := map[string]bool{}
	for _, s := range checked {
		done[s.info.Dir] = true
		done[s.path] = true
		for _, name := range s.linked {
			done[name] = true
		}
	}
	for _, d := range tree.Problems {
		if isUnloadedSkill(d) {
			done[filepath.Dir(d.Path)] = true
		}
	}
	var findings []skills.Diagnostic
	for _, dir := range dirs {
		if !done[dir] {
			all := sweep{dir: dir, skipWithheld: true, done: done}
			findings = append(findings, all.run(ctx)...)
		}
	}
	return findings
}

// pluginDirs returns the folders of the plugins with skills that dir is or lists.
func pluginDirs(dir string) []string {
	dir = filepath.ToSlash(dir)
	if !roots.HasManifest(dir) {
		return nil
	}
	dirs := map[string]bool{}
	for _, folder := range roots.Plugin(volume.Disk, dir).Folders {
		dirs[filepath.FromSlash(folder.PluginDir)] = true
	}
	return slices.Sorted(maps.Keys(dirs))
}
