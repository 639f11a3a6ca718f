package wellknown

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/publish"
	"github.com/skills/skills/internal/support/scan"
	"github.com/skills/skills/internal/support/spec"
)

var errIncomplete = errors.New("a folder, manifest or source cannot be read: the unfiltered registry's diagnostics say which")

// failures are what an export could not read.
type failures struct {
	errs []error
	keep map[string]bool // the names whose published entries must stay as they are
}

func (f *failures) add(name string, err error) {
	f.keep[name] = true
	f.errs = append(f.errs, err)
}

// err names each failure and each entry that was kept, or is nil.
func (f *failures) err(kept []Entry) error {
	errs := slices.Clone(f.errs)
	for _, e := range kept {
		errs = append(errs, fmt.Errorf("%s stays as it was published", text.Line(e.Name)))
	}
	return errors.Join(errs...)
}

// loadFailures finds what the registry skipped, and which published entries that may concern.
//
// A skipped skill is known by its folder's name. If the site has a skill of that
// name and the registry has none, that is the one. Any other failure, such as a
// folder, a manifest or a skill not named after its folder, could be hiding any
// skill. Then no missing skill counts as deleted.
func loadFailures(ctx context.Context, r *skills.Registry, slots []publish.Slot[Entry], before []Entry, opts Options) *failures {
	loaded := map[string]skills.Info{}
	for _, slot := range slots {
		loaded[slot.Name] = *slot.Info
	}
	missing := map[string]bool{}
	for _, e := range before {
		if _, ok := loaded[e.Name]; !ok {
			missing[e.Name] = true
		}
	}

	f := &failures{keep: map[string]bool{}}
	folders := r.Folders()
	unexplained := false
	diagnostics := r.Diagnostics()
	if r.Incomplete() && !slices.ContainsFunc(diagnostics, isRootError) { // a filtered view does not say why
		unexplained = true
		f.errs = append(f.errs, errIncomplete)
	}
	for _, d := range diagnostics {
		name := spec.Slug(d.Skill)
		err := errors.New(scan.Redact(d.String())) // it may quote a header
		switch {
		case d.Code == skills.CodeBadSidecar:
			if !opts.ManualOnly && manualForWantOfSidecar(ctx, r, d.Skill) {
				f.add(name, err)
			}
		case d.Severity != skills.SeverityError, d.Code == skills.CodeUnmetRequirements: // the latter is hidden on purpose
		case d.Code == skills.CodeLinkOutside && d.Skill == "":
			// What lies outside was never asked for, unless it is where a published skill was.
			if name := spec.Slug(filepath.Base(d.Path)); missing[name] {
				f.add(name, err)
			}
		case d.Code == skills.CodeBadManifest && filepath.Base(d.Path) == "plugin.json":
			// The plugin may have loaded all the same, under another name and with other skills.
			unexplained = true
			f.errs = append(f.errs, err)
			for name, info := range loaded {
				if info.Plugin != "" && isBelow(pluginOf(d.Path), info.Location) {
					f.keep[name] = true
				}
			}
		case d.Skill != "" && missing[name]:
			f.add(name, err)
		default:
			unexplained = true
			f.errs = append(f.errs, err)
			// A namesake from a later root must not take the place of a skill that cannot be read.
			if other, ok := loaded[name]; ok && d.Skill != "" && rank(folders, d.Path) < rank(folders, other.Location) {
				f.keep[name] = true
			}
		}
	}
	if unexplained {
		for name := range missing {
			f.keep[name] = true
		}
	}
	return f
}

func isRootError(d skills.Diagnostic) bool {
	return d.Skill == "" && d.Severity == skills.SeverityError
}

// manualForWantOfSidecar reports whether a skill whose sidecar cannot be read is manual-only for that reason alone.
func manualForWantOfSidecar(ctx context.Context, r *skills.Registry, name string) bool {
	s, err := r.OpenAsUserContext(ctx, name)
	if err != nil {
		return publish.IsUnavailable(err) // it may be, so what was published must stay
	}
	byHeader, _ := s.Document().ManualOnly()
	return s.ManualOnly && !byHeader
}

// rank returns the place of the first folder that holds path, or -1.
func rank(folders []skills.Folder, path string) int {
	return slices.IndexFunc(folders, func(f skills.Folder) bool { return isBelow(f.Path, path) })
}

// pluginOf returns the folder of a plugin whose manifest is at its top, or in a folder such as .claude-plugin.
func pluginOf(manifest string) string {
	dir := filepath.Dir(manifest)
	if strings.HasPrefix(filepath.Base(dir), ".") {
		return filepath.Dir(dir)
	}
	return dir
}

func isBelow(dir, path string) bool { return strings.HasPrefix(path, dir+string(filepath.Separator)) }
