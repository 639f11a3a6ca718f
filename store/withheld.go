package store

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/core/withhold"
)

// A file is no less withheld for being called SKILL.md. Loaded by itself, kite/.private
// looks like any skill, so an offer judges each by where it lies in the source. It
// names such a folder by its path, and takes nothing from it, not even a name.

// withholds reports whether the SKILL.md at file is withheld, or is a link to what is.
// isHolder tells the folders whose hidden entries are withheld. Those above the
// folder that the user named do not count.
func (o *offer) withholds(file string, isHolder func(dir string) bool) bool {
	file = filepath.ToSlash(file)
	top := filepath.ToSlash(o.top)
	target, err := volume.Disk.Resolve(file, nil)
	if err != nil {
		target = file // its name is in another letter case, or it is a broken link
	}
	if target != file && leadsToWithheld(top, file) {
		return true
	}
	if named := filepath.ToSlash(o.dir); volume.Within(named, target) {
		top = named
	}
	fromTop, inside := volume.Rel(top, target)
	if !inside {
		return false // it is refused for that
	}
	// Outside a skill only hidden names count, since a skill may well be called kubeconfig.
	elements := strings.Split(fromTop, "/")
	hidden := slices.IndexFunc(elements, func(name string) bool { return strings.HasPrefix(name, ".") })
	if hidden >= 0 && withhold.Credential(strings.Join(elements[hidden:], "/")) {
		return true
	}
	for i := range elements {
		holder := path.Join(top, path.Join(elements[:i]...))
		below := strings.Join(elements[i:], "/")
		isHidden := strings.HasPrefix(below, ".")
		if withhold.InSkill(below) && (isSkill(holder) || isHidden && isHolder(holder)) {
			return true
		}
	}
	return false
}

func withheldSkill(dir string) skills.Diagnostic {
	return skills.Diagnostic{
		Path:    filepath.Join(dir, walk.FileName),
		Message: "it is withheld: it lies in a hidden or credential folder, or is a link to what is withheld",
	}
}

// unquoteProblems drops what loading said of a withheld SKILL.md, or of one outside the source, since that may quote it.
func (o *offer) unquoteProblems() {
	for i, d := range o.problems {
		if !walk.IsSkillFile(filepath.Base(d.Path)) {
			continue
		}
		target, err := volume.Disk.Resolve(filepath.ToSlash(d.Path), nil)
		switch {
		case o.withholds(d.Path, isSkill):
			o.problems[i] = withheldSkill(filepath.Dir(d.Path))
		case err == nil && !isWithin(o.top, target):
			o.problems[i] = skills.Diagnostic{Path: d.Path, Message: "a link leads to it, outside the source"}
		}
	}
}
