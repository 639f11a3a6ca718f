package walk

import (
	"slices"
	"strings"
)

// FileName is the file that makes a folder a skill, in any letter case.
const FileName = "SKILL.md"

// IsSkillFile reports whether a file of this name makes its folder a skill.
func IsSkillFile(name string) bool {
	return len(name) == len(FileName) && strings.EqualFold(name, FileName)
}

// IsDependency reports whether a folder of this name holds installed packages or caches.
func IsDependency(name string) bool {
	switch name {
	case "node_modules", "bower_components", "venv", ".venv", "site-packages", "__pycache__", "__pypackages__", "__MACOSX":
		return true
	}
	return false
}

// InDependency reports whether a slash-separated path is a dependency folder, or lies in one.
func InDependency(p string) bool { return slices.ContainsFunc(strings.Split(p, "/"), IsDependency) }

// InHidden reports whether some part of a slash-separated path starts with a dot.
func InHidden(p string) bool { return strings.Contains("/"+p, "/.") }
