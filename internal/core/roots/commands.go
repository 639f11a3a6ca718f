package roots

import (
	"path"
	"strings"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/core/withhold"
)

// pluginCommands adds the commands of a plugin: those that its manifests name, or else its commands folder.
func (p *Plan) pluginCommands(src walk.Folder, manifests ...manifest) {
	src.Commands = true
	src.Shallow = false
	declared := false
	for _, m := range manifests {
		paths, err := pathList(m.Commands)
		if err != nil {
			p.Notes = append(p.Notes, diag.BadPlugin.In(m.file, "commands must be a path or a list of paths"))
			continue
		}
		declared = declared || paths != nil
		for _, rel := range paths {
			if src.Dir = p.commandPath(src, rel, m.file); src.Dir != "" {
				src.Via = src.Dir
				p.Folders = append(p.Folders, src)
			}
		}
	}
	if declared {
		return
	}
	p.addCommands(volume.Join(src.PluginDir, "commands"), src)
}

// addCommands adds a folder of commands, if it exists. It is no place to put a skill, so a missing one is not among the Absent.
func (p *Plan) addCommands(dir string, src walk.Folder) {
	src.Commands = true
	src.Via = dir
	if src.Dir, _ = p.folder(dir); src.Dir != "" { // a failure is noted in the plan
		p.Folders = append(p.Folders, src)
	}
}

// commandPath resolves a folder of commands, or one command's file, that a manifest names.
func (p *Plan) commandPath(src walk.Folder, rel, manifestFile string) string {
	rel = strings.ReplaceAll(rel, `\`, "/")
	if !walk.IsMarkdown(rel) {
		return p.inside(src.PluginDir, src.Fence, rel, manifestFile)
	}
	if withhold.Credential(rel) {
		p.badPath(manifestFile, rel, "is withheld")
		return ""
	}
	dir := p.inside(src.PluginDir, src.Fence, path.Dir(rel), manifestFile)
	if dir == "" {
		return ""
	}
	file := volume.Join(dir, path.Base(rel))
	p.LookedUp = append(p.LookedUp, file)
	if _, err := p.vol.Lstat(file); volume.Missing(err) {
		p.badPath(manifestFile, rel, "does not exist")
		return ""
	}
	return file
}
