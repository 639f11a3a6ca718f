package store

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/atomicfile"
	"github.com/skills/skills/internal/media"
	"github.com/skills/skills/internal/parallel"
	"github.com/skills/skills/internal/text"
	"github.com/skills/skills/internal/volume"
)

// content is the files of a skill's folder, by slash-separated path. Nil is no folder.
type content map[string]file

type file struct {
	data     []byte // for a link, its target
	mode     fs.FileMode
	followed bool // in its source it was a link, or below one
}

func (f file) isLink() bool { return f.mode&fs.ModeSymlink != 0 }

func plainFile(data []byte) file { return file{data: data, mode: 0o644} }

func (c content) paths() []string { return slices.Sorted(maps.Keys(c)) }

// digest identifies c. Without modes it is the same on a system that has no execute bits.
func (c content) digest(modes bool) string {
	if c == nil {
		return ""
	}
	sum := sha256.New()
	for _, name := range c.paths() {
		f := c[name]
		if f.mode.IsDir() { // empty, which git cannot hold
			if modes {
				fmt.Fprintf(sum, "%q\n", name)
			}
			continue
		}
		fmt.Fprintf(sum, "%q %t %t %x\n", name, f.isLink(), modes && !f.isLink() && f.mode&0o100 != 0, sha256.Sum256(f.data))
	}
	return fmt.Sprintf("sha256:%x", sum.Sum(nil))
}

// A reader reads a folder into memory. With a fence it is a source: links are
// followed if they stay within the fence, and .git is left out.
type reader struct {
	fence   string
	except  []string // the store's own folder and lock file, where a source holds them
	files   content
	size    int64
	entries int
}

func readFolder(dir, fence string, except ...string) (content, error) {
	r := reader{fence: filepath.ToSlash(fence), except: except, files: content{}}
	return r.files, r.folder(filepath.ToSlash(dir), "", false)
}

// isCache reports whether using a skill makes an entry of this name, which is then no edit.
func isCache(name string) bool { return name == "__pycache__" || name == ".DS_Store" }

func (r *reader) folder(dir, prefix string, followed bool) error {
	entries, err := os.ReadDir(dir)
	if r.entries += len(entries); r.entries > 2*bundle.MaxFiles || len(r.files) > bundle.MaxFiles || strings.Count(prefix, "/") > 32 {
		return fmt.Errorf("%w: a skill may have %d files, 32 folders deep", skills.ErrTooLarge, bundle.MaxFiles)
	}
	if len(entries) == 0 && prefix != "" && !slices.ContainsFunc(r.except, func(p string) bool { return volume.Within(dir, filepath.ToSlash(p)) }) {
		r.files[strings.TrimSuffix(prefix, "/")] = file{mode: fs.ModeDir | 0o755}
	}
	for _, e := range entries {
		if slices.Contains(r.except, filepath.Join(dir, e.Name())) {
			continue
		}
		if isCache(e.Name()) || r.fence != "" && strings.EqualFold(e.Name(), ".git") {
			continue
		}
		if err := r.entry(volume.Join(dir, e.Name()), prefix+e.Name(), followed); err != nil {
			return err
		}
	}
	return err
}

func (r *reader) entry(at, name string, followed bool) error {
	info, err := os.Lstat(at)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 && r.fence == "" {
		target, err := os.Readlink(at)
		r.files[name] = file{data: []byte(target), mode: fs.ModeSymlink | 0o777}
		return err
	} else if err == nil && volume.MayLink(info.Mode()) && r.fence != "" {
		link := at
		at, err = volume.Disk.Resolve(at, nil)
		if rel, ok := volume.Rel(r.fence, at); err != nil || !ok || strings.Contains(strings.ToLower("/"+rel+"/"), "/.git/") || at != link && volume.Within(at, link) {
			return fmt.Errorf("the link %s is broken, loops, or leads outside the source: %w", name, skills.ErrOutside)
		}
		info, err = os.Lstat(at)
		followed = true
	}
	if err != nil {
		return err
	} else if info.IsDir() {
		return r.folder(at, name+"/", followed)
	}
	f, st, err := volume.Disk.Open(at)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	defer f.Close()
	data, err := volume.ReadAll(f, st.Size, bundle.MaxBytes-r.size)
	mode := info.Mode().Perm()
	if r.fence != "" { // a private file stays private, and none is writable by others
		mode = mode&0o755 | 0o600
	}
	r.files[name], r.size = file{data, mode, followed}, r.size+int64(len(data))
	return err
}

// writeTo makes the folder dir. durable waits until the files are on the disk.
func (c content) writeTo(dir string, durable bool) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir) // no path, and no link made here, can lead out
	if err != nil {
		return err
	}
	defer root.Close()
	names := c.paths()
	errs := make([]error, len(names))
	parallel.For(len(names), 16, func(i int) { // waits for the disk overlap
		name, f := names[i], c[names[i]]
		if errs[i] = root.MkdirAll(path.Dir(name), 0o755); errs[i] != nil {
			return
		} else if f.mode.IsDir() {
			errs[i] = root.MkdirAll(name, 0o755)
			return
		} else if f.isLink() {
			errs[i] = root.Symlink(string(f.data), name)
			return
		}
		out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.mode.Perm())
		if err == nil {
			if _, err = out.Write(f.data); err == nil && durable {
				err = out.Sync()
			}
			err = cmp.Or(err, out.Close())
		}
		errs[i] = err
	})
	return cmp.Or(errs...)
}

func (s *Store) versionPath(digest string) string {
	return s.path("versions", filepath.Base(strings.TrimPrefix(digest, "sha256:"))+".zip")
}

// keep saves c under its digest. A zip, unlike a folder, is no skill to a loader that enters hidden folders.
func (s *Store) keep(c content) error {
	if c == nil {
		return nil
	}
	path := s.versionPath(c.digest(true))
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil { // a skill may hold a .env
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		zw := zip.NewWriter(w)
		for _, name := range c.paths() {
			h := &zip.FileHeader{Name: name, Method: zip.Deflate}
			h.SetMode(c[name].mode)
			out, err := zw.CreateHeader(h)
			if err == nil {
				_, err = out.Write(c[name].data)
			}
			if err != nil {
				return err
			}
		}
		return zw.Close()
	})
}

// recall returns what keep saved, or nil for the digest "".
func (s *Store) recall(digest string) (content, error) {
	if digest == "" {
		return nil, nil
	}
	zr, err := zip.OpenReader(s.versionPath(digest))
	if err != nil {
		return nil, err
	}
	defer func() { _ = zr.Close() }()
	c, left := content{}, int64(bundle.MaxBytes)
	for _, f := range zr.File {
		r, err := f.Open()
		if err != nil {
			return nil, err
		}
		data, err := volume.ReadAll(r, int64(f.UncompressedSize64), left)
		r.Close()
		if err != nil {
			return nil, err
		}
		c[f.Name], left = file{data: data, mode: f.Mode()}, left-int64(len(data))
	}
	if c.digest(true) != digest {
		return nil, errors.New(s.versionPath(digest) + " is damaged")
	}
	return c, nil
}

// diff returns how next differs from old, in the unified format. Invisible
// characters are spelt out, since a reviewer must see all that a model would.
func diff(name string, old, next content) string {
	const largest = 1 << 20
	var b strings.Builder
	all := append(old.paths(), next.paths()...)
	slices.Sort(all)
	for _, p := range slices.Compact(all) {
		was, had := old[p]
		is, has := next[p]
		from, to := "a/"+name+"/"+text.Line(p), "b/"+name+"/"+text.Line(p)
		if has && is.mode.IsRegular() && (is.mode^was.mode)&0o100 != 0 {
			fmt.Fprintf(&b, "%s: executable is now %t\n", to, is.mode&0o100 != 0)
		}
		if !had {
			from = "/dev/null"
		} else if !has {
			to = "/dev/null"
		}
		_, wasBinary := media.Type(p, was.data)
		_, isBinary := media.Type(p, is.data)
		switch {
		case is.mode.IsDir() && !had, was.mode.IsDir() && !has:
		case had == has && bytes.Equal(was.data, is.data):
		case wasBinary || isBinary || len(was.data)+len(is.data) > largest || len(was.data)+len(is.data) == 0:
			fmt.Fprintf(&b, "--- %s\n+++ %s\nNot shown: %d bytes become %d\n", from, to, len(was.data), len(is.data))
		default:
			b.WriteString(udiff.Unified(from, to, text.Reveal(string(was.data)), text.Reveal(string(is.data))))
		}
	}
	return b.String()
}
