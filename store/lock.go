package store

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/jsonfile"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/support/atomicfile"
)

const lockName = "skills-lock.json"

// A lockFile is skills-lock.json, as the skills CLI writes it. Entries stay raw,
// so that keys which this release does not know survive. It never changes.
type lockFile struct {
	top     map[string]json.RawMessage // nil if there is no file
	byKey   map[string]json.RawMessage // the entries, as the file has them
	skills  map[string]json.RawMessage // the same, by folder
	keys    map[string]string          // by folder
	folders map[string]string          // by key
	data    []byte                     // what they were read from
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
	if len(fields) == 0 {
		return data
	}
	unknown, _ := jsonfile.Encode(fields)
	return slices.Concat(bytes.TrimSuffix(data, []byte("}\n")), []byte(","), unknown[1:])
}

func (s *Store) readLock() (*lockFile, error) {
	data, err := atomicfile.ReadFile(s.opts.LockFile)
	if errors.Is(err, fs.ErrNotExist) {
		return &lockFile{}, nil
	}
	if err != nil {
		return nil, err
	}
	// One change asks several times.
	if last := s.lastLock.Load(); last != nil && bytes.Equal(last.data, data) {
		return last, nil
	}
	lock, err := parseLock(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.opts.LockFile, err)
	}
	s.lastLock.Store(lock)
	return lock, nil
}

// readSourceLock reads the lock file that a source has of its own, which may be anything.
func readSourceLock(path string) (*lockFile, error) {
	f, st, err := volume.Disk.Open(filepath.ToSlash(path))
	if volume.Missing(err) {
		return &lockFile{}, nil
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	const maxBytes = 64 << 20
	data, err := volume.ReadAll(f, st.Size, maxBytes)
	if err != nil {
		return nil, err
	}
	return parseLock(data)
}

func parseLock(data []byte) (*lockFile, error) {
	lock := &lockFile{data: data}
	var typed struct {
		Version int
		Skills  map[string]entry
	}
	if err := cmp.Or(jsonfile.Decode(data, &typed), jsonfile.Decode(data, &lock.top)); err != nil {
		return nil, err
	}
	if typed.Version != 1 {
		return nil, fmt.Errorf("it has version %d, and this release reads 1", typed.Version)
	}
	if len(typed.Skills) > 0 {
		if err := json.Unmarshal(lock.top["skills"], &lock.byKey); err != nil {
			return nil, err
		}
	}
	for key, raw := range lock.byKey {
		lock.byKey[key] = indented(raw)
	}
	lock.index()
	return lock, nil
}

// indented returns an entry as it stands in the file, or nil for none.
func indented(raw json.RawMessage) json.RawMessage {
	var b bytes.Buffer
	_ = json.Indent(&b, bytes.TrimSpace(raw), "    ", "  ") // it has been read as JSON
	return b.Bytes()
}

// reserveLock holds room for a lock file that is growth bytes longer.
func (s *Store) reserveLock(growth int) (release func(), err error) {
	size := growth + 512 // the frame of a new file, and indentation
	if info, err := os.Stat(s.opts.LockFile); err == nil {
		size += int(info.Size())
	}
	return atomicfile.Reserve(s.opts.LockFile, size)
}

// differs reports whether changes, which are by folder, would change the file.
func (lock *lockFile) differs(changes map[string]json.RawMessage) bool {
	for folder, raw := range changes {
		if !bytes.Equal(lock.skills[folder], indented(raw)) {
			return true
		}
	}
	return false
}

// writeLock sets entries by folder, and removes those that are nil. It leaves a file alone that would say the same.
func (s *Store) writeLock(changes map[string]json.RawMessage) error {
	var empty lockFile
	if !exists(s.opts.LockFile) && !empty.differs(changes) {
		return nil // and no folder is made for it
	}
	dir := filepath.Dir(s.opts.LockFile)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	unlock := lockFolder(dir) // several stores may share the file
	defer unlock()
	old, err := s.readLock()
	if err != nil {
		return err
	}
	if !old.differs(changes) {
		return nil
	}
	lock := &lockFile{top: old.top, byKey: s.keyed(old, changes)}
	if lock.top == nil { // which would mean that there is no file
		lock.top = map[string]json.RawMessage{}
	}
	lock.index()
	if lock.data, err = lock.encode(); err != nil {
		return err
	}
	s.lastLock.Store(lock)
	return atomicfile.WriteBytes(s.opts.LockFile, lock.data)
}

// encode returns the text of the file. Entries are joined as they are, so that each keeps the order of its keys.
func (lock *lockFile) encode() ([]byte, error) {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(lock.byKey)) {
		key, _ := json.Marshal(name) // a string
		entries = append(entries, fmt.Sprintf("\n    %s: %s", key, []byte(lock.byKey[name])))
	}
	known := struct {
		Version int      `json:"version"`
		Skills  struct{} `json:"skills"`
	}{Version: 1}
	frame, err := jsonfile.Encode(withUnknown(known, lock.top, []string{"version", "skills"}))
	if err != nil || entries == nil {
		return frame, err
	}
	skills := "{" + strings.Join(entries, ",") + "\n  }"
	return bytes.Replace(frame, []byte("{}"), []byte(skills), 1), nil
}
