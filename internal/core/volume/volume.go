// Package volume puts the disk and any fs.FS behind one set of calls, so that
// walking, links and confinement are written once.
//
// Paths are absolute and use slashes on every system. The top of an fs.FS is "/".
package volume

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/skills/skills/internal/core/diag"
)

// Errors of Open and Stat.
var (
	ErrLink      = errors.New("is a link")
	ErrIrregular = errors.New("not a regular file")
)

// A Volume is the disk, or an fs.FS.
type Volume struct {
	fsys fs.FS // nil for the disk
	near nearby
}

// Disk is the host's file system.
var Disk = &Volume{}

// Of returns a volume for fsys.
func Of(fsys fs.FS) *Volume { return &Volume{fsys: fsys} }

// FS returns what the volume was made from, or nil for the disk.
func (v *Volume) FS() fs.FS { return v.fsys }

// Workers is how many reads should overlap. An fs.FS may be waiting on a network.
func (v *Volume) Workers() int {
	if v.fsys != nil {
		return 32
	}
	return runtime.GOMAXPROCS(0)
}

// Abs turns a path of the host into a path on Disk.
func Abs(p string) (string, error) {
	p, err := filepath.Abs(p)
	return filepath.ToSlash(p), err
}

// Native turns p into the path that the volume's user knows it by.
func (v *Volume) Native(p string) string {
	switch {
	case v.fsys == nil:
		return filepath.FromSlash(p)
	case len(p) <= 1:
		return "."
	}
	return p[1:]
}

// Join appends a relative path to dir, without cleaning either.
func Join(dir, rel string) string { return strings.TrimSuffix(dir, "/") + "/" + rel }

// Parent returns the folder that holds p, or p itself at the top.
func Parent(p string) string {
	top := len(filepath.VolumeName(p)) + 1
	return p[:min(len(p), max(strings.LastIndexByte(p, '/'), top))]
}

// Rel returns p relative to dir, if it is dir (".") or lies below it.
func Rel(dir, p string) (string, bool) {
	if p == dir {
		return ".", true
	}
	rest, ok := strings.CutPrefix(p, strings.TrimSuffix(dir, "/"))
	if !ok || dir == "" || !strings.HasPrefix(rest, "/") {
		return "", false
	}
	return rest[1:], true
}

// Within reports whether p is dir or lies below it.
func Within(dir, p string) bool {
	_, ok := Rel(dir, p)
	return ok
}

// Missing reports whether err means that nothing is there.
func Missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Lstat describes p without following a final link.
func (v *Volume) Lstat(p string) (fs.FileInfo, error) {
	if v.fsys == nil {
		return os.Lstat(p)
	}
	return fs.Lstat(v.fsys, v.Native(p))
}

// MayLink reports whether a file of this type can be a link. Windows calls a
// junction irregular.
func MayLink(mode fs.FileMode) bool { return mode&(fs.ModeSymlink|fs.ModeIrregular) != 0 }

// Resolve follows every link in p. On failure it returns as much as it
// resolved, followed by the rest. step, if not nil, is told each name looked up.
func (v *Volume) Resolve(p string, step func(dir, name string)) (string, error) {
	top := len(filepath.VolumeName(p))
	return v.resolve(p[:top]+"/", p[top:], step)
}

// ResolveIn is Resolve for a path below dir, which is known to hold no links.
func (v *Volume) ResolveIn(dir, rel string) (string, error) { return v.resolve(dir, rel, nil) }

func (v *Volume) resolve(at, p string, step func(dir, name string)) (string, error) {
	const maxLinks = 40
	known := at
	restart := func(abs string) {
		n := len(filepath.VolumeName(abs))
		at, p = abs[:n]+"/", abs[n:]
	}
	for links := 0; p != ""; {
		var name string
		name, p, _ = strings.Cut(p, "/")
		switch name {
		case "", ".":
			continue
		case "..":
			if at == "/" && v.fsys != nil {
				return at, diag.ErrOutside
			}
			at = Parent(at)
			continue
		}
		if step != nil {
			step(at, name)
		}
		next := Join(at, name)
		if Within(next, known) { // an absolute link often leads back down the same way
			at = next
			continue
		}
		target, err := v.linkTarget(next)
		if target != "" {
			if links++; links > maxLinks {
				err = errors.New("too many links")
			}
		}
		switch {
		case err != nil:
			return strings.TrimSuffix(Join(next, path.Clean("/" + p)[1:]), "/"), diag.Cause(err)
		case target == "":
			at = next
		case !path.IsAbs(target) && !filepath.IsAbs(target):
			p = target + "/" + p
		case v.fsys != nil:
			return next, diag.ErrOutside
		default:
			restart(target + "/" + p)
		}
	}
	if runtime.GOOS == "windows" && v.fsys == nil {
		// One file has many spellings there: letter case, short names, trailing dots.
		spelt, err := filepath.EvalSymlinks(at)
		return filepath.ToSlash(cmp.Or(spelt, at)), diag.Cause(err)
	}
	return at, nil
}

// Key returns a spelling of p without its letter case and Unicode form. Whether
// those count is up to each file system, on any operating system.
func Key(p string) string {
	if isASCII(p) {
		return strings.ToLower(p)
	}
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, norm.NFC.String(p))
}

// Same reports whether some file system takes a and b for one path.
func Same(a, b string) bool {
	if isASCII(a) && isASCII(b) {
		return len(a) == len(b) && strings.EqualFold(a, b)
	}
	return Key(a) == Key(b)
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// linkTarget returns where p leads, or "" if it is no link.
func (v *Volume) linkTarget(p string) (string, error) {
	if v.fsys == nil && runtime.GOOS != "windows" { // one call tells both
		target, err := os.Readlink(p)
		if errors.Is(err, syscall.EINVAL) {
			return "", nil
		}
		return target, err
	}
	info, err := v.Lstat(p)
	if err != nil || !MayLink(info.Mode()) {
		return "", err
	}
	var target string
	if v.fsys == nil {
		target, err = os.Readlink(p)
	} else {
		target, err = fs.ReadLink(v.fsys, v.Native(p))
	}
	if err != nil && info.Mode()&fs.ModeSymlink == 0 {
		return "", nil // some other kind of reparse point
	}
	return filepath.ToSlash(target), err
}

// ReadDir lists dir in no order. It fails with ErrTooLarge if dir has over limit entries.
func (v *Volume) ReadDir(dir string, limit int) ([]fs.DirEntry, error) {
	var entries []fs.DirEntry
	var err error
	if v.fsys != nil {
		entries, err = fs.ReadDir(v.fsys, v.Native(dir))
	} else if f, e := os.OpenFile(dir, os.O_RDONLY|onlyDir, 0); e != nil {
		err = e
	} else {
		defer f.Close()
		if entries, err = f.ReadDir(limit + 1); errors.Is(err, io.EOF) {
			err = nil
		}
	}
	if len(entries) > limit {
		return nil, diag.ErrTooLarge
	}
	return entries, diag.Cause(err)
}

// OpenIn opens the regular file rel, which must not leave dir even if links
// appear meanwhile.
func (v *Volume) OpenIn(dir, rel string) (fs.File, Stat, error) {
	if v.fsys != nil {
		return v.openFS(Join(dir, rel))
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, Stat{}, diag.Cause(err)
	}
	defer root.Close()
	return regular(root.OpenFile(filepath.FromSlash(rel), os.O_RDONLY|noWait, 0))
}

// ReadFile follows links to the regular file p, and reads it.
func (v *Volume) ReadFile(p string, limit int64) ([]byte, error) {
	p, err := v.Resolve(p, nil)
	if err != nil {
		return nil, err
	}
	f, st, err := v.Open(p)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return ReadAll(f, st.Size, limit)
}

// ReadAll reads a file that claims the given size, and refuses one over limit.
func ReadAll(r io.Reader, size, limit int64) ([]byte, error) {
	data := make([]byte, 0, min(max(size, 0), limit)+1)
	for size <= limit && int64(len(data)) <= limit {
		n, err := r.Read(data[len(data):cap(data)])
		data = data[:len(data)+n]
		if errors.Is(err, io.EOF) {
			return data, nil
		} else if err != nil {
			return nil, diag.Cause(err)
		}
		data = slices.Grow(data, 1)
	}
	return nil, fmt.Errorf("%w: the limit is %d bytes", diag.ErrTooLarge, limit)
}
