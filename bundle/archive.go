package bundle

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/treefs"
	"github.com/skills/skills/internal/core/volume"
)

// Read returns the files of a zip, .skill or tar.gz archive, with their execute
// bits. It refuses the whole archive for a path that escapes or is there twice,
// for a link or device, and with [skills.ErrTooLarge] past [MaxFiles] or
// [MaxBytes] or where over 16 MiB have been packed a hundred to one.
//
// Files whose names are not UTF-8 are left out. Read then returns the others, and a [*NameError].
func Read(archive []byte) (fs.FS, error) {
	room := min(max(100*int64(len(archive)), anyRatio), MaxBytes)
	u := unpacker{tree: treefs.New(), left: room, folded: map[string]bool{}}
	var err error
	switch {
	case bytes.HasPrefix(archive, []byte("\x1f\x8b")):
		err = u.tar(archive)
	case bytes.HasPrefix(archive, []byte("PK")):
		err = u.zip(archive)
	default:
		err = errors.New("it is neither a zip nor a tar.gz")
	}
	if err != nil {
		return nil, fmt.Errorf("read archive: %w", err)
	}
	if u.badNames != nil {
		return u.tree, &NameError{Names: u.badNames}
	}
	return u.tree, nil
}

// A NameError lists the files of an archive whose names are not UTF-8. Windows
// writes names in its local encoding, such as GBK, and does not say which it is.
type NameError struct {
	Names []string // as the archive has them
}

func (e *NameError) Error() string {
	const most = 10
	shown := e.Names[:min(len(e.Names), most)]
	return fmt.Sprintf("read archive: %d of its file names are not UTF-8: %q", len(e.Names), shown)
}

type unpacker struct {
	tree     *treefs.FS
	left     int64
	entries  int
	folded   map[string]bool // the files so far, by their names without case
	badNames []string
}

func (u *unpacker) zip(archive []byte) error {
	r, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // add names the path
		return err
	}
	// A bomb is refused before any of it is unpacked.
	if len(r.File) > maxEntries {
		return errBomb
	}
	var total uint64
	for _, f := range r.File {
		total += min(f.UncompressedSize64, MaxBytes+1)
	}
	if total > uint64(u.left) {
		return errBomb
	}

	for _, f := range r.File {
		if err := u.addZipped(f); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) addZipped(f *zip.File) error {
	content, err := f.Open()
	if err != nil {
		return err
	}
	err = u.add(f.Name, f.Mode(), int64(f.UncompressedSize64), content)
	return cmp.Or(err, content.Close())
}

func (u *unpacker) tar(archive []byte) error {
	gz, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return err
	}
	stream := io.LimitReader(gz, u.left+4096*MaxFiles) // headers count too
	for r := tar.NewReader(stream); ; {
		h, err := r.Next()
		switch {
		case errors.Is(err, io.EOF):
			_, err = io.Copy(io.Discard, stream) // gzip checks its sum at the end
			return err
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return err
		case h.Typeflag == tar.TypeXGlobalHeader: // git archive's comment
			continue
		}
		mode := h.FileInfo().Mode()
		if h.Typeflag == tar.TypeLink {
			mode |= fs.ModeSymlink
		}
		if err := u.add(h.Name, mode, h.Size, r); err != nil {
			return err
		}
	}
}

const (
	maxPath    = 1024
	maxDepth   = 32
	maxEntries = 2 * MaxFiles // files and folders, listed or implied
	anyRatio   = 16 << 20     // the size up to which an archive may be packed however tightly
)

// hasDrive reports whether Windows would take name for a path on a drive.
func hasDrive(name string) bool { return len(name) > 1 && name[1] == ':' }

var errBomb = fmt.Errorf("%w, and it may unpack to no more than 16 MiB or a hundred times its size", errTooLarge)

func (u *unpacker) add(name string, mode fs.FileMode, size int64, content io.Reader) error {
	slashed := strings.ReplaceAll(name, `\`, "/") // as old Windows tools write it
	clean := path.Clean(slashed)
	first, _, _ := strings.Cut(clean, "/")
	escapes := path.IsAbs(clean) || hasDrive(clean) || strings.Contains("/"+slashed+"/", "/../")
	// In GBK and Shift JIS, the last byte of a character may be that of a backslash.
	isFolder := mode.IsDir() || strings.HasSuffix(name, "/") || utf8.ValidString(name) && strings.HasSuffix(name, `\`)
	u.entries++
	switch {
	case len(name) > maxPath || strings.Count(clean, "/") > maxDepth:
		return fmt.Errorf("%w: the path %.60q… is over 1,024 bytes or 32 levels", skills.ErrTooLarge, name)
	case max(u.entries, u.tree.Len()) > maxEntries || size > u.left:
		return errBomb
	case escapes || strings.Contains(name, "\x00"):
		return fmt.Errorf("the path %q leads outside it", name)
	case isFolder:
		return nil
	case !mode.IsRegular():
		return fmt.Errorf("%q is a link or a device", name)
	case first == "__MACOSX" || strings.HasPrefix(path.Base(clean), "._"): // what macOS adds
		u.left -= size
		return nil
	case !utf8.ValidString(name):
		u.badNames = append(u.badNames, name)
		u.left -= size
		return nil
	case len(u.folded) == MaxFiles:
		return errBomb
	}
	data, err := volume.ReadAll(content, size, u.left)
	if err != nil {
		return err
	}
	u.left -= int64(len(data))
	// Two names that differ only in case are one file on macOS and Windows.
	folded := volume.Key(clean)
	if u.folded[folded] || u.tree.AddData(clean, data, mode&0o100 != 0) != nil {
		return fmt.Errorf("the path %q is there twice", name)
	}
	u.folded[folded] = true
	return nil
}
