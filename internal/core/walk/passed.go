package walk

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/volume"
)

// A Passed is a file or folder that is no skill by its name, but may have been meant as one.
type Passed struct {
	Path string
	Kind PassedKind
}

// A PassedKind says what a Passed is.
type PassedKind int

// The kinds.
const (
	Markdown PassedKind = iota
	Archive
	HiddenFolder
)

// passedAmong picks from a listing by names alone, so it costs no call.
func passedAmong(dir string, entries []fs.DirEntry) (passed []Passed) {
	for _, e := range entries {
		if kind, ok := passedKind(e); ok {
			passed = append(passed, Passed{volume.Join(dir, e.Name()), kind})
		}
	}
	slices.SortFunc(passed, func(a, b Passed) int { return strings.Compare(a.Path, b.Path) })
	return passed
}

func passedKind(e fs.DirEntry) (kind PassedKind, ok bool) {
	name := e.Name()
	if strings.HasPrefix(name, ".") {
		return HiddenFolder, e.IsDir() && !isHousekeeping(name)
	}
	if !e.Type().IsRegular() {
		return 0, false
	}
	name = strings.ToLower(name)
	switch path.Ext(name) {
	case ".md":
		return Markdown, !strings.HasPrefix(name, "readme.") && !strings.HasPrefix(name, "skill.md")
	case ".zip", ".skill", ".plugin":
		return Archive, true
	}
	return 0, false
}

// isHousekeeping reports whether a hidden folder is one in which a program keeps things out of sight on purpose.
func isHousekeeping(name string) bool {
	switch name {
	case ".git", ".store", ".audit", ".system", ".hub", ".archive", ".trash":
		return true
	}
	return IsDependency(name)
}
