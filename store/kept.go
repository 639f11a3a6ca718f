package store

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/support/atomicfile"
)

// Each version that the store writes or replaces is kept in .store/versions, named by its digest.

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
	if err := refuseLink(path); err != nil {
		return err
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
			if err != nil {
				return err
			}
			if _, err := out.Write(c[name].data); err != nil {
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
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("this user may not read the kept version %s: %w", path, fs.ErrPermission)
	}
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
	c := content{}
	left := int64(bundle.MaxBytes)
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
		c[f.Name] = file{data: data, mode: f.Mode()}
		left -= int64(len(data))
	}
	return c, nil
}
