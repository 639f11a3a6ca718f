package skills

import (
	"path/filepath"
	"strings"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/confine"
	"github.com/skills/skills/internal/core/placeholder"
	"github.com/skills/skills/internal/core/volume"
)

// A model sees a skill's paths as its own tools do: mapped into a container, or
// not at all if the skill is on no disk or the model on another machine. This
// file turns paths into that form for prompts, and back again for reads.

// ownFolder returns the folder that is e's alone, or "" for a command.
func ownFolder(e *catalog.Entry) string {
	if e.IsCommand() {
		return ""
	}
	return e.Dir()
}

// shownPath returns a path in e's storage as the model should see it, or "".
func (s *settings) shownPath(e *catalog.Entry, path string) string {
	return s.mapPath(e.Folder.HostPath(path))
}

func (s *settings) mapPath(hostPath string) string {
	switch {
	case s.remote || hostPath == "":
		return ""
	case s.MapPath != nil:
		return s.MapPath(hostPath)
	}
	return hostPath
}

// placeholders returns what the placeholders for folders stand for in e's text.
func (s *settings) placeholders(e *catalog.Entry) placeholder.Values {
	values := placeholder.Values{
		SkillDir:   s.shownPath(e, e.Base()),
		PluginDir:  s.shownPath(e, e.Folder.PluginDir),
		ProjectDir: s.mapPath(volume.Disk.HostPath(s.project.dir)),
	}
	if values.SkillDir != "" {
		return values
	}
	// Paths stay relative, which is how Read takes them.
	values.SkillDir = "."
	if rel, err := filepath.Rel(e.Base(), e.Folder.PluginDir); err == nil {
		values.PluginDir = filepath.ToSlash(rel)
	}
	return values
}

// storedPath turns a path as a model may write it into one in e's storage.
func (s *settings) storedPath(e *catalog.Entry, ref string) string {
	ref = strings.ReplaceAll(ref, "&lt;", "<")
	ref = confine.Clean(s.placeholders(e).Expand(ref))
	for _, dir := range mappedFolders(e) {
		shown := strings.ReplaceAll(s.shownPath(e, dir), `\`, "/")
		if rel, ok := volume.Rel(shown, ref); ok {
			return volume.Join(dir, rel)
		}
	}
	return ref
}

// mappedFolders returns the folders from which a model may have worked out a path of e, by precedence.
func mappedFolders(e *catalog.Entry) [4]string {
	return [...]string{e.Base(), e.Folder.PluginDir, e.Folder.Dir, volume.Parent(e.Base())}
}

// unmapPath returns the host's path for one that MapPath gave the model, or else
// path itself. MapPath has no inverse, so it is asked about each skill, and the closest folder wins.
func (s *settings) unmapPath(view catalog.View, path string) string {
	if s.MapPath == nil || confine.CheckLength(path) != nil {
		return path
	}
	ref := confine.Clean(path)
	closest := 0
	asked := map[string]bool{}
	for m := range view.All() {
		if !view.Offers(m) {
			continue
		}
		for _, dir := range mappedFolders(m.Entry) {
			if asked[dir] || m.Folder.Storage != catalog.Disk {
				continue
			}
			asked[dir] = true
			shown := strings.ReplaceAll(s.shownPath(m.Entry, dir), `\`, "/")
			if rel, ok := volume.Rel(shown, ref); ok && len(shown) > closest {
				closest = len(shown)
				path = volume.Join(dir, rel)
			}
		}
	}
	return path
}
