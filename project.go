package skills

import "github.com/skills/skills/internal/core/volume"

// ProjectDir returns what ${CLAUDE_PROJECT_DIR} stands for: the folder of the first
// [Project] root, after [Options.MapPath]. It is "" if there is none.
func (r *Registry) ProjectDir() string {
	return r.settings.mapPath(volume.Disk.HostPath(r.settings.project))
}
