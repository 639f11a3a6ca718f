package store

import (
	"cmp"
	"context"
	"crypto/sha1"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/skills/skills/internal/core/jsonfile"
	"github.com/skills/skills/internal/support/fetch"
)

// An Adoption is one skill that the skills CLI installed for the user.
type Adoption struct {
	Name string `json:"name"` // of its folder
	// Problem says why it was not taken over, or is "".
	Problem string `json:"problem,omitempty"`
}

// A globalEntry is a skill in the skills CLI's .skill-lock.json.
type globalEntry struct {
	entry
	SourceBaseURL   string `json:"sourceBaseUrl"`
	SkillFolderHash string `json:"skillFolderHash"`
	UpdatedAt       string `json:"updatedAt"`
	PinnedRef       string `json:"pinnedRef"` // written by gh skill, which shares the file
}

// Adopt takes over the named skills, or all, that the skills CLI installed globally,
// so that [Store.Update] covers them. It copies their entries from the CLI's
// .skill-lock.json to the store's lock file, and changes nothing else. One that was
// edited still counts as edited. It does nothing unless the store is at [UserDir].
func (s *Store) Adopt(ctx context.Context, names []string) ([]Adoption, error) {
	if !s.isUsers() {
		return nil, nil
	}
	theirs, err := s.readGlobalLock()
	if err != nil || len(theirs) == 0 {
		return nil, err
	}
	var adoptions []Adoption
	err = s.writing(ctx, func() error {
		lock, err := s.readLock()
		if err != nil {
			return err
		}
		entries := map[string]json.RawMessage{}
		for _, key := range slices.Sorted(maps.Keys(theirs)) {
			name := sanitized(key)
			wanted := len(names) == 0 || slices.Contains(names, name) || slices.Contains(names, key)
			if !wanted || lock.skills[name] != nil || s.wasRemoved(name) {
				continue
			}
			adoption := Adoption{Name: name}
			if e, err := s.adopted(name, theirs[key]); err != nil {
				adoption.Problem = err.Error()
			} else {
				entries[name] = e.over(nil)
			}
			adoptions = append(adoptions, adoption)
		}
		return s.writeLock(entries)
	})
	if err != nil {
		return nil, err
	}
	return adoptions, nil
}

// readGlobalLock returns the entries of the CLI's file, raw, so that a bad one costs no other.
func (s *Store) readGlobalLock() (map[string]json.RawMessage, error) {
	const name = ".skill-lock.json"
	path := filepath.Join(s.top(), ".agents", name)
	if state := os.Getenv("XDG_STATE_HOME"); state != "" {
		path = filepath.Join(state, "skills", name)
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var file struct {
		Version int
		Skills  map[string]json.RawMessage
	}
	if err := jsonfile.Decode(data, &file); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if file.Version != 3 {
		return nil, fmt.Errorf("%s has version %d, and this release reads 3", path, file.Version)
	}
	return file.Skills, nil
}

// wasRemoved reports whether the store removed the skill, which the CLI's file does not know.
func (s *Store) wasRemoved(name string) bool {
	return s.hasVersions(name) && !exists(filepath.Join(s.dir, name))
}

// adopted returns the lock file's entry for one of the CLI's.
func (s *Store) adopted(name string, raw json.RawMessage) (entry, error) {
	var theirs globalEntry
	if err := json.Unmarshal(raw, &theirs); err != nil {
		return entry{}, fmt.Errorf("its entry is malformed: %w", err)
	}
	e := theirs.entry
	e.Ref = cmp.Or(theirs.PinnedRef, e.Ref)
	e.Source = fetch.WithoutSecrets(e.Source)
	if e.SourceType == fetch.WellKnown { // their sourceUrl is that of one file
		site, _, _ := strings.Cut(e.SourceURL, "/.well-known/")
		e.SourceURL = cmp.Or(theirs.SourceBaseURL, site)
	}
	e.SourceURL = fetch.WithoutSecrets(e.SourceURL)
	if e.Source == "" {
		return entry{}, errors.New("its entry has no source")
	}
	if _, err := s.source(name, e); err != nil {
		return entry{}, err
	}
	dir := filepath.Join(s.dir, name)
	now, err := readIfThere(dir)
	if err != nil {
		return entry{}, err
	}
	if now.files == nil {
		return entry{}, fmt.Errorf("it is not in %s: it was deleted, or copied to one agent's folder. Install it again", s.dir)
	}
	// Their hash is of the source's folder, from which their copy may differ, and a site's
	// skill has none. Files that are all older than the entry are as they were installed too.
	e.ComputedHash = theirs.SkillFolderHash
	if theirs.SkillFolderHash == fmt.Sprintf("%x", gitTree(now.files)) || isOlder(dir, theirs.UpdatedAt) {
		e.ComputedHash = computedHash(now.files)
	}
	return e, nil
}

// isOlder reports whether nothing in dir has changed since a time in RFC 3339.
func isOlder(dir, stamp string) bool {
	limit, err := time.Parse(time.RFC3339, stamp)
	if err != nil {
		return false
	}
	older := true
	err = filepath.WalkDir(dir, func(_ string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		if info.ModTime().Truncate(time.Millisecond).After(limit) {
			older = false
		}
		return nil
	})
	return older && err == nil
}

// gitTree returns the ID that git gives to a folder of these files.
func gitTree(files content) []byte {
	// Git sorts a folder as if its name ended in a slash.
	children := map[string]content{}
	for path, f := range files {
		name, below, isFolder := strings.Cut(path, "/")
		if isFolder {
			name += "/"
		}
		if children[name] == nil {
			children[name] = content{}
		}
		children[name][below] = f
	}
	var tree []byte
	for _, key := range slices.Sorted(maps.Keys(children)) {
		name, isFolder := strings.CutSuffix(key, "/")
		f := children[key][""]
		switch {
		case isFolder:
			tree = fmt.Appendf(tree, "40000 %s\x00%s", name, gitTree(children[key]))
		case f.isExecutable():
			tree = fmt.Appendf(tree, "100755 %s\x00%s", name, gitObject("blob", f.data))
		case f.mode.IsRegular():
			tree = fmt.Appendf(tree, "100644 %s\x00%s", name, gitObject("blob", f.data))
		}
	}
	return gitObject("tree", tree)
}

func gitObject(kind string, data []byte) []byte {
	sum := sha1.New()
	fmt.Fprintf(sum, "%s %d\x00", kind, len(data))
	sum.Write(data)
	return sum.Sum(nil)
}
