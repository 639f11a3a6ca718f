package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/fetch"
	"github.com/skills/skills/internal/support/local"
)

// An offer is the skills in one folder of a source. It is loaded once, since an
// update asks for each of them in turn.
type offer struct {
	dir      string // without links
	top      string // of the source
	skills   []offered
	byName   map[string][]offered // by every name that selects one, folded
	problems []skills.Diagnostic
	commands []skills.Info
	empty    []string // folders
}

type offered struct {
	info   skills.Info
	traits func() (traits, error) // opens the skill, once
	name   string                 // of the folder that it gets
	// aside says why it is taken only when it is asked for by name, or is "".
	aside string
	// borrowed means that the source has only installed it.
	borrowed bool
	// shadowed means that another has won its name, which the offer's problems say.
	shadowed bool
}

// traits are what an install needs of a header, beyond its [skills.Info].
type traits struct {
	isInternal bool
	needs      skills.Requirements
}

func readTraits(r *skills.Registry, id string) (traits, error) {
	skill, err := r.OpenAsUser(id)
	if err != nil {
		return traits{}, err
	}
	return traits{isInternal: skill.Metadata["internal"] == "true", needs: skill.Requires}, nil
}

func (o offered) isInternal() bool {
	t, _ := o.traits() // reading the skill reports a failure
	return t.isInternal
}

// ownName returns a skill's name without its plugin's.
func ownName(info skills.Info) string { return strings.TrimPrefix(info.Name, info.Plugin+":") }

func (f *fetcher) offer(ctx context.Context, c fetch.Checkout, folder string) (*offer, error) {
	if folder != "" && !filepath.IsLocal(folder) {
		return nil, fmt.Errorf("the folder %s: %w", folder, skills.ErrOutside)
	}
	dir := filepath.Join(c.Dir, folder)
	if o := f.offers[dir]; o != nil {
		return o, nil
	}
	lock, err := f.readLock()
	if err != nil {
		return nil, err
	}
	o, err := loadOffer(ctx, dir, c.Dir)
	isEmpty := err == nil && len(o.skills)+len(o.problems) == 0
	if isEmpty || volume.Missing(err) {
		return nil, fmt.Errorf("%w: it has no SKILL.md in or below %s", skills.ErrNotFound, cmp.Or(folder, "its top"))
	}
	if err != nil {
		return nil, err
	}
	for i := range o.skills {
		skill := &o.skills[i]
		rel, inside := within(c.Dir, skill.info.Dir)
		if !inside { // its header is not the source's to show
			skill.info.Name = filepath.Base(skill.info.Dir)
		}
		own := ownName(skill.info)
		skill.name = lock.folderFor(own)
		if _, listed := c.Digests[rel]; listed {
			skill.name = rel // as its index names it
		}
		keys := []string{catalog.Fold(skill.name), catalog.Fold(own), catalog.Fold(skill.info.Name)}
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			o.byName[key] = append(o.byName[key], *skill)
		}
	}
	if len(o.skills) > 1 {
		f.offers[dir] = o
	}
	return o, nil
}

// loadOffer finds every skill in dir: first those that a harness would load, then the strays.
func loadOffer(ctx context.Context, dir, top string) (*offer, error) {
	o := &offer{top: top, byName: map[string][]offered{}}
	tree, err := local.Load(ctx, dir)
	onlyStrays := errors.Is(err, skills.ErrNotFound) && !errors.Is(err, local.ErrOnlyCommands)
	if onlyStrays {
		tree = &local.Tree{Dir: dir}
	} else if err != nil {
		return nil, err
	}
	o.dir = tree.Dir
	o.add(tree, "")
	o.commands = tree.Commands
	strays, empty, err := tree.Strays(ctx)
	if err != nil {
		return nil, err
	}
	o.empty = empty
	holders := map[string]string{}
	for _, skill := range o.skills {
		holders[skill.info.Dir] = ownName(skill.info)
	}
	for _, stray := range strays {
		if o.withholds(filepath.Join(stray, walk.FileName), isSkillOrPlugin) {
			o.problems = append(o.problems, withheldSkill(stray))
			continue
		}
		one, err := local.Load(ctx, stray)
		if err != nil {
			o.problems = append(o.problems, skills.Diagnostic{Path: stray, Message: err.Error()})
			continue
		}
		o.add(one, whyStray(stray, holders))
	}
	o.unquoteProblems()
	o.markBorrowed(tree.Dir)
	return o, nil
}

func (o *offer) add(tree *local.Tree, aside string) {
	o.problems = append(o.problems, tree.Problems...)
	winners := len(tree.Listed()) // they come first
	for i, info := range tree.Skills {
		if o.withholds(info.Location, isSkill) {
			o.problems = append(o.problems, withheldSkill(info.Dir))
			continue
		}
		o.skills = append(o.skills, offered{
			info:     info,
			traits:   sync.OnceValues(func() (traits, error) { return readTraits(tree.Registry, info.ID) }),
			aside:    aside,
			shadowed: i >= winners,
		})
	}
}

// whyStray says why the skill in dir was not loaded. holders are the names of those that were, by folder.
func whyStray(dir string, holders map[string]string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if name, found := holders[dir]; found {
			return "it is inside the skill " + name
		}
	}
	return "it is in a hidden folder, or another where skills are not looked for"
}

// markBorrowed sets aside the skills that the project in dir has installed for
// its own agents. Their folders are hidden ones, and its lock file has their names.
func (o *offer) markBorrowed(dir string) {
	theirs, err := readSourceLock(filepath.Join(dir, lockName))
	if err != nil {
		o.problems = append(o.problems, skills.Diagnostic{
			Path:    filepath.Join(dir, lockName),
			Message: "it cannot be read, so the skills that the source only installed cannot be told from its own",
		})
		return
	}
	for i := range o.skills {
		skill := &o.skills[i]
		rel, _ := within(dir, skill.info.Dir)
		forAgents := rel != "." && strings.HasPrefix(rel, ".")
		isLocked := theirs.byKey[ownName(skill.info)] != nil || theirs.skills[filepath.Base(skill.info.Dir)] != nil
		if forAgents && isLocked {
			skill.borrowed = true
			skill.aside = "the source only installed it, by its own " + lockName
		}
	}
}

// named returns the skills that a name selects. One that is set aside yields to one that is not.
func (o *offer) named(name string) []offered {
	all := o.byName[catalog.Fold(name)]
	usual := slices.DeleteFunc(slices.Clone(all), func(skill offered) bool { return skill.aside != "" })
	if len(usual) > 0 {
		return usual
	}
	return all
}

// lacks returns the error for a skill that is not there.
func (o *offer) lacks() error {
	var names []string
	for _, skill := range o.skills {
		switch {
		case skill.shadowed:
		case skill.aside != "":
			names = append(names, "@"+skill.name+" (only by name, since "+skill.aside+")")
		default:
			names = append(names, skill.name)
		}
	}
	return fmt.Errorf("%w: it has no such skill that loads. It has: %s", skills.ErrNotFound, cmp.Or(text.Some(names, 50), "none"))
}
