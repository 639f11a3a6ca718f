package bundle

import (
	"errors"
	"io/fs"
	"runtime"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/treefs"
	"github.com/skills/skills/internal/support/scan"
	"github.com/skills/skills/internal/support/spec"
)

// Names returns a name of ASCII for each skill, by ID, that is valid everywhere
// and differs from the others. A name that is already valid is kept; "plugin:skill"
// becomes "plugin-skill".
func Names(infos []skills.Info) map[string]string {
	names := make(map[string]string, len(infos))
	taken := make(map[string]int, len(infos))
	for _, info := range infos {
		name := spec.Slug(info.ID)
		names[info.ID] = name
		taken[name]++
	}
	for id, name := range names {
		if taken[name] > 1 && name != id {
			names[id] = spec.Distinct(name, id)
		}
	}
	return names
}

// Catalog returns the skills of r, as they are now, in their strict form and a
// folder each, for a loader that fails on anything else. The diagnostics say
// which skills are left out (errors) and what was changed in the others.
func Catalog(r *skills.Registry) (fs.FS, []skills.Diagnostic) {
	infos := r.List()
	names := Names(infos)
	bundles := make([]*Bundle, len(infos))
	errs := make([]error, len(infos))
	parallel.For(len(infos), runtime.GOMAXPROCS(0), func(i int) {
		s, err := r.Open(infos[i].ID)
		if err != nil {
			errs[i] = err
			return
		}
		bundles[i], errs[i] = New(s, Options{Name: names[infos[i].ID], Strict: true})
		if errs[i] == nil {
			bundles[i].release() // or the catalog would hold every file of every skill
		}
	})
	tree := treefs.New()
	var diagnostics []skills.Diagnostic
	for i, info := range infos {
		if errs[i] != nil {
			diagnostics = append(diagnostics, leftOut(info, errs[i]))
			continue
		}
		bundles[i].mount(tree, bundles[i].Name)
		for _, note := range bundles[i].Notes {
			diagnostics = append(diagnostics, skills.Diagnostic{
				Skill: info.Name, Path: info.Location,
				Severity: skills.SeverityInfo, Code: "made-portable", Message: note, Fix: "None is needed.",
			})
		}
	}
	return tree, diagnostics
}

// leftOut returns the diagnostic of a skill that has no strict form.
func leftOut(info skills.Info, why error) skills.Diagnostic {
	d := skills.Diagnostic{
		Skill: info.Name, Path: info.Location,
		Severity: skills.SeverityError, Code: "not-portable", Message: why.Error(), Fix: "Correct the skill, or filter it out.",
	}
	switch {
	case errors.Is(why, ErrSecret):
		d.Code = scan.Secret
	case errors.Is(why, ErrNotScanned):
		d.Code = scan.NotScanned
	}
	return d
}
