package bundle

import (
	"archive/tar"
	"archive/zip"
	"cmp"
	"compress/flate"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"sync"
	"time"
)

// A Format is a kind of archive.
type Format int

// The formats. A .skill file is a Zip of the strict form, with its folder.
const (
	Zip Format = iota
	TarGz
)

// ArchiveOptions says how to write a bundle.
type ArchiveOptions struct {
	Format Format
	// Flat puts SKILL.md at the top, as well-known discovery wants. Otherwise the
	// files are in a folder with the skill's name, as uploads want.
	Flat bool
}

// epoch is the time of every file, so that equal skills give equal archives. Zip has no earlier one.
var epoch = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)

// Write writes b as an archive. The same files give the same bytes.
func (b *Bundle) Write(w io.Writer, opts ArchiveOptions) error {
	if b.maxArchive > 0 {
		w = &capped{w, b.maxArchive}
	}
	if opts.Format == TarGz {
		return b.writeTarGz(w, opts.Flat)
	}
	return b.writeZip(w, opts.Flat)
}

// compression returns the level at which to write b.
func (b *Bundle) compression() int {
	var total int64
	for _, f := range b.Files {
		total += f.Size
	}
	if total > anyRatio {
		return flate.HuffmanOnly // eight to one at most, so Read cannot take it for a bomb
	}
	return flate.DefaultCompression
}

// gzipWriters has spare writers by level. A new one clears a megabyte of tables, which
// for most skills takes longer than compressing them.
var gzipWriters = map[int]*sync.Pool{flate.DefaultCompression: {}, flate.HuffmanOnly: {}}

func (b *Bundle) writeTarGz(w io.Writer, flat bool) error {
	level := b.compression()
	gz, spare := gzipWriters[level].Get().(*gzip.Writer)
	if !spare {
		gz, _ = gzip.NewWriterLevel(nil, level) // a valid level
	}
	defer gzipWriters[level].Put(gz)
	gz.Reset(w)

	tw := tar.NewWriter(gz)
	err := b.writeFiles(flat, func(name string, mode fs.FileMode, size int) (io.Writer, error) {
		// The library writes USTAR, which every client reads, wherever the name allows.
		return tw, tw.WriteHeader(&tar.Header{Name: name, Mode: int64(mode), Size: int64(size), ModTime: epoch})
	})
	if err != nil {
		return err
	}
	return cmp.Or(tw.Close(), gz.Close())
}

func (b *Bundle) writeZip(w io.Writer, flat bool) error {
	zw := zip.NewWriter(w)
	if level := b.compression(); level != flate.DefaultCompression { // the library pools the default one
		zw.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, level) })
	}
	err := b.writeFiles(flat, func(name string, mode fs.FileMode, _ int) (io.Writer, error) {
		h := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: epoch}
		h.SetMode(mode)
		return zw.CreateHeader(h)
	})
	if err != nil {
		return err
	}
	return zw.Close()
}

// writeFiles writes each file to the member that create starts for it.
func (b *Bundle) writeFiles(flat bool, create func(name string, mode fs.FileMode, size int) (io.Writer, error)) error {
	for _, f := range b.Files {
		name := f.Path
		if !flat {
			name = b.Name + "/" + name
		}
		mode := fs.FileMode(0o644)
		if f.Executable {
			mode = 0o755
		}
		data, err := b.ReadFile(f.Path)
		if err != nil {
			return err
		}
		member, err := create(name, mode, len(data))
		if err != nil {
			return err
		}
		if _, err := member.Write(data); err != nil {
			return err
		}
	}
	return nil
}

type capped struct {
	io.Writer
	left int64
}

func (c *capped) Write(p []byte) (int, error) {
	c.left -= int64(len(p))
	if c.left < 0 {
		return 0, errors.New("the archive is over the target's limit")
	}
	return c.Writer.Write(p)
}
