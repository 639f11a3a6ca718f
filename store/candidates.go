package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/fetch"
	"github.com/skills/skills/internal/support/local"
	"github.com/skills/skills/internal/support/spec"
)

// A candidate is a skill that has been fetched.
type candidate struct {
	folder
	name  string
	entry entry
	lock  json.RawMessage // to keep as it is, in a frozen install
	err   error           // why the skill could not be read; then only its name is set
}

// lockOver returns c's entry for a lock file that has old.
func (c candidate) lockOver(old json.RawMessage) json.RawMessage {
	if c.lock != nil {
		return c.lock
	}
	return c.entry.over(old)
}

// An offer is the skills in one folder of a source. It is loaded once, since an
// update asks for each of them in turn.
type offer struct {
	tree   *local.Tree
	skills []offered
	byName map[string][]offered // by every name that selects one, folded
}

type offered struct {
	info skills.Info
	name string // of the folder that it gets
}

func relTo(c fetch.Checkout, p string) (string, bool) {
	return volume.Rel(filepath.ToSlash(c.Dir), filepath.ToSlash(p))
}

func (f *fetcher) offer(ctx context.Context, c fetch.Checkout, folder string) (*offer, error) {
	if folder != "" && !filepath.IsLocal(folder) {
		return nil, fmt.Errorf("the folder %s: %w", folder, skills.ErrOutside)
	}
	dir := filepath.Join(c.Dir, folder)
	if o := f.offers[dir]; o != nil {
		return o, nil
	}
	tree, err := local.Load(ctx, dir)
	if errors.Is(err, local.ErrOnlyCommands) {
		return nil, err
	}
	if errors.Is(err, skills.ErrNotFound) || volume.Missing(err) {
		return nil, fmt.Errorf("%w: it has no SKILL.md in or below %s", skills.ErrNotFound, cmp.Or(folder, "its top"))
	}
	if err != nil {
		return nil, err
	}
	o := &offer{tree: tree, byName: map[string][]offered{}}
	for _, info := range tree.Registry.List() {
		own := strings.TrimPrefix(info.Name, info.Plugin+":")
		skill := offered{info: info, name: own}
		if spec.NameProblem(own) != "" {
			skill.name = spec.Slug(own)
		}
		rel, _ := relTo(c, info.Dir)
		if _, listed := c.Digests[rel]; listed {
			skill.name = rel // as its index names it
		}
		o.skills = append(o.skills, skill)
		keys := []string{catalog.Fold(skill.name), catalog.Fold(own), catalog.Fold(info.Name)}
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			o.byName[key] = append(o.byName[key], skill)
		}
	}
	if len(o.skills) > 1 {
		f.offers[dir] = o
	}
	return o, nil
}

// candidates returns the skills that src names.
func (f *fetcher) candidates(ctx context.Context, src fetch.Source, report *Report) ([]candidate, error) {
	c, err := f.sources.Fetch(ctx, src)
	if err != nil {
		return nil, err
	}
	o, err := f.offer(ctx, c, src.Folder)
	if err != nil {
		return nil, err
	}
	wanted := o.skills
	if src.Skill != "" {
		wanted = o.byName[catalog.Fold(src.Skill)]
	}
	report.Skipped = append(report.Skipped, c.Skipped...)
	for _, err := range c.Failed {
		report.Skipped = append(report.Skipped, text.Line(err.Error()))
	}
	skip := func(p, why string) {
		rel, _ := relTo(c, p)
		report.Skipped = append(report.Skipped, text.Line(rel+": "+strings.ReplaceAll(why, c.Dir, ".")))
	}
	for _, d := range o.tree.Problems {
		if src.Skill == "" || strings.EqualFold(d.Skill, src.Skill) {
			skip(d.Path, d.Message)
		}
	}
	if src.Skill == "" {
		for _, command := range o.tree.Commands {
			skip(command.Location, "it is a command, which works only within its plugin")
		}
	}
	amongOthers := src.Skill == "" && len(o.tree.Skills) > 1
	var found []candidate
	taken := map[string]bool{}
	total := 0
	for _, w := range wanted {
		rel, inside := relTo(c, w.info.Dir)
		skill, err := o.tree.Registry.OpenAsUser(w.info.ID)
		switch {
		case err != nil:
			return nil, err
		case !inside:
			return nil, fmt.Errorf("a link to the skill %s: %w", w.name, skills.ErrOutside)
		case taken[w.name]:
			skip(w.info.Location, "an earlier skill is called "+w.name+" too")
			continue
		case amongOthers && skill.Metadata["internal"] == "true":
			skip(w.info.Location, "it is marked internal; add @"+w.name+" to install it")
			continue
		}
		read, err := readFolder(w.info.Dir, c.Dir, f.dir, f.opts.LockFile)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", w.name, err)
		}
		for _, p := range read.withheld {
			skip(filepath.Join(w.info.Dir, p), "it is not copied, since a link leads from there to what is withheld")
		}
		if skillFile(read.files) == "" { // it was such a link
			continue
		}
		for p, file := range read.files {
			total += len(file.data)
			if file.mode.IsDir() && c.Commit != "" { // git has no other empty folder
				skip(filepath.Join(w.info.Dir, p), "it is a submodule, which is not fetched")
			}
		}
		if total > fetch.MaxBytes {
			return nil, fmt.Errorf("%w: its skills take over 1 GiB", skills.ErrTooLarge)
		}
		taken[w.name] = true
		found = append(found, candidate{name: w.name, folder: read, entry: f.entryFor(src, c, rel, read.files)})
	}
	if found == nil {
		var names []string
		for _, skill := range o.skills {
			names = append(names, skill.name)
		}
		return nil, fmt.Errorf("%w: it has no such skill that loads. It has: %s", skills.ErrNotFound, cmp.Or(text.Some(names, 50), "none"))
	}
	return found, nil
}

// entryFor returns the lock file's entry for the skill at rel in a checkout.
func (f *fetcher) entryFor(src fetch.Source, c fetch.Checkout, rel string, files content) entry {
	e := f.entry(src)
	e.ComputedHash = computedHash(files)
	e.ContentDigest = files.digest(false)
	e.Commit = c.Commit
	e.WellKnownDigest = c.Digests[rel]
	isSourceItself := src.Kind == fetch.Local && rel == "."
	if src.Kind != fetch.WellKnown && !isSourceItself {
		e.SkillPath = path.Join(rel, walk.FileName)
	}
	return e
}
