package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/support/fetch"
)

// A candidate is a skill that has been fetched.
type candidate struct {
	folder
	name  string
	entry entry
	lock  json.RawMessage // to keep as it is, in a frozen install
	err   error           // why it cannot be read; it then has only a name

	dir   string // in the checkout
	needs skills.Requirements
}

// lockOver returns c's entry for a lock file that has old.
func (c candidate) lockOver(old json.RawMessage) json.RawMessage {
	if c.lock != nil {
		return c.lock
	}
	return c.entry.over(old)
}

// A selection reads skills from one checkout, and names what it leaves behind.
type selection struct {
	*fetcher
	src      fetch.Source
	checkout fetch.Checkout
	lock     *lockFile
	report   *Report
}

func (f *fetcher) selectFrom(ctx context.Context, src fetch.Source, report *Report) (*selection, error) {
	lock, err := f.readLock()
	if err != nil {
		return nil, err
	}
	checkout, err := f.sources.Fetch(ctx, src)
	if err != nil {
		return nil, err
	}
	return &selection{fetcher: f, src: src, checkout: checkout, lock: lock, report: report}, nil
}

// skip names a path of the checkout in the report.
func (s *selection) skip(p, why string) {
	rel, _ := within(s.checkout.Dir, p)
	s.report.Skipped = append(s.report.Skipped, text.Line(rel+": "+strings.ReplaceAll(why, s.checkout.Dir, ".")))
}

// skipAs is skip for a line that a summary may group with others.
func (s *selection) skipAs(gap Gap, p, why string) {
	s.skip(p, why)
	if s.report.Gaps == nil {
		s.report.Gaps = map[string]Gap{}
	}
	line := s.report.Skipped[len(s.report.Skipped)-1]
	s.report.Gaps[line] = gap
}

// candidates returns the skills that src names.
func (f *fetcher) candidates(ctx context.Context, src fetch.Source, report *Report) ([]candidate, error) {
	s, err := f.selectFrom(ctx, src, report)
	if err != nil {
		return nil, err
	}
	report.Skipped = append(report.Skipped, s.checkout.Skipped...)
	var found []candidate
	for _, name := range slices.Sorted(maps.Keys(s.checkout.Failed)) {
		found = append(found, candidate{name: name, err: s.checkout.Failed[name]})
	}
	o, err := f.offer(ctx, s.checkout, src.Folder)
	if found != nil && errors.Is(err, skills.ErrNotFound) {
		return found, nil
	}
	if err != nil {
		return nil, err
	}
	total := 0
	for _, skill := range s.choose(o) {
		c := s.read(skill)
		if c.err == nil && skillFile(c.files) == "" { // it was a link to what is withheld
			continue
		}
		for _, file := range c.files {
			total += len(file.data)
		}
		if total > fetch.MaxBytes {
			return nil, fmt.Errorf("%w: its skills take over 1 GiB", skills.ErrTooLarge)
		}
		found = append(found, c)
	}
	if found == nil {
		return nil, o.lacks()
	}
	s.nameBreaks(found)
	for i := range found {
		f.keepCLICopy(s.lock, &found[i])
	}
	return found, nil
}

// choose returns the skills to take, and names all else that the offer has.
func (s *selection) choose(o *offer) []offered {
	all := s.src.Skill == ""
	for _, d := range o.problems {
		if all || strings.EqualFold(d.Skill, s.src.Skill) {
			s.skip(d.Path, d.Message)
		}
	}
	wanted := o.named(s.src.Skill)
	if all {
		wanted = o.skills
		for _, command := range o.commands {
			gap := Gap{Kind: "commands, which work only within their plugins", Subject: command.Name}
			s.skipAs(gap, command.Location, "it is a command, which works only within its plugin")
		}
	}
	var chosen []offered
	installed := s.installedOf(wanted)
	taken := map[string]bool{}
	for _, skill := range wanted {
		if all && len(wanted) > 1 && skill.isInternal() {
			skill.aside = "it is marked internal"
		}
		dir, isInstalled := installed[skill.name]
		switch {
		case isInstalled && dir != skill.info.Dir:
			s.skip(skill.info.Location, "another skill of the source is installed as "+skill.name)
		case skill.shadowed && !isInstalled: // among the problems
		case taken[skill.name]:
			s.skip(skill.info.Location, "an earlier skill is called "+skill.name+" too")
		case all && skill.aside != "":
			gap := Gap{Kind: "skills that are installed only with --skill NAME", Group: skill.aside, Subject: skill.name}
			s.skipAs(gap, skill.info.Location, skill.aside+"; add @"+skill.name+" to install it")
		default:
			taken[skill.name] = true
			chosen = append(chosen, skill)
		}
	}
	if all {
		s.nameSubmodules(o.empty, chosen)
	}
	return chosen
}

// installedOf returns, for each name that several skills share, the folder in the checkout of the one that is installed.
func (s *selection) installedOf(all []offered) map[string]string {
	byName := map[string][]offered{}
	for _, skill := range all {
		if skill.aside == "" {
			byName[skill.name] = append(byName[skill.name], skill)
		}
	}
	dirs := map[string]string{}
	for name, namesakes := range byName {
		if skill, known := s.recognize(name, namesakes); known {
			dirs[name] = skill.info.Dir
		}
	}
	return dirs
}

// recognize tells which of several namesakes is installed in the folder name. The
// lock file may have no path for it, so its files count too, and then its description.
func (s *selection) recognize(name string, namesakes []offered) (skill offered, known bool) {
	if len(namesakes) < 2 || s.lock.skills[name] == nil {
		return offered{}, false
	}
	locked := entryOf(s.lock.skills[name])
	hasPath := func(o offered) bool {
		rel, _ := within(s.checkout.Dir, o.info.Dir)
		return path.Join(rel, walk.FileName) == locked.SkillPath
	}
	hasFiles := func(o offered) bool {
		read, err := readFolder(o.info.Dir, s.checkout.Dir, s.dir, s.opts.LockFile)
		return err == nil && locked.pins(read)
	}
	hasDescription := func(o offered) bool {
		live, _, err := skills.Parse(os.DirFS(s.dir), name)
		return err == nil && live.Description == o.info.Description
	}
	for _, fits := range []func(offered) bool{hasPath, hasFiles, hasDescription} {
		if i := slices.IndexFunc(namesakes, fits); i >= 0 {
			return namesakes[i], true
		}
	}
	return offered{}, false
}

// read returns a skill's files, or in the candidate why it cannot.
func (s *selection) read(o offered) candidate {
	c := candidate{name: o.name, dir: o.info.Dir}
	rel, inside := within(s.checkout.Dir, c.dir)
	if !inside {
		c.err = fmt.Errorf("a link to the skill %s: %w", c.name, skills.ErrOutside)
		return c
	}
	traits, err := o.traits()
	if err != nil {
		c.err = err
		return c
	}
	read, err := readFolder(c.dir, s.checkout.Dir, s.dir, s.opts.LockFile)
	if err != nil {
		c.err = err
		return c
	}
	c.folder = read
	c.needs = traits.needs
	c.entry = s.entryFor(rel, read)
	s.nameGaps(c)
	return c
}

// entryFor returns the lock file's entry for the skill at rel in the checkout.
func (s *selection) entryFor(rel string, read folder) entry {
	e := s.entry(s.src)
	e.ComputedHash = sourceHash(e.hashed(read.files), e.hashed(read.caches))
	e.ContentDigest = e.hashed(read.files).digest(false)
	e.Commit = s.checkout.Commit
	e.WellKnownDigest = s.checkout.Digests[rel]
	isSourceItself := s.src.Kind == fetch.Local && rel == "."
	if s.src.Kind != fetch.WellKnown && !isSourceItself {
		e.SkillPath = path.Join(rel, walk.FileName)
	}
	return e
}

// follow returns the installed skill in the folder name as src, which the lock
// file gave, has it now. It fails with [skills.ErrNotFound] if it was withdrawn.
func (f *fetcher) follow(ctx context.Context, name string, src fetch.Source, report *Report) (candidate, error) {
	s, err := f.selectFrom(ctx, src, report)
	if err != nil {
		return candidate{}, err
	}
	if err := s.checkout.Failed[name]; err != nil {
		return candidate{}, err
	}
	skill, err := s.locate(ctx, name)
	if err != nil {
		return candidate{}, err
	}
	skill.name = name
	c := s.read(skill)
	if c.err != nil {
		return c, c.err
	}
	if skillFile(c.files) == "" {
		return c, fmt.Errorf("its %s is a link to what is withheld: %w", walk.FileName, skills.ErrOutside)
	}
	locked := entryOf(s.lock.skills[name])
	c.entry.Source = locked.Source
	c.entry.SourceURL = locked.SourceURL
	if locked.ContentDigest == c.entry.ContentDigest {
		c.entry.ComputedHash = locked.ComputedHash // a cache that comes or goes is no update
	}
	if !locked.pins(c.folder) {
		s.nameBreaks([]candidate{c})
	}
	f.keepCLICopy(s.lock, &c)
	return c, nil
}

// locate finds an installed skill: where it was, if that has its name, or else
// wherever its name is now. Failing both, it was renamed where it was.
func (s *selection) locate(ctx context.Context, name string) (offered, error) {
	key := cmp.Or(s.lock.keys[name], name)
	var inPlace *offered
	if s.src.Folder != "" {
		o, err := s.offer(ctx, s.checkout, s.src.Folder)
		if err != nil && !errors.Is(err, skills.ErrNotFound) {
			return offered{}, err
		}
		if inPlace, err = s.atFolder(o); err != nil {
			return offered{}, err
		}
	}
	if inPlace != nil && (inPlace.name == name || catalog.Fold(ownName(inPlace.info)) == catalog.Fold(key)) {
		return *inPlace, nil
	}
	namesakes, err := s.namesakes(ctx, key, name)
	if skill, known := s.recognize(name, namesakes); known {
		return skill, nil
	}
	switch {
	case len(namesakes) == 1:
		return namesakes[0], nil
	case inPlace != nil:
		return *inPlace, nil
	case err != nil:
		return offered{}, err
	case len(namesakes) > 1:
		return offered{}, fmt.Errorf("%d skills of its source have its name: install the one that you mean, by its folder", len(namesakes))
	}
	return offered{}, fmt.Errorf("%w: its source no longer has it", skills.ErrNotFound)
}

// atFolder returns the skill whose folder is the source's, or nil. One that is
// there and does not load is an error, so that it does not pass for withdrawn.
func (s *selection) atFolder(o *offer) (*offered, error) {
	if o == nil {
		return nil, nil
	}
	for i, skill := range o.skills {
		if skill.info.Dir == o.dir {
			return &o.skills[i], nil
		}
	}
	for _, d := range o.problems {
		if filepath.Dir(d.Path) == o.dir && walk.IsSkillFile(filepath.Base(d.Path)) {
			return nil, fmt.Errorf("it does not load from its source: %s", text.Line(d.Message))
		}
	}
	return nil, nil
}

// namesakes returns the skills in the whole source that have a key's name, or else its folder's.
func (s *selection) namesakes(ctx context.Context, key, folder string) (found []offered, err error) {
	hadPlace := s.src.Folder != ""
	s.src.Folder = ""
	if s.checkout, err = s.sources.Fetch(ctx, s.src); err != nil {
		return nil, err
	}
	o, err := s.offer(ctx, s.checkout, "")
	if err != nil {
		return nil, err
	}
	if found = o.named(key); len(found) == 0 {
		found = o.named(folder)
	}
	// A copy that the source installed from elsewhere is not where its own skill went.
	return slices.DeleteFunc(slices.Clone(found), func(skill offered) bool { return hadPlace && skill.borrowed }), nil
}
