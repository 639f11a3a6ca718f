package script

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
)

// undoChanges mends what mounts cannot prevent, and reports whether there was any.
//
// Nothing can be mounted on a link, or on a path that does not exist yet. So when
// the script has ended, guarded links are put back, and the writable folders are
// surveyed again for new places that skills would load from. Those are renamed
// and not removed, since the user may have made one meanwhile.
func (s *survey) undoChanges(ctx context.Context) (undone bool, err error) {
	canWrite := slices.DeleteFunc(slices.Clone(s.shares), func(share mount) bool { return share.access != writable })
	if s.job.Scratch {
		canWrite = slices.DeleteFunc(canWrite, func(share mount) bool { return !share.granted })
	}
	now := emptySurvey(s.job, canWrite)
	now.earlier = s
	now.openRoots = s.openRoots
	isGuarded := func(name string) bool {
		isGranted := withinAny(s.unlocked, name) || now.isShared(name)
		return writableThrough(canWrite, name) && !isGranted
	}

	var errs []error
	for link, target := range s.links {
		if current, _ := os.Readlink(link); current != target && isGuarded(link) {
			undone = true
			errs = append(errs, s.setAside(link), os.Symlink(target, link))
		}
	}

	for _, dir := range s.named {
		now.noteLoaded(dir)
	}
	errs = append(errs, now.walkShares(ctx))
	for _, name := range slices.Sorted(maps.Keys(now.loaded)) {
		target := resolve(name) // an earlier step may have moved it
		isKnown := s.loaded[name] == target || withinAny(s.unlistable, name)
		if target == "" || isKnown {
			continue
		}
		// If the folder above is a link that leads out, only the link is the script's.
		culprit := resolveAbove(name)
		above := path.Dir(name)
		if isNewLink := s.links[above] == "" && now.links[above] != ""; isNewLink {
			culprit = above
		}
		if isGuarded(culprit) {
			undone = true
			errs = append(errs, s.setAside(culprit))
		}
	}
	return undone, errors.Join(errs...)
}

// setAside renames what is at name, so that no harness finds it, and says so on the script's standard error.
func (s *survey) setAside(name string) error {
	aside := name + ".refused-" + rand.Text()[:6]
	err := os.Rename(name, aside)
	if errors.Is(err, fs.ErrPermission) {
		allowOwner(path.Dir(name))
		err = os.Rename(name, aside)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		fmt.Fprintf(s.job.Stderr, "sandbox: a script may not remove %s\n", name)
	case err != nil:
		return fmt.Errorf("the script made %s, which it may not, and it is still there: %w", name, err)
	default:
		fmt.Fprintf(s.job.Stderr, "sandbox: a script may not make or replace %s without a grant. It is now %s\n", name, path.Base(aside))
	}
	return nil
}

// list lists a folder. After a run it first undoes a mode with which the script could hide its work.
func (s *survey) list(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	if err == nil { // without the right to search it, its entries cannot be looked at
		_, err = os.Lstat(dir + "/.")
	}
	mayBeHiding := s.earlier != nil && !s.earlier.unlistable[dir]
	if errors.Is(err, fs.ErrPermission) && mayBeHiding {
		allowOwner(dir)
		return os.ReadDir(dir)
	}
	return entries, err
}

// allowOwner gives a folder's owner all rights to it. A failure shows in what is tried next.
func allowOwner(dir string) {
	if info, err := os.Stat(dir); err == nil {
		_ = os.Chmod(dir, info.Mode()|0o700)
	}
}
