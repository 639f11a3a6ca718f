package bundle

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/scan"
)

// ErrSecret refuses a skill that would publish a private key or a token of a known
// service. The error names the skill, the file and the line, and never quotes the secret.
// Archives among the files are looked into.
var ErrSecret = errors.New("it has a secret")

// ErrNotScanned refuses a skill with an archive that could hide a secret: one that is
// damaged, encrypted, past the limits of unpacking, or in a format such as xz or 7z.
// The error names the skill, the file and the cause.
var ErrNotScanned = errors.New("it has a file that cannot be scanned for secrets")

// CheckSecrets fails with [ErrSecret] if s has a secret in its text or in any file
// of [skills.Skill.FS]. That takes in the dependency folders, which a bundle leaves
// out but a read serves. Any other error, such as [ErrNotScanned], means that a file
// could not be checked, so s must not be published either. Each call reads every file.
func CheckSecrets(s *skills.Skill) error {
	if err := checkServed(s); err != nil {
		return fmt.Errorf("check %s: %w", printable(s.Name), err)
	}
	return nil
}

// maxChecked is the most files and folders that CheckSecrets reads. Dependencies come in numbers.
const maxChecked = 10 * MaxFiles

func checkServed(s *skills.Skill) error {
	files := s.FS()
	count := 0
	err := fs.WalkDir(files, ".", func(name string, e fs.DirEntry, err error) error {
		count++
		switch {
		case err != nil:
			return err
		case count > maxChecked:
			return fmt.Errorf("%w: it has over %d files", skills.ErrTooLarge, maxChecked)
		case e.IsDir():
			return nil
		}
		data, err := readFile(files, name)
		if err != nil {
			return err
		}
		return refuseSecret(name, data)
	})
	if err != nil {
		return err
	}
	// The file may have changed since s was read from it.
	return refuseSecret(walk.FileName, []byte(s.Description+"\n"+s.Body))
}

// checkSecrets scans every file of b, and notes the digest of each that it did
// not make, so that ReadFile gives out those bytes or none. entry is the skill's
// own SKILL.md, which comes first since its lines are the ones that the author sees.
func (b *Bundle) checkSecrets(entry string, source []byte) error {
	if err := refuseSecret(entry, source); err != nil {
		return err
	}
	if err := refuseSecret(entry, []byte(b.Description)); err != nil {
		return err
	}
	b.scanned = make(map[string]*scannedFile, len(b.Files))
	var total int64
	for i, f := range b.Files {
		data, isMade := b.made[f.Path]
		if !isMade {
			var err error
			if data, err = readFile(b.source, f.Path); err != nil {
				return err
			}
			b.scanned[f.Path] = &scannedFile{digest: sha256.Sum256(data)}
			b.Files[i].Size = int64(len(data))
			total += int64(len(data))
			if total <= maxHeld {
				b.scanned[f.Path].held.Store(&data)
			}
		}
		if total > MaxBytes { // files have grown since they were listed
			return errTooLarge
		}
		if isMade && bytes.Equal(data, source) {
			continue
		}
		if err := refuseSecret(f.Path, data); err != nil {
			return err
		}
	}
	return nil
}

func refuseSecret(name string, data []byte) error {
	found := scan.Bar(data)
	if found == nil {
		return nil
	}
	if found.Code == scan.NotScanned {
		return fmt.Errorf("%w: %s: %s. Unpack it, or make it a plain zip or tar.gz", ErrNotScanned, printable(name), found.Message)
	}
	return fmt.Errorf("%w: %s:%d: %s", ErrSecret, printable(name), found.Line, found.Message)
}

// printable returns a name as a message may show it.
func printable(name string) string { return scan.Redact(text.Line(name)) }

func readFile(files fs.FS, name string) ([]byte, error) {
	f, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	data, err := volume.ReadAll(f, info.Size(), MaxBytes)
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	return data, nil
}
