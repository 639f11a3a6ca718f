package local

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/core/withhold"
)

// LinksToWithheld reports whether the SKILL.md at file is a link to a withheld
// file. Such a file must be neither quoted nor rewritten.
func LinksToWithheld(file string) bool {
	file, err := filepath.Abs(file)
	if err != nil {
		return false
	}
	dir, err := filepath.EvalSymlinks(filepath.Dir(file))
	if err != nil {
		return false // nor can it be read
	}
	target, err := filepath.EvalSymlinks(file)
	if err != nil {
		return false
	}
	rel := relative(dir, target)
	switch {
	case strings.HasPrefix(rel, "../"):
		name := path.Base(rel)
		isCredential := !walk.IsSkillFile(name) && withhold.Credential(rel)
		return isCredential || inCredentialFolder(rel) || withhold.InSkill(name)
	case strings.HasPrefix(rel, ".."): // a ConfigMap's ..data
		return withhold.Credential(rel)
	}
	return withhold.InSkill(rel)
}

// Withholds reports whether one of t's skills was read, through a link, from a withheld file.
func (t *Tree) Withholds(info skills.Info) bool {
	if inCredentialFolder(relative(t.Dir, info.Location)) || withhold.Credential(relative(info.Dir, info.Location)) {
		return true
	}
	own := filepath.Join(t.Dir, walk.FileName)
	return info.Location != own && len(t.Skills) == 1 && LinksToWithheld(own)
}

// inCredentialFolder looks only at hidden names, since a skill may well be called kubeconfig.
func inCredentialFolder(rel string) bool {
	for name := range strings.SplitSeq(rel, "/") {
		if strings.HasPrefix(name, ".") && withhold.Credential(name) {
			return true
		}
	}
	return false
}

// relative returns target from dir, with slashes.
func relative(dir, target string) string {
	rel, err := filepath.Rel(dir, target)
	if err != nil { // on another drive
		return "../" + filepath.ToSlash(target)
	}
	return filepath.ToSlash(rel)
}
