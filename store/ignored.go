package store

import (
	"context"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/git"
)

// A file that git ignores has no hash in the trail, but a model can read it, and
// whoever writes it can also write a .gitignore. So its hash goes in the version's
// note, and an ignored file that no note has is a change, in a clone too.
//
// A pull brings new versions and leaves ignored files as they are. They are
// therefore compared with the last note that tells of them, whichever version is the head.

// ignoreTimeout limits asking git, which takes milliseconds.
const ignoreTimeout = 30 * time.Second

// ignored returns which of some paths git ignores, by skill. If git cannot say, it
// ignores nothing. Nor does it for a skill that is kept out of git as a whole,
// since any change to that skill would then pass.
func (s *Store) ignored(paths map[string][]string) map[string][]string {
	var asked []string
	for name, within := range paths {
		if len(within) == 0 || slices.Equal(within, []string{walk.FileName}) {
			continue
		}
		asked = append(asked, name+"/"+walk.FileName)
		for _, p := range within {
			asked = append(asked, name+"/"+p)
		}
	}
	if asked == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), ignoreTimeout)
	defer cancel()
	isIgnored := git.Ignored(ctx, s.dir, asked)
	ignored := map[string][]string{}
	for name, within := range paths {
		if !isIgnored[name+"/"+walk.FileName] {
			ignored[name] = slices.DeleteFunc(slices.Clone(within), func(p string) bool { return !isIgnored[name+"/"+p] })
		}
	}
	return ignored
}

// isPackageFile reports whether p lies in a folder that a package manager fills, such as node_modules.
// No model is shown a list of those files. If git ignores them too, they may come and go.
func isPackageFile(p string) bool { return walk.InDependency(path.Dir(p)) }

// ignoredFiles returns the hashes of the ignored files, as this machine last recorded them.
func (h history) ignoredFiles() hashes {
	for _, r := range slices.Backward(h.records) {
		if ignored := h.local.Notes[r.ID].Ignored; ignored != nil {
			return ignored
		}
	}
	return nil
}

// ignoredNote returns [note.Ignored] for the next version, whose files are c.
func (h history) ignoredNote(c fileSet) hashes {
	ignored := c.all.without(c.all.neverServed())
	maps.DeleteFunc(ignored, func(p string, _ file) bool { return !c.isPrivate(p) || isPackageFile(p) })
	noted := hashesOf(ignored)
	if len(noted) == 0 && len(h.ignoredFiles()) == 0 {
		return nil
	}
	return noted
}
