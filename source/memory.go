package source

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"strconv"
	"strings"
	"sync"
)

// Memory is a [Source] and a [Waiter] for skills that a program makes or fetches
// itself. Skills may be put and deleted while it is in use: a registry sees that
// at its next reload, or at once under Watch. It keeps only the latest revision.
//
// The zero value is empty and ready to use. It must not be copied after that.
type Memory struct {
	mu      sync.Mutex
	skills  map[string]stored // by key
	changes uint64
	changed chan struct{} // closed at the next change; nil until someone waits
}

// stored is a skill as it was put. Nothing changes it afterwards, so readers need no lock.
type stored struct {
	item  Item
	files fs.FS
}

// Put adds a copy of skill, in place of any with the same name. Its key is its name, with
// percent escapes for what cannot be in the name of a folder. It fails as [Skill.Markdown] and [FS] do.
func (m *Memory) Put(skill Skill) error {
	markdown, err := skill.Markdown()
	if err != nil {
		return fmt.Errorf("put skill %q: %w", skill.Name, err)
	}
	for name := range skill.Files {
		if strings.EqualFold(name, SkillFile) {
			return fmt.Errorf("put skill %q: %s is made from its fields; use PutFiles for one of your own", skill.Name, name)
		}
	}
	files := map[string]File{SkillFile: {Data: markdown}}
	maps.Copy(files, skill.Files)
	return m.PutFiles(keyOf(skill.Name), files)
}

// PutFiles adds a copy of a skill that has its SKILL.md already, in place of any with the same key.
func (m *Memory) PutFiles(key string, files map[string]File) error {
	skill, err := newStored(key, files)
	if err != nil {
		return fmt.Errorf("put skill %q: %w", key, err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.skills == nil {
		m.skills = map[string]stored{}
	}
	m.skills[key] = skill
	m.announce()
	return nil
}

func newStored(key string, files map[string]File) (stored, error) {
	if !ValidPath(key) {
		return stored{}, fmt.Errorf("the key is not a relative path with slashes: %w", fs.ErrInvalid)
	}
	own := make(map[string]File, len(files))
	for name, file := range files {
		file.Data = bytes.Clone(file.Data)
		own[name] = file
	}
	markdown, found := skillFileOf(own)
	if !found {
		return stored{}, fmt.Errorf("it has no %s", SkillFile)
	}
	folder, err := FS(own)
	if err != nil {
		return stored{}, err
	}
	sidecar := own[SidecarFile].Data
	item := Item{
		Key:      key,
		Revision: fmt.Sprintf("%.12x%.12x", sha256.Sum256(markdown), sha256.Sum256(sidecar)),
		// A skill.md has no head, so that the registry finds it by its real name.
		Head:         own[SkillFile].Data,
		HeadComplete: true,
		Sidecar:      sidecar,
	}
	return stored{item: item, files: folder}, nil
}

// skillFileOf returns the content of SKILL.md, or else of a file with that name in another letter case.
func skillFileOf(files map[string]File) (markdown []byte, found bool) {
	if file, ok := files[SkillFile]; ok {
		return file.Data, true
	}
	for name, file := range files {
		if strings.EqualFold(name, SkillFile) {
			return file.Data, true
		}
	}
	return nil, false
}

// Delete removes the skill that was put with this name or key, and reports whether there was one.
func (m *Memory) Delete(name string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, key := range []string{name, keyOf(name)} {
		if _, ok := m.skills[key]; ok {
			delete(m.skills, key)
			m.announce()
			return true
		}
	}
	return false
}

var keyEscapes = strings.NewReplacer("%", "%25", "/", "%2F", `\`, "%5C")

// keyOf returns the name of one folder, not a hidden one, that no other skill's name gives.
func keyOf(name string) string {
	key := keyEscapes.Replace(name)
	if rest, hidden := strings.CutPrefix(key, "."); hidden {
		return "%2E" + rest
	}
	return key
}

// announce starts a new version and wakes those who wait. The caller holds the lock.
func (m *Memory) announce() {
	m.changes++
	if m.changed != nil {
		close(m.changed)
		m.changed = nil
	}
}

func (m *Memory) version() string { return strconv.FormatUint(m.changes, 10) }

// List implements [Source]. Its items have heads and sidecars, which the caller must not change.
func (m *Memory) List(ctx context.Context, since string) (Listing, error) {
	if err := ctx.Err(); err != nil {
		return Listing{}, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if since == m.version() {
		return Listing{}, ErrUnchanged
	}
	items := make([]Item, 0, len(m.skills))
	for _, skill := range m.skills {
		items = append(items, skill.item)
	}
	return Listing{Version: m.version(), Items: items}, nil
}

// Files implements [Source]. It returns the skill as it is now, whatever the revision.
func (m *Memory) Files(ctx context.Context, key, _ string) (fs.FS, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	skill, ok := m.skills[key]
	if !ok {
		return nil, &fs.PathError{Op: "open", Path: key, Err: fs.ErrNotExist}
	}
	return skill.files, nil
}

// Wait implements [Waiter].
func (m *Memory) Wait(ctx context.Context, since string) error {
	m.mu.Lock()
	if since != m.version() {
		m.mu.Unlock()
		return nil
	}
	if m.changed == nil {
		m.changed = make(chan struct{})
	}
	changed := m.changed
	m.mu.Unlock()

	select {
	case <-changed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
