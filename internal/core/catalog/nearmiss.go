package catalog

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/roots"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

// A folder that gives no skill may hold something that its owner took for one, so
// what the walk passed over gets a second look. In a folder that did give skills,
// only Markdown in the very place of a skill does, and most such folders have none.

const (
	maxSecondLooks   = 100 // in one skills folder
	maxNearMisses    = 10  // that are told of
	maxHiddenEntries = 1000
	maxHiddenDepth   = 4
)

// nearMisses tells of what is close to a skill among what the walk of a folder passed over.
func nearMisses(ctx context.Context, vol *volume.Volume, folder *Folder, passed []walk.Passed, isEmpty bool) (notes []diag.Note) {
	looks := 0
	for _, p := range passed {
		if !isEmpty && !isInSkillsPlace(folder, p) {
			continue
		}
		looks++
		if looks > maxSecondLooks || len(notes) >= maxNearMisses {
			break
		}
		switch p.Kind {
		case walk.Archive:
			notes = append(notes, diag.Archive.In(p.Path, ""))
		case walk.HiddenFolder:
			notes = append(notes, lookInHidden(ctx, vol, folder, p.Path)...)
		case walk.Markdown:
			notes = append(notes, lookAtMarkdown(vol, folder, p.Path)...)
		}
	}
	return notes
}

// isInSkillsPlace reports whether p is like skills/review.md, tidy/tidy.md or tidy/SKILLS.md.
func isInSkillsPlace(folder *Folder, p walk.Passed) bool {
	if p.Kind != walk.Markdown {
		return false
	}
	dir := volume.Parent(p.Path)
	if dir == folder.Dir {
		return path.Base(dir) == "skills"
	}
	name := strings.ToLower(walk.CommandName(p.Path))
	return strings.EqualFold(name, path.Base(dir)) || strings.HasPrefix(name, "skil")
}

func lookAtMarkdown(vol *volume.Volume, folder *Folder, file string) []diag.Note {
	rel, _ := volume.Rel(folder.Dir, file)
	if strings.Contains("/"+rel, "/agents/") { // a subagent has the same header
		return nil
	}
	if strings.Contains("/"+rel, "/commands/") {
		return []diag.Note{diag.LooseCommand.In(file, "")}
	}
	f, st, err := vol.Open(file)
	if err != nil {
		return nil
	}
	defer f.Close()
	buffer := headerReaders.Get().(*header.Reader)
	defer headerReaders.Put(buffer)
	h, _, err := buffer.Read(f, st.Size)
	if err != nil || !h.Closed {
		return nil
	}
	if h.Name == "" && h.Text("description") == "" {
		return nil
	}
	return []diag.Note{diag.LooseFile.In(file, "")}
}

func lookInHidden(ctx context.Context, vol *volume.Volume, folder *Folder, dir string) []diag.Note {
	if slices.Contains(roots.ManifestFolders, path.Base(dir)) {
		return []diag.Note{diag.PluginAsDir.In(volume.Parent(dir), "")}
	}
	w := walk.Walker[string]{
		Volume: vol, Depth: maxHiddenDepth, Entries: maxHiddenEntries,
		Load: func(vol *volume.Volume, at walk.Place) (string, error) {
			_, err := vol.Lstat(at.File)
			return at.Via, err
		},
		Fail: func(at walk.Place, _ diag.Note) string { return at.Via },
	}
	found := w.Walk(ctx, walk.Folder{Dir: dir, Via: dir, Fence: folder.Fence, Leaf: true})
	hasCommands := path.Base(dir) == ".claude" && slices.Contains(w.Listed, volume.Join(dir, "commands"))
	isProjects := slices.Contains(roots.ProjectFolders, path.Base(dir)+"/skills")
	switch {
	case hasCommands, isProjects && len(found) > 0:
		return []diag.Note{diag.ProjectAsDir.In(dir, "")}
	case len(found) > 0:
		return []diag.Note{diag.Hidden.In(dir, "")}
	}
	return nil
}
