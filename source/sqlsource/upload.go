package sqlsource

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/source"
)

// Limits of one skill. Past them [Scope.Put] fails with [skills.ErrTooLarge].
const (
	MaxFiles = 20_000 // and as many folders
	MaxBytes = 256 << 20
)

const (
	maxPath    = 1024    // well within what PostgreSQL can index
	maxSidecar = 1 << 20 // a registry reads no more, and it goes with every listing
)

type file struct {
	path string
	source.File
}

// An upload is a skill that has been read whole, so that no transaction waits for its files.
type upload struct {
	name        string // "" if it has none
	files       []file // SKILL.md comes first
	bytes       int64
	folders     int
	omitted     []skills.Omission
	diagnostics []skills.Diagnostic
}

func readUpload(ctx context.Context, folder fs.FS) (*upload, error) {
	if folder == nil {
		return nil, fs.ErrInvalid
	}
	dir := skillDir(folder)
	skill, diagnostics, err := skills.Parse(folder, dir)
	if err != nil {
		return nil, err
	}
	// SKILL.md is stored as it was checked, and under that name whatever its letter case was.
	markdown := file{source.SkillFile, source.File{Data: skill.Document().Bytes()}}
	u := &upload{name: skill.Name, files: []file{markdown}, bytes: int64(len(markdown.Data)), diagnostics: diagnostics}
	if dir == "." {
		u.name = skill.Document().Name() // no folder has a name to lend it
	}
	spelt := path.Base(skill.Location)

	files := skill.FS()
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		isMarkdown := name == source.SkillFile || name == spelt && strings.EqualFold(name, source.SkillFile)
		switch {
		case err != nil:
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case entry.IsDir():
			return u.addFolder(skill, name)
		case isMarkdown:
			return nil
		}
		return u.addFile(files, name)
	})
	if err != nil {
		return nil, err
	}

	// A sidecar that cannot be read keeps its skill from the model. A copy without it would not.
	_, manualBySidecar := skill.Document().ManualOnly()
	if manualBySidecar && u.sidecar() == nil {
		return nil, fmt.Errorf("%s cannot be read: %w", source.SidecarFile, fs.ErrInvalid)
	}
	if len(u.sidecar()) > maxSidecar {
		return nil, fmt.Errorf("%s is over 1 MiB: %w", source.SidecarFile, skills.ErrTooLarge)
	}
	return u, nil
}

// skillDir returns the top of folder if a SKILL.md is there, and otherwise its only folder, if it has just one.
func skillDir(folder fs.FS) string {
	entries, _ := fs.ReadDir(folder, ".") // Parse reports a failure
	var dirs []string
	for _, entry := range entries {
		name := entry.Name()
		if strings.EqualFold(name, source.SkillFile) {
			return "."
		}
		isClutter := name == "__MACOSX" || strings.HasPrefix(name, ".")
		if entry.IsDir() && !isClutter {
			dirs = append(dirs, name)
		}
	}
	if len(dirs) != 1 {
		return "."
	}
	return dirs[0]
}

// addFolder notes what is left out of a folder.
func (u *upload) addFolder(skill *skills.Skill, dir string) error {
	u.folders++
	if u.folders > MaxFiles {
		return fmt.Errorf("it has over %d folders: %w", MaxFiles, skills.ErrTooLarge)
	}
	_, omissions, err := skill.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, omission := range omissions {
		if omission.Broken {
			return fmt.Errorf("%q: %s: %w", omission.Path, omission.Reason, fs.ErrInvalid)
		}
	}
	u.omitted = append(u.omitted, omissions...)
	return nil
}

func (u *upload) addFile(files fs.FS, name string) error {
	if len(u.files) == MaxFiles {
		return fmt.Errorf("it has over %d files: %w", MaxFiles, skills.ErrTooLarge)
	}
	if err := checkText("a file's path", name, maxPath); err != nil {
		return err
	}
	if !source.ValidPath(name) {
		return fmt.Errorf("%q is not a relative path with slashes: %w", name, fs.ErrInvalid)
	}
	f, err := files.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}

	room := MaxBytes - u.bytes
	if info.Size() > room {
		return errTooManyBytes
	}
	data, err := io.ReadAll(io.LimitReader(f, room+1))
	if err != nil {
		return fmt.Errorf("read %q: %w", name, err)
	}
	if int64(len(data)) > room {
		return errTooManyBytes
	}
	u.bytes += int64(len(data))
	u.files = append(u.files, file{name, source.File{Data: data, Executable: info.Mode()&0o111 != 0}})
	return nil
}

var errTooManyBytes = fmt.Errorf("its files are over %d MiB: %w", MaxBytes>>20, skills.ErrTooLarge)

func (u *upload) sidecar() []byte {
	for _, f := range u.files {
		if f.path == source.SidecarFile {
			return f.Data
		}
	}
	return nil
}

func (u *upload) revision() revision {
	hash := sha256.New()
	for _, f := range u.files {
		fmt.Fprintf(hash, "%s\x00%t %d\n", f.path, f.Executable, len(f.Data))
		hash.Write(f.Data)
	}
	return revision{digest: hex.EncodeToString(hash.Sum(nil)), head: header.Head(u.files[0].Data), sidecar: u.sidecar()}
}
