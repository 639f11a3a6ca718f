package store

import (
	"archive/zip"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/support/atomicfile"
)

// content is the files of a skill's folder, by slash-separated path. Nil is no folder.
type content map[string]file

type file struct {
	data     []byte // for a link, its target
	mode     fs.FileMode
	followed bool // in its source it was a link, or below one
}

func (f file) isLink() bool { return f.mode&fs.ModeSymlink != 0 }

func (f file) isExecutable() bool { return f.mode.IsRegular() && f.mode&0o100 != 0 }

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

func (s *Store) isKept(digest string) bool { return exists(s.versionPath(digest)) }

// keep saves c under its digest, and returns nil only if that copy reads back
// whole. A damaged one is written again.
func (s *Store) keep(c content) error {
	digest := c.digest(true)
	if _, err := s.recall(digest); err == nil {
		return nil
	}
	if err := c.writeZip(s.versionPath(digest)); err != nil {
		return err
	}
	_, err := s.recall(digest)
	return err
}

// writeZip saves c as a zip, which unlike a folder is no skill to a loader that enters hidden folders.
func (c content) writeZip(path string) error {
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
	path := s.versionPath(digest)
	c, err := readZip(path)
	if err != nil {
		return nil, fmt.Errorf("the kept version %s is missing or damaged: %w", path, err)
	}
	if c.digest(true) != digest {
		return nil, fmt.Errorf("the kept version %s is damaged", path)
	}
	return c, nil
}

func readZip(path string) (content, error) {
	zr, err := zip.OpenReader(path)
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
	return c, nil
}
