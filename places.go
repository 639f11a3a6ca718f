package skills

import (
	"io/fs"

	"github.com/skills/skills/internal/core/confine"
	"github.com/skills/skills/internal/core/volume"
)

// A PluginFolder is the plugin around a skill, for a tool that runs the skill's scripts.
type PluginFolder struct {
	// FS has the plugin's files that [Registry.Read] would serve for the skill, apart
	// from those of other manual-only skills. Its reads end as those of [Skill.FS] do.
	FS fs.FS
	// Dir is the plugin's folder, absolute and without links; "" if it is not on disk.
	Dir string
	// BaseDir is what ${CLAUDE_PLUGIN_ROOT} stands for in the prompt; "" if that is no absolute path.
	BaseDir string
	// SkillPath is the skill's folder within FS; "" if a link has put it elsewhere.
	SkillPath string
}

// PluginFolder returns the skill's plugin. It is nil if there is none, or the skill is from [Registry.Remote].
func (s *Skill) PluginFolder() *PluginFolder {
	files := s.folder.files
	if files == nil || files.Remote || files.Self.Folder.PluginDir == "" {
		return nil
	}
	dir := files.Self.Folder.PluginDir
	plugin := &PluginFolder{FS: confine.Plugin{Skill: s.folder.reach()}, Dir: files.Self.Folder.HostPath(dir)}
	plugin.SkillPath, _ = volume.Rel(dir, files.Self.Dir())
	if s.BaseDir() != "" {
		plugin.BaseDir = s.frame.folders.PluginDir
	}
	return plugin
}

// BaseDir returns the skill's folder as its prompt gives it: [Info.Dir] through
// [Options.MapPath]. It is "" if the prompt gives none.
func (s *Skill) BaseDir() string { return s.frame.baseDir }

// MapPath returns a path of this machine as the registry's prompts would give it, or "" if they would not.
func (r *Registry) MapPath(path string) string { return r.settings.mapPath(path) }
