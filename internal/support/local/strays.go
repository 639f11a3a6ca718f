package local

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/walk"
)

// Listed returns the skills that have won their names.
func (t *Tree) Listed() []skills.Info {
	if t.Registry == nil {
		return nil
	}
	return t.Registry.List()
}

// Strays walks the whole tree for what loading has passed over in silence. It
// returns the folders of such skills, as inside another skill or below a hidden
// folder, and the folders that are empty. It follows no link, and does not enter dependencies.
func (t *Tree) Strays(ctx context.Context) (skillDirs, emptyDirs []string, err error) {
	known := map[string]bool{}
	for _, info := range t.Listed() {
		known[info.Dir] = true
	}
	for _, d := range t.Problems {
		if walk.IsSkillFile(filepath.Base(d.Path)) {
			known[filepath.Dir(d.Path)] = true
		}
	}
	var visit func(dir string)
	visit = func(dir string) {
		entries, err := os.ReadDir(dir)
		if err != nil || ctx.Err() != nil { // loading reports a folder that cannot be read
			return
		}
		if len(entries) == 0 {
			emptyDirs = append(emptyDirs, dir)
		}
		for _, e := range entries {
			switch {
			case mayHoldSkills(e):
				visit(filepath.Join(dir, e.Name()))
			case walk.IsSkillFile(e.Name()) && !known[dir]:
				known[dir] = true
				skillDirs = append(skillDirs, dir)
			}
		}
	}
	visit(t.Dir)
	return skillDirs, emptyDirs, ctx.Err()
}

func mayHoldSkills(e fs.DirEntry) bool {
	isRecords := e.Name() == ".git" || e.Name() == ".store" || e.Name() == ".audit"
	return e.IsDir() && !isRecords && !walk.IsDependency(e.Name())
}
