package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/download"
)

var errNoSkill = errors.New("it is neither a zip, a tar.gz, nor a SKILL.md with a header")

// openLocal takes a folder where it is, and unpacks an archive to dir.
func openLocal(address, dir string) (Checkout, error) {
	info, err := os.Stat(address)
	switch {
	case err != nil:
		return Checkout{}, err
	case info.IsDir():
		return Checkout{Dir: address}, nil
	case walk.IsSkillFile(info.Name()):
		return Checkout{Dir: filepath.Dir(address)}, nil
	}
	data, err := volume.Disk.ReadFile(filepath.ToSlash(address), download.Limit)
	if err != nil {
		return Checkout{}, err
	}
	return unpack(data, dir)
}

func (f *Fetcher) downloadFile(ctx context.Context, src Source, dir string) (Checkout, error) {
	progress := func(n int64) { f.opts.Progress(src.Shown(), n) }
	data, _, err := download.Get(ctx, f.opts.Client, src.Address, progress)
	if err != nil {
		return Checkout{}, err
	}
	return unpack(data, dir)
}

// unpack writes an archive, or a SKILL.md by itself, to dir.
func unpack(data []byte, dir string) (Checkout, error) {
	isZip := bytes.HasPrefix(data, []byte("PK"))
	isGzip := bytes.HasPrefix(data, []byte("\x1f\x8b"))
	if isZip || isGzip {
		files, err := bundle.Read(data)
		skipped, err := leftOut(files, err)
		if err != nil {
			return Checkout{}, err
		}
		return Checkout{Dir: dir, Skipped: skipped}, os.CopyFS(dir, files)
	}
	// A login page, or an error, would otherwise load as a skill without a header.
	h := header.Parse(text.Borrow(data))
	isPage := bytes.HasPrefix(bytes.TrimSpace(data), []byte("<!D"))
	if isPage || !h.Closed || h.Name == "" {
		return Checkout{}, errNoSkill
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return Checkout{}, err
	}
	return Checkout{Dir: dir}, os.WriteFile(filepath.Join(dir, walk.FileName), data, 0o644)
}

// leftOut takes the result of reading an archive. If only some of its files were
// lost and a skill remains, it returns a note for each, and no error.
func leftOut(files fs.FS, err error) ([]string, error) {
	var bad *bundle.NameError
	if !errors.As(err, &bad) || files == nil || !hasSkill(files) {
		return nil, err
	}
	var notes []string
	for _, name := range bad.Names {
		notes = append(notes, fmt.Sprintf("%q: its name in the archive is not UTF-8; rename it, or pack it with UTF-8 names", name))
	}
	return notes, nil
}

func hasSkill(files fs.FS) (found bool) {
	_ = fs.WalkDir(files, ".", func(_ string, d fs.DirEntry, err error) error { // it is in memory
		if err == nil && walk.IsSkillFile(d.Name()) {
			found = true
			return fs.SkipAll
		}
		return nil
	})
	return found
}
