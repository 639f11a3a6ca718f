package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/core/withhold"
	"github.com/skills/skills/internal/support/local"
	"github.com/skills/skills/internal/support/spec"
)

// A Draft is a skill that an agent has written into a folder of its own.
type Draft struct {
	Dir    string // the folder, or its SKILL.md
	Reason string
	Author string // the agent's name
}

// ProposeDraft keeps a folder for review: as the next version of the store's skill
// that has the name in its header, or else as a new skill. It is held to all that
// [Store.Propose] holds an edit to, and the files that it adds or changes may have 1 MiB.
//
// Hidden and withheld files and caches are not taken, and their paths are returned as
// leftOut. The live skill keeps its own, and loses any other file that the draft lacks.
// A link is taken as what it leads to, which must be within the folder. A folder among
// the store's skills is refused, since agents see it already.
func (s *Store) ProposeDraft(ctx context.Context, d Draft) (p Proposal, leftOut []string, err error) {
	dir, err := s.draftFolder(d.Dir)
	if err != nil {
		return Proposal{}, nil, wrap("propose", d.Dir, err)
	}
	files, leftOut, err := readDraft(ctx, dir)
	if err != nil {
		return Proposal{}, nil, wrap("propose", d.Dir, err)
	}
	name, err := s.placeFor(ctx, dir, files)
	if err != nil {
		return Proposal{}, leftOut, wrap("propose", d.Dir, err)
	}
	p, _, err = s.propose(ctx, request{
		Edit:   Edit{Name: name, Reason: d.Reason, Author: d.Author},
		change: func(live content) (content, error) { return replace(live, files) },
	})
	return p, leftOut, err
}

// draftFolder returns the folder that a person or an agent means, absolute and without links.
func (s *Store) draftFolder(given string) (string, error) {
	info, err := os.Stat(given)
	if err != nil {
		return "", err
	}
	if !info.IsDir() && !walk.IsSkillFile(filepath.Base(given)) {
		return "", refuse("name a skill's folder, or its SKILL.md")
	}
	if !info.IsDir() {
		given = filepath.Dir(given)
	}
	abs, err := volume.Abs(given)
	if err != nil {
		return "", err
	}
	dir := resolve(abs)
	rel, inside := within(s.dir, dir)
	isVisible := rel == "." || !walk.InHidden(rel)
	if inside && isVisible {
		return "", refuse("it is inside %s, so agents see it already, without review. Write the skill in a folder elsewhere, and propose that", s.dir)
	}
	if !local.IsSkill(dir) {
		return "", fmt.Errorf("%w: there is no %s in it", skills.ErrNotFound, walk.FileName)
	}
	return dir, nil
}

// isOffLimits reports whether a path within a skill is one that an agent neither writes nor deletes.
func isOffLimits(name string) bool {
	return walk.InHidden(name) || withhold.InSkill(name) || slices.ContainsFunc(strings.Split(name, "/"), isCacheName)
}

// readDraft reads a folder without opening anything that is off limits, however large or secret.
func readDraft(ctx context.Context, dir string) (files content, leftOut []string, err error) {
	leftOut, err = offLimitsIn(ctx, dir)
	if err != nil {
		return nil, nil, err
	}
	var except []string
	for _, name := range leftOut {
		except = append(except, filepath.Join(dir, name))
	}
	read, err := readFolder(dir, dir, except...)
	if errors.Is(err, skills.ErrOutside) {
		return nil, nil, fmt.Errorf("%w: %w", ErrRefused, err)
	}
	if err != nil {
		return nil, nil, err
	}
	leftOut = slices.Concat(leftOut, read.withheld, read.dangling)
	slices.Sort(leftOut)

	files = content{}
	for name, f := range read.files {
		switch {
		case isOffLimits(name): // by the name that a link gave it
			leftOut = append(leftOut, name)
		case f.mode.IsDir():
			files[name] = f
		case f.isExecutable():
			files[name] = file{data: f.data, mode: 0o755}
		default:
			files[name] = plainFile(f.data)
		}
	}
	if skillFile(files) == "" {
		return nil, nil, refuse("its %s is a link to a hidden or withheld file", walk.FileName)
	}
	return files, leftOut, nil
}

// offLimitsIn returns the entries of dir that are off limits, or are links to such a one.
func offLimitsIn(ctx context.Context, dir string) ([]string, error) {
	var found []string
	entries := 0
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		entries++
		if entries > 2*bundle.MaxFiles {
			return fmt.Errorf("%w: a skill may have %d files", skills.ErrTooLarge, bundle.MaxFiles)
		}
		if isOffLimits(name) || volume.MayLink(e.Type()) && leadsOffLimits(dir, name) {
			found = append(found, name)
			if e.IsDir() {
				return fs.SkipDir
			}
		}
		return ctx.Err()
	})
	return found, err
}

func leadsOffLimits(dir, link string) bool {
	target := resolve(filepath.Join(dir, link))
	rel, inside := within(dir, target)
	return inside && rel != "." && isOffLimits(rel)
}

// placeFor returns the store's name for the skill that was drafted in dir. The header
// decides, since a draft's folder is often called whatever came to hand.
func (s *Store) placeFor(ctx context.Context, dir string, files content) (string, error) {
	drafted, err := files.parse(filepath.Base(dir))
	if err != nil {
		return "", refuseUnloadable(err)
	}
	places, err := s.placesOf(ctx, drafted.Name)
	if err != nil {
		return "", err
	}
	if len(places) == 0 {
		if problem := spec.NameProblem(drafted.Name); problem != "" {
			return "", refuse("%s", problem)
		}
		return drafted.Name, nil
	}
	if len(places) == 1 {
		return places[0], nil
	}
	// Longest first, since garden/water also ends in water.
	slices.SortFunc(places, func(a, b string) int { return len(b) - len(a) })
	for _, place := range places {
		if strings.HasSuffix(filepath.ToSlash(dir), "/"+place) {
			return place, nil
		}
	}
	return "", refuse("several skills are called %s. Put the draft in a folder whose path ends in one of %s", drafted.Name, text.Some(places, 10))
}

// placesOf returns the store's names for the skills that are called name, those that another hides included.
func (s *Store) placesOf(ctx context.Context, name string) ([]string, error) {
	r, err := skills.New(ctx, skills.Options{Roots: []skills.Root{skills.Dir(s.dir)}})
	if err != nil {
		return nil, err
	}
	all := r.List()
	for _, d := range r.Diagnostics() {
		if d.Code != skills.CodeShadowed {
			continue
		}
		if info, _, found := r.Owner(filepath.Dir(d.Path)); found {
			all = append(all, info)
		}
	}
	var places []string
	for _, info := range all {
		if info.Name != name {
			continue
		}
		if place, inStore := s.placeOf(info); inStore {
			places = append(places, place)
		}
	}
	return places, nil
}

// placeOf returns the store's name for a skill, if its folder is within the store's.
func (s *Store) placeOf(info skills.Info) (name string, inStore bool) {
	name, inside := within(s.dir, info.Dir)
	return name, inside && info.Plugin == "" && !walk.InHidden(name)
}

// replace returns the files that a skill is to have: the draft's, and those of live that are off limits.
func replace(live, draft content) (content, error) {
	next := content{}
	for name, f := range live {
		if isOffLimits(name) {
			next[name] = f
		}
	}
	main := skillFile(draft)
	var written []string
	size := 0
	for _, name := range draft.paths() {
		f := draft[name]
		isMain := name == main
		if isMain && name != skillFile(live) {
			name = walk.FileName
		}
		old, existed := live[name]
		f.data = savedLike(name, old.data, f.data)
		if existed && sameFile(old, f) {
			next[name] = old
			continue
		}
		if err := checkPath(name); err != nil {
			return nil, err
		}
		if !isMain && walk.IsSkillFile(path.Base(name)) {
			return nil, refuse("%s would be a second skill. Propose each by itself", name)
		}
		next[name] = f
		written = append(written, name)
		size += len(f.data)
	}
	if size > maxEdit {
		return nil, refuse("the files that it adds or changes have %d bytes, and may have 1 MiB", size)
	}
	return next, next.makeRoom(written)
}

// savedLike returns a file's next content without what only its editor changed. Markdown loses
// a byte order mark, which hides a header from other loaders, and keeps the line ends of old.
func savedLike(name string, old, next []byte) []byte {
	if !walk.IsMarkdown(name) || bytes.Equal(old, next) {
		return next
	}
	decoded := text.Decode(next)
	switch {
	case bytes.Contains(old, []byte("\r\n")):
		decoded = toCRLF.Replace(decoded)
	case len(old) > 0:
		decoded = strings.ReplaceAll(decoded, "\r\n", "\n")
	}
	return []byte(decoded)
}
