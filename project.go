package skills

import "github.com/skills/skills/internal/core/volume"

// A project is what a registry keeps of its Project root.
type project struct {
	dir     string   // absolute; "" if there is no project
	folders []string // the harness's own skills folders

	// These are known once it is loaded.
	scope Scope
	label string
	tier  *tier
}

// withProject returns s with the first Project among the roots of t, or s itself if they have none.
func (s *settings) withProject(roots []Root, t *tier) *settings {
	for _, r := range roots {
		if r.project.dir == "" {
			continue
		}
		own := *s
		own.project = r.project
		own.project.scope = Scope(r.root.Scope)
		own.project.label = r.root.Label
		own.project.tier = t
		return &own
	}
	return s
}

// ProjectDir returns what ${CLAUDE_PROJECT_DIR} stands for: the folder of the first
// [Project] root, after [Options.MapPath]. It is "" if there is none.
func (r *Registry) ProjectDir() string {
	return r.settings.mapPath(volume.Disk.HostPath(r.settings.project.dir))
}
