package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/catalog"
	"github.com/skills/skills/internal/local"
	"github.com/skills/skills/internal/spec"
	"github.com/skills/skills/internal/text"
	"github.com/skills/skills/internal/volume"
	"github.com/skills/skills/internal/walk"
	"github.com/skills/skills/wellknown"
)

// InstallOptions says what an install may do. Every skill is fetched and checked
// before any is written. Each is then changed by itself, whole or not at all.
type InstallOptions struct {
	// Force replaces a folder that the store did not install, that was edited
	// since, or that came from another source. It is kept as a version.
	Force bool
	// AllowRisks installs in spite of lint's security findings.
	AllowRisks bool
	// Confirm, if not nil, sees the changes before any is made, unless there are none. Its error stops them.
	Confirm func([]Change) error
}

// A Report is what an install did, or on an error what it would have done.
type Report struct {
	Changes []Change `json:"changes"`
	// Skipped says what in the source could not be loaded, or was passed over.
	Skipped []string `json:"skipped,omitempty"`
}

// A candidate is a skill that has been fetched.
type candidate struct {
	name  string
	files content
	entry entry
	lock  json.RawMessage // to keep as it is, in a frozen install
}

// Install copies the skills of a source into the folder, whole, and adds them to
// the lock file. Nothing in them is run. from is one of:
//
//   - a folder, or a .zip, .skill or .tar.gz file;
//   - the URL of such an archive, or of a SKILL.md;
//   - the URL of a site that has a well-known index of skills;
//   - a git repository: owner/repo on GitHub, gitlab:owner/repo, or a URL. A
//     subfolder and then #ref may follow.
//
// Any may end in @name, to take one skill and not all.
func (s *Store) Install(ctx context.Context, from string, opts InstallOptions) (report Report, err error) {
	src, err := parseSource(from)
	if err != nil {
		return report, fmt.Errorf("install: %w", err)
	}
	f := &fetcher{Store: s}
	defer f.close()
	found, err := f.candidates(ctx, src, &report)
	if errors.Is(err, wellknown.ErrNoIndex) { // then the URL may be that of a file
		noIndex := err
		src.kind = kindDownload
		if found, err = f.candidates(ctx, src, &report); err != nil {
			err = fmt.Errorf("%w; and as a download: %w", noIndex, err)
		}
	}
	if err != nil {
		return report, wrap("install", src.public(), err)
	}
	err = s.apply(ctx, "install", found, opts, &report)
	return report, err
}

// Update fetches the named skills again, or all in the lock file, at the ref that
// each was installed from. [InstallOptions.Confirm] sees the difference first.
// Among all, one that its source no longer has is kept, and is in [Report.Skipped].
func (s *Store) Update(ctx context.Context, names []string, opts InstallOptions) (Report, error) {
	return s.refetch(ctx, "update", names, false, opts)
}

// InstallFrozen installs exactly what the lock file says, at its commits, and
// leaves the file as it is. It fails with [ErrMismatch] if any source gives other files.
func (s *Store) InstallFrozen(ctx context.Context, opts InstallOptions) (Report, error) {
	return s.refetch(ctx, "install", nil, true, opts)
}

func (s *Store) refetch(ctx context.Context, op string, names []string, frozen bool, opts InstallOptions) (report Report, err error) {
	if err := s.reading(ctx, func() error { return nil }); err != nil { // a crash may have left the lock file behind
		return report, err
	}
	lock, err := s.readLock()
	if err != nil {
		return report, err
	} else if lock.top == nil {
		return report, fmt.Errorf("%s: %s: %w", op, s.opts.LockFile, skills.ErrNotFound)
	}
	every := len(names) == 0
	if every {
		names = slices.Collect(maps.Keys(lock.skills))
	}
	f := &fetcher{Store: s}
	defer f.close()
	var all []candidate
	var gone []error
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if lock.skills[name] == nil {
			return report, wrap(op, name, fmt.Errorf("%w in %s", skills.ErrNotFound, s.opts.LockFile))
		}
		locked := entryOf(lock.skills[name])
		src, err := s.source(name, locked)
		if frozen {
			src.ref = cmp.Or(locked.Commit, src.ref)
		}
		var found []candidate
		if err == nil {
			found, err = f.candidates(ctx, src, &report)
		}
		if err == nil && len(found) != 1 {
			err = fmt.Errorf("%w: it is no longer at %s in its source", skills.ErrNotFound, locked.SkillPath)
		}
		if err == nil && frozen && (!locked.matches(found[0].files) || locked.ComputedHash != found[0].entry.ComputedHash) {
			err = ErrMismatch
		}
		if every && !frozen && errors.Is(err, skills.ErrNotFound) {
			gone = append(gone, fmt.Errorf("%s stays as it is, until it is removed: %w", name, err))
			continue
		} else if err != nil {
			return report, wrap(op, name, err)
		}
		c := found[0]
		c.name, c.entry.Source, c.entry.SourceURL = name, locked.Source, locked.SourceURL
		if frozen {
			c.lock = lock.skills[name]
		}
		all = append(all, c)
	}
	if all == nil && gone != nil {
		return report, errors.Join(gone...)
	}
	for _, err := range gone {
		report.Skipped = append(report.Skipped, text.Line(err.Error()))
	}
	err = s.apply(ctx, op, all, opts, &report)
	return report, err
}

// candidates returns the skills that src names.
func (f *fetcher) candidates(ctx context.Context, src source, report *Report) ([]candidate, error) {
	c, err := f.fetch(ctx, src)
	if err != nil {
		return nil, err
	}
	within := func(p string) (string, bool) { return volume.Rel(filepath.ToSlash(c.dir), filepath.ToSlash(p)) }
	if src.folder != "" && !filepath.IsLocal(src.folder) {
		return nil, fmt.Errorf("the folder %s: %w", src.folder, skills.ErrOutside)
	}
	tree, err := local.Load(ctx, filepath.Join(c.dir, src.folder))
	if errors.Is(err, skills.ErrNotFound) || volume.Missing(err) {
		return nil, fmt.Errorf("%w: it has no SKILL.md in or below %s", skills.ErrNotFound, cmp.Or(src.folder, "its top"))
	} else if err != nil {
		return nil, err
	}
	if index := f.indexes[src.address]; index != nil && src.skill == "" {
		report.Skipped = append(report.Skipped, index.Skipped...)
	}
	skip := func(p, why string) {
		rel, _ := within(p)
		report.Skipped = append(report.Skipped, text.Line(rel+": "+strings.ReplaceAll(why, c.dir, ".")))
	}
	for _, d := range tree.Problems {
		if src.skill == "" || strings.EqualFold(d.Skill, src.skill) {
			skip(d.Path, d.Message)
		}
	}
	var found []candidate
	var names []string
	total := 0
	for _, info := range tree.Registry.List() {
		own := strings.TrimPrefix(info.Name, info.Plugin+":")
		name := own
		if spec.NameProblem(name) != "" {
			name = spec.Slug(own)
		}
		rel, inside := within(info.Dir)
		if _, listed := c.digests[rel]; listed {
			name = rel // as its index names it
		}
		names = append(names, name)
		if src.skill != "" && !slices.ContainsFunc([]string{name, own, info.Name}, func(n string) bool { return catalog.Fold(n) == catalog.Fold(src.skill) }) {
			continue
		}
		skill, err := tree.Registry.OpenAsUser(info.ID)
		switch {
		case err != nil:
			return nil, err
		case !inside:
			return nil, fmt.Errorf("a link to the skill %s: %w", name, skills.ErrOutside)
		case slices.ContainsFunc(found, func(c candidate) bool { return c.name == name }):
			skip(info.Location, "an earlier skill is called "+name+" too")
			continue
		case skill.Metadata["internal"] == "true" && src.skill == "" && len(tree.Skills) > 1:
			skip(info.Location, "it is marked internal; add @"+name+" to install it")
			continue
		}
		files, err := readFolder(info.Dir, c.dir, f.dir, f.opts.LockFile)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for p, file := range files {
			total += len(file.data)
			if file.mode.IsDir() && c.commit != "" { // git has no other empty folder
				skip(filepath.Join(info.Dir, p), "it is a submodule, which is not fetched")
			}
		}
		if total > maxCheckout {
			return nil, fmt.Errorf("%w: its skills take over 1 GiB", skills.ErrTooLarge)
		}
		e := f.entry(src)
		e.ComputedHash, e.ContentDigest, e.Commit = computedHash(files), files.digest(false), c.commit
		e.WellKnownDigest = c.digests[rel]
		if src.kind != kindWellKnown && (src.kind != kindLocal || rel != ".") {
			e.SkillPath = path.Join(rel, walk.FileName)
		}
		found = append(found, candidate{name: name, files: files, entry: e})
	}
	if found == nil {
		return nil, fmt.Errorf("%w: it has no such skill that loads. It has: %s", skills.ErrNotFound, cmp.Or(text.Some(names, 50), "none"))
	}
	return found, nil
}

// apply checks every candidate, shows the changes, and then makes them.
func (s *Store) apply(ctx context.Context, op string, all []candidate, opts InstallOptions, report *Report) error {
	var refusals []error
	shown := make([]string, len(all))
	for i, c := range all {
		now, err := s.look(c.name)
		if err != nil {
			return wrap(op, c.name, err)
		}
		change := Change{Name: c.name, Diff: diff(c.name, now.files, c.files)}
		shown[i] = now.digest
		if change.Diff != "" {
			if _, change.Findings, err = check(ctx, c.name, c.files); err == nil && !opts.AllowRisks {
				err = change.risk()
			}
		}
		if err == nil && !opts.Force {
			err = now.yields(c)
		}
		report.Changes, refusals = append(report.Changes, change), append(refusals, wrap(op, c.name, err))
	}
	if err := errors.Join(refusals...); err != nil {
		return err
	}
	if opts.Confirm != nil && slices.ContainsFunc(report.Changes, func(c Change) bool { return c.Diff != "" }) {
		if err := opts.Confirm(report.Changes); err != nil {
			return err
		}
	}
	return s.writing(ctx, func() error {
		for i, c := range all {
			now, err := s.look(c.name)
			if c.lock == nil {
				c.lock = c.entry.over(now.lock)
			}
			v := Version{Origin: OriginSource, Author: c.entry.Source, ApprovedBy: s.opts.User, Reason: op, Lock: c.lock}
			switch digest := c.files.digest(true); {
			case err != nil:
			case now.digest == digest && entryOf(now.lock) == entryOf(c.lock):
			case now.digest != shown[i] && now.digest != digest && (opts.Confirm != nil || !opts.Force && now.yields(c) != nil):
				err = ErrStale
			default:
				_, err = s.commit(now, c.files, v, "")
			}
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return wrap(op, c.name, err)
			}
		}
		return nil
	})
}

// yields reports why c may not take the place of what is there.
func (now state) yields(c candidate) error {
	old := entryOf(now.lock)
	switch {
	case now.files == nil:
		return nil
	case now.lock == nil:
		return fmt.Errorf("%w: the folder was not installed", ErrConflict)
	case old.Source != c.entry.Source || old.SourceType == kindWellKnown && old.SourceURL != c.entry.SourceURL:
		return fmt.Errorf("%w: the folder was installed from %s", ErrConflict, old.Source)
	case !now.untouched():
		return fmt.Errorf("%w: the folder was edited since it was installed", ErrConflict)
	}
	return nil
}
