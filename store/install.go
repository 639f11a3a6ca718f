package store

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/download"
	"github.com/skills/skills/internal/support/fetch"
)

// InstallOptions says what an install or update may do. Every skill is fetched and checked
// before any is written. Each is then changed by itself, whole or not at all.
type InstallOptions struct {
	// Skills limits an install to these names, with any after the source's @.
	Skills []string
	// Force replaces a folder that the store did not install, that was edited
	// since, or that came from another source. It is kept as a version.
	// Files that the user added to an installed skill stay.
	Force bool
	// AllowRisks installs every skill in spite of lint's security findings.
	AllowRisks bool
	// AllowRisksFor does so for the skills with these names.
	AllowRisksFor []string
	// Prune makes [Store.Update] remove the skills that their sources have withdrawn.
	Prune bool
	// DryRun fetches, checks and reports, and writes nothing. Confirm is not called.
	DryRun bool
	// Confirm, if not nil, sees the changes that go ahead before any is made, unless there are none.
	// Its error stops them.
	Confirm func([]Change) error
	// Progress, if not nil, is told of each skill that a stage is done with, one call at a time.
	// It must not use the store, which may be locked. [Options.Progress] covers the download before.
	Progress func(stage Stage, done, total int)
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
// Any may end in @name or @one,two, to take those skills and not all.
//
// Each skill has its own [Outcome]. One that is held back or fails stops no
// other, and the error joins the errors of all such skills.
func (s *Store) Install(ctx context.Context, from string, opts InstallOptions) (Report, error) {
	r, err := s.newRun(ctx, "install", opts)
	if err != nil {
		return Report{}, err
	}
	defer r.close()
	src, found, err := r.choose(ctx, from)
	if err != nil {
		return r.report, err
	}
	whole := withoutNames(from, src.Skill)
	r.again = func(name string) []string { return []string{"install", quote(whole), "--skill", quote(name)} }
	for _, c := range found {
		r.add(ctx, c)
	}
	report, err := r.apply(ctx)
	if slices.ContainsFunc(report.Changes, func(c Change) bool { return c.Applied }) {
		r.remember(ctx, src)
	}
	return report, err
}

// withoutNames returns a source as it was typed, without its secrets and the names after its @.
func withoutNames(from, names string) string {
	if at := strings.LastIndex(from, "@"+names); names != "" && at >= 0 {
		from = from[:at] + from[at+len("@"+names):]
	}
	if !strings.Contains(from, "://") {
		return from
	}
	address, ref, hasRef := strings.Cut(from, "#")
	if hasRef {
		ref = "#" + ref
	}
	return forCommand(address) + ref
}

// forCommand returns an address without its secrets. It keeps the user of an ssh URL, without which git cannot log in.
func forCommand(address string) string {
	address = fetch.WithoutSecrets(address)
	if strings.Contains(address, "?") {
		return download.Redact(address)
	}
	return address
}

// choose returns the skills of a source that were asked for. A name that gives none has a candidate with the error.
func (r *run) choose(ctx context.Context, from string) (fetch.Source, []candidate, error) {
	src, err := fetch.Parse(from)
	if err != nil {
		return src, nil, fmt.Errorf("install: %w", download.Hide(err, from))
	}
	if src, err = r.sources.Resolve(ctx, src); err != nil {
		return src, nil, wrap("install", src.Shown(), download.Hide(err, src.Address))
	}
	names := strings.FieldsFunc(src.Skill, func(r rune) bool { return r == ',' })
	names = distinct(append(names, r.options.Skills...))
	if len(names) == 0 {
		names = []string{""} // all
	}
	var all []candidate
	taken := map[string]bool{} // two spellings may name one skill
	for _, name := range names {
		one := src
		one.Skill = name
		found, err := r.candidates(ctx, one, &r.report)
		err = download.Hide(err, src.Address)
		if err != nil && len(names) == 1 {
			return src, nil, wrap("install", src.Shown(), err)
		}
		if err != nil {
			found = []candidate{{name: name, err: err}}
		}
		for _, c := range found {
			if !taken[c.name] {
				all = append(all, c)
			}
			taken[c.name] = true
		}
	}
	return src, all, nil
}

// An Available is a skill that a source has.
type Available struct {
	Name        string `json:"name"` // of the folder that it gets
	Description string `json:"description,omitempty"`
	// Installed means that the lock file has it, from this source.
	Installed bool `json:"installed,omitempty"`
	// Problem says why it cannot be read, or is "".
	Problem string `json:"problem,omitempty"`
}

// A Listing is what a source has.
type Listing struct {
	Skills []Available `json:"skills"`
	// Skipped is as in a [Report].
	Skipped []string `json:"skipped,omitempty"`
	// Gaps is as in a [Report].
	Gaps map[string]Gap `json:"-"`
}

// List returns the skills that [Store.Install] would try to take from a source. It checks and writes nothing.
func (s *Store) List(ctx context.Context, from string) (Listing, error) {
	r, err := s.newRun(ctx, "install", InstallOptions{})
	if err != nil {
		return Listing{}, err
	}
	defer r.close()
	_, found, err := r.choose(ctx, from)
	listing := Listing{Skipped: distinct(r.report.Skipped), Gaps: r.report.Gaps}
	for _, c := range found {
		skill := Available{Name: c.name}
		if c.err != nil {
			skill.Problem = text.Line(c.err.Error())
		} else {
			skill.Description = c.files.description(c.name)
			skill.Installed = entryOf(r.lock.skills[c.name]).sameSource(c.entry)
		}
		listing.Skills = append(listing.Skills, skill)
	}
	slices.SortFunc(listing.Skills, func(a, b Available) int { return strings.Compare(a.Name, b.Name) })
	return listing, err
}
