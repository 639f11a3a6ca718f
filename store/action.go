package store

import (
	"bytes"
	"cmp"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/confine"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/core/withhold"
	"github.com/skills/skills/internal/support/spec"
)

const (
	maxEdit     = 1 << 20
	maxPath     = 512 // bytes, which leaves room for the folders above on every system
	maxFileName = 255
)

// An Action is a kind of edit.
type Action string

// The actions.
const (
	Create    Action = "create"     // a skill, from Description and Content
	Patch     Action = "patch"      // Old, which must occur once in Path, becomes New
	WriteFile Action = "write_file" // Path, which is not SKILL.md, becomes Content
	Archive   Action = "archive"    // the skill leaves the folder, and stays in its history
)

// An Edit is a change that an agent wants.
type Edit struct {
	Action Action
	Name   string // the skill's folder within the store's, such as "tea" or "garden/water"
	Reason string
	Author string // the agent's name
	// Amends is a pending proposal for the skill. The edit is added to it, under a new ID.
	Amends string
	// Evidence is what led to the edit: up to 1,000 records, with 1 MiB of text.
	// Nobody has reviewed that text, so an edit with evidence always waits for a person.
	Evidence []Evidence

	Description string
	Content     string // for Create, the body
	Path        string // "" is SKILL.md
	Old, New    string
}

// check refuses an edit that would be wrong for any skill.
func (e Edit) check() error {
	if strings.TrimSpace(e.Reason) == "" {
		return refuse("give a reason, for the person who reviews it")
	}
	size := len(e.Content) + len(e.Old) + len(e.New) + len(e.Reason) + len(e.Description)
	if size > maxEdit {
		return refuse("an edit may have up to 1 MiB")
	}
	return nil
}

// applyTo returns files as the edit leaves them.
func (e Edit) applyTo(files content) (content, error) {
	if e.Action == Create {
		return e.create(files)
	}
	if skillFile(files) == "" {
		return nil, refuse("there is no such skill to edit. To add to one that is still a proposal, name that proposal")
	}
	switch e.Action {
	case Archive:
		return nil, nil
	case Patch:
		return e.patch(files)
	case WriteFile:
		return e.write(files)
	}
	return nil, refuse("the action must be create, patch, write_file or archive")
}

func (e Edit) create(files content) (content, error) {
	if files != nil {
		return nil, refuse("the skill exists. Patch it, or choose another name")
	}
	name := path.Base(e.Name)
	if problem := spec.NameProblem(name); problem != "" {
		return nil, refuse("%s", problem)
	}
	source := strings.TrimPrefix(e.Content, "\uFEFF")
	if hasOwnHeader := strings.HasPrefix(source, "---"); !hasOwnHeader {
		if strings.TrimSpace(e.Description) == "" || strings.TrimSpace(source) == "" {
			return nil, refuse("a new skill needs a description and content")
		}
		source = "---\n" + header.Set("name", name).Source + header.Set("description", e.Description).Source + "---\n" + source
	}
	return content{walk.FileName: plainFile([]byte(source))}, nil
}

var toCRLF = strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")

func (e Edit) patch(files content) (content, error) {
	name, err := e.fileIn(files)
	if err != nil {
		return nil, err
	}
	f := files[name]
	if bytes.Contains(f.data, []byte("\r\n")) { // a model writes \n whatever it was shown
		e.Old = toCRLF.Replace(e.Old)
		e.New = toCRLF.Replace(e.New)
	}
	old := []byte(e.Old)
	at := bytes.Index(f.data, old)
	occursOnce := at >= 0 && at == bytes.LastIndex(f.data, old)
	if e.Old == "" || !occursOnce {
		return nil, refuse("the old text must occur exactly once in %s. Read the file, and quote more of it", name)
	}
	files = maps.Clone(files)
	files[name] = file{data: bytes.Replace(f.data, old, []byte(e.New), 1), mode: f.mode}
	return files, nil
}

func (e Edit) write(files content) (content, error) {
	name, err := e.fileIn(files)
	if err != nil {
		return nil, err
	}
	if walk.IsSkillFile(path.Base(name)) {
		return nil, refuse("a SKILL.md is changed by patch, which keeps the rest of it")
	}
	files = maps.Clone(files)
	files[name] = file{data: []byte(e.Content), mode: cmp.Or(files[name].mode, 0o644)}
	return files, files.makeRoom([]string{name})
}

// fileIn returns the name of the file that the edit is to, which need not exist yet.
func (e Edit) fileIn(files content) (string, error) {
	name := confine.Clean(cmp.Or(e.Path, walk.FileName))
	if walk.IsSkillFile(name) {
		name = skillFile(files)
	}
	if err := checkPath(name); err != nil {
		return "", err
	}
	if !files[name].mode.IsRegular() {
		return "", refuse("%q is not a visible file within the skill", name)
	}
	return name, nil
}

// checkPath refuses a file that an agent may not write. It goes by the name
// alone, since a patch that fails or succeeds would tell what a withheld file says.
func checkPath(name string) error {
	parts := strings.Split(name, "/")
	hasLongPart := slices.ContainsFunc(parts, func(part string) bool { return len(part) > maxFileName })
	if hasLongPart || len(name) > maxPath || len(parts) > maxDepth {
		return refuse("a path may have %d bytes and %d parts, and each part %d bytes", maxPath, maxDepth, maxFileName)
	}
	within := fs.ValidPath(name) && filepath.IsLocal(name) && !strings.ContainsAny(name, ":\\\x00")
	switch {
	case !within || walk.InHidden(name):
		return refuse("%q is not a visible file within the skill", name)
	case slices.ContainsFunc(parts, isMisread):
		return refuse("Windows refuses the name %q, or takes it for another", name)
	case withhold.InSkill(name):
		return refuse("%q is withheld, as a file that usually holds credentials", name)
	case slices.ContainsFunc(parts, isCacheName):
		return refuse("%q is in a cache, which is not kept", name)
	}
	return nil
}

// makeRoom drops the entries of folders that are no longer empty. It refuses a written
// file that some system would take for another file, or for a folder with files in it.
func (c content) makeRoom(written []string) error {
	for _, name := range c.paths() {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if c[dir].mode.IsDir() {
				delete(c, dir)
			}
		}
	}
	at := map[string][]string{} // the entries at a path, however it is spelt
	isFolder := map[string]bool{}
	for _, name := range c.paths() {
		key := volume.Key(name)
		at[key] = append(at[key], name)
		for dir := path.Dir(key); dir != "."; dir = path.Dir(dir) {
			isFolder[dir] = true
		}
	}
	for _, name := range written {
		if _, kept := c[name]; !kept {
			continue
		}
		key := volume.Key(name)
		// The other file is not named, since it may be hidden or withheld.
		if isFolder[key] {
			return refuse("%s clashes with a folder of that name", name)
		}
		for ; key != "."; key = path.Dir(key) {
			for _, other := range at[key] {
				if other != name {
					return refuse("%s clashes with %s", name, other)
				}
			}
		}
	}
	return nil
}
