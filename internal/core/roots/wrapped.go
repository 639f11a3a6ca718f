package roots

import (
	"strings"

	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

// WrappedPlugin is Plugin for a whole file system. An archive often has all of
// its content in one folder, which is then the plugin.
func WrappedPlugin(vol *volume.Volume) *Plan {
	p := &Plan{vol: vol}
	name := p.onlyFolder("/")
	if name == "" || hasManifest(vol, "/") {
		return Plugin(vol, "/")
	}
	isPluginsPart := name == "skills" || name == "commands"
	if isPluginsPart && !hasManifest(vol, "/"+name) {
		return Plugin(vol, "/")
	}
	return Plugin(vol, "/"+name)
}

// onlyFolder returns the name of dir's one visible folder, or "" if it has others or is a skill.
func (p *Plan) onlyFolder(dir string) (only string) {
	entries, _ := p.vol.ReadDir(dir, maxEntries) // Plugin reports a failure
	for _, e := range entries {
		name := e.Name()
		switch {
		case walk.IsSkillFile(name):
			return ""
		case !e.IsDir(), strings.HasPrefix(name, "."), walk.IsDependency(name):
		case only != "":
			return ""
		default:
			only = name
		}
	}
	return only
}
