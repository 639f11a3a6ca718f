package store

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"github.com/skills/skills/internal/atomicfile"
	"github.com/skills/skills/internal/jsonfile"
)

const lockName = "skills-lock.json"

// A lockFile is skills-lock.json, as the skills CLI writes it. Entries stay raw,
// so that keys which this release does not know survive.
type lockFile struct {
	top, skills map[string]json.RawMessage
}

// An entry is what is known here of a skill in the lock file. The last two keys are this module's own.
type entry struct {
	Source          string `json:"source"`
	SourceURL       string `json:"sourceUrl,omitempty"`
	Ref             string `json:"ref,omitempty"`
	SourceType      string `json:"sourceType"`
	SkillPath       string `json:"skillPath,omitempty"`
	ComputedHash    string `json:"computedHash"`
	WellKnownDigest string `json:"wellKnownDigest,omitempty"`
	Commit          string `json:"commit,omitempty"`
	// ContentDigest covers what ComputedHash does not: node_modules, linked files, and where each file ends.
	ContentDigest string `json:"contentDigest,omitempty"`
}

var entryKeys = []string{"source", "sourceUrl", "ref", "sourceType", "skillPath", "computedHash", "wellKnownDigest", "commit", "contentDigest"}

func entryOf(raw json.RawMessage) (e entry) {
	_ = json.Unmarshal(raw, &e) // readLock has checked it, and none is the zero entry
	return e
}

// matches reports whether files are what e has locked.
func (e entry) matches(files content) bool {
	if e.ContentDigest != "" {
		return e.ContentDigest == files.digest(false)
	}
	return e.ComputedHash == computedHash(files)
}

// over returns e with the unknown keys of old.
func (e entry) over(old json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(old, &fields) // as in entryOf
	return withUnknown(e, fields, entryKeys)
}

// withUnknown returns the struct v as JSON, in its own order, followed by those of fields that are not known.
func withUnknown(v any, fields map[string]json.RawMessage, known []string) json.RawMessage {
	fields = maps.Clone(fields)
	maps.DeleteFunc(fields, func(key string, _ json.RawMessage) bool { return slices.Contains(known, key) })
	data, _ := jsonfile.Encode(v) // strings, and JSON that has been read
	if unknown, _ := jsonfile.Encode(fields); len(fields) > 0 {
		data = slices.Concat(bytes.TrimSuffix(data, []byte("}\n")), []byte(","), unknown[1:])
	}
	return data
}

// computedHash is the skills CLI's: paths and contents, in the order of JavaScript's localeCompare.
func computedHash(files content) string {
	paths := files.paths()
	collate.New(language.English).SortStrings(paths)
	sum := sha256.New()
	for _, p := range paths {
		if f := files[p]; !f.isLink() && !f.followed && !strings.Contains("/"+p, "/node_modules/") && !strings.Contains("/"+p, "/.git/") {
			sum.Write([]byte(p))
			sum.Write(f.data)
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func (s *Store) readLock() (*lockFile, error) {
	lock := &lockFile{skills: map[string]json.RawMessage{}}
	data, err := os.ReadFile(s.opts.LockFile)
	if errors.Is(err, fs.ErrNotExist) {
		return lock, nil
	}
	var typed struct {
		Version int
		Skills  map[string]entry
	}
	if err = cmp.Or(err, jsonfile.Decode(data, &typed), jsonfile.Decode(data, &lock.top)); err == nil && typed.Version != 1 {
		err = fmt.Errorf("it has version %d, and this release reads 1", typed.Version)
	}
	if err == nil && len(typed.Skills) > 0 {
		err = json.Unmarshal(lock.top["skills"], &lock.skills)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.opts.LockFile, err)
	}
	return lock, nil
}

// writeLock sets the entry of name, or for nil removes it. It leaves a file alone that would say the same.
func (s *Store) writeLock(lock *lockFile, name string, raw json.RawMessage) error {
	var was, is bytes.Buffer
	_, _ = json.Compact(&was, lock.skills[name]), json.Compact(&is, raw) // nil stays empty
	if bytes.Equal(was.Bytes(), is.Bytes()) {
		return nil
	}
	if lock.skills[name] = raw; raw == nil {
		delete(lock.skills, name)
	}
	known := struct {
		Version int                        `json:"version"`
		Skills  map[string]json.RawMessage `json:"skills"`
	}{1, lock.skills}
	return atomicfile.WriteJSON(s.opts.LockFile, withUnknown(known, lock.top, []string{"version", "skills"}))
}
