package volume

import (
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/skills/skills/internal/core/diag"
)

// maxLinks is how many links one path may pass through, as on Linux.
const maxLinks = 40

// MayLink reports whether a file of this type can be a link. Windows calls a junction irregular.
func MayLink(mode fs.FileMode) bool { return mode&(fs.ModeSymlink|fs.ModeIrregular) != 0 }

// Resolve follows every link in p. On failure it returns as much as it
// resolved, followed by the rest. step, if not nil, is told each name looked up.
func (v *Volume) Resolve(p string, step func(dir, name string)) (string, error) {
	top, rest := splitTop(p)
	return v.resolve(top, rest, step)
}

// ResolveIn is Resolve for a path below dir, which is known to hold no links.
func (v *Volume) ResolveIn(dir, rel string) (string, error) { return v.resolve(dir, rel, nil) }

// splitTop splits an absolute path after its "/" or "C:/".
func splitTop(p string) (top, rest string) {
	drive := len(filepath.VolumeName(p))
	return p[:drive] + "/", p[drive:]
}

// resolve walks from start along rest, one name at a time. A link's target takes the link's place in what is left.
func (v *Volume) resolve(start, rest string, step func(dir, name string)) (string, error) {
	at := start
	links := 0
	for rest != "" {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		if name == "" || name == "." {
			continue
		}
		if name == ".." {
			if at == "/" && !v.backend.isHost() {
				return at, diag.ErrOutside
			}
			at = Parent(at)
			continue
		}
		if step != nil {
			step(at, name)
		}
		next := Join(at, name)
		if Within(next, start) { // an absolute link often leads back down the same way
			at = next
			continue
		}
		target, err := v.linkTarget(next, rest != "")
		if target != "" && links == maxLinks {
			err = ErrLoop
		}
		if err != nil {
			return strings.TrimSuffix(Join(next, path.Clean("/" + rest)[1:]), "/"), err
		}
		if target == "" {
			at = next
			continue
		}
		links++
		if rest != "" {
			target += "/"
		}
		rest = target + rest
		if IsAbs(target) {
			if !v.backend.isHost() {
				return next, diag.ErrOutside
			}
			at, rest = splitTop(rest)
		}
	}
	spelt, err := v.backend.respell(at)
	return spelt, v.Report(at, err)
}

// IsAbs reports whether p is absolute, on this system or as a path with slashes.
func IsAbs(p string) bool { return path.IsAbs(p) || filepath.IsAbs(p) }

// Remembering returns a volume that asks only once about each folder on the way to the paths that it resolves.
func (v *Volume) Remembering() *Volume {
	remembering := *v
	remembering.plain = new(sync.Map)
	return &remembering
}

func (v *Volume) linkTarget(p string, isOnTheWay bool) (string, error) {
	if err := v.ended(); err != nil {
		return "", err
	}
	remember := isOnTheWay && v.plain != nil
	if remember {
		if _, known := v.plain.Load(p); known {
			return "", nil
		}
	}
	target, err := v.backend.linkTarget(p)
	if remember && target == "" && err == nil {
		v.plain.Store(p, true)
	}
	return target, v.Report(p, err)
}

// readLinkOf is linkTarget for storage that has to be asked first what p is.
func readLinkOf(b backend, p string, readLink func() (string, error)) (string, error) {
	info, err := b.lstat(p)
	if err != nil || !MayLink(info.Mode()) {
		return "", err
	}
	target, err := readLink()
	if err != nil && info.Mode()&fs.ModeSymlink == 0 {
		return "", nil // some other kind of reparse point
	}
	return filepath.ToSlash(target), err
}
