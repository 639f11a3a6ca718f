package store

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
)

// modes are the permissions within a skill, by path. A folder's path ends in a slash.
//
// A digest covers only execute bits, so that it is the same on every machine.
// The other bits are the owner's choice, and travel beside the content.
type modes map[string]fs.FileMode

// topFolder is the key of the skill's own folder.
const topFolder = "./"

func isUsual(mode fs.FileMode) bool { return mode == 0o644 || mode == 0o755 }

// unusual returns the modes that somebody must have chosen.
func (m modes) unusual() modes {
	chosen := modes{}
	for name, mode := range m {
		if !isUsual(mode) {
			chosen[name] = mode
		}
	}
	return chosen
}

// over returns the modes for a version that replaces a folder with the modes m.
// They stay as they are, except that a usual one yields to one that the version brings.
func (m modes) over(brought modes) modes {
	merged := brought.unusual()
	for name, mode := range m {
		if _, chosen := merged[name]; !chosen || !isUsual(mode) {
			merged[name] = mode
		}
	}
	return merged
}

// applyTo sets the modes in dir, where files were just written. Whether a file
// is executable is up to files.
func (m modes) applyTo(dir string, files content) error {
	if len(m) == 0 {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	// Longest first, so that no folder is closed before what is in it.
	names := slices.SortedFunc(maps.Keys(m), func(a, b string) int { return len(b) - len(a) })
	for _, name := range names {
		path, isDir := strings.CutSuffix(name, "/")
		info, err := root.Lstat(path)
		if err != nil || info.IsDir() != isDir || info.Mode()&fs.ModeSymlink != 0 {
			continue // this version has no such thing
		}
		mode := m[name]
		if !isDir {
			mode = withExecute(mode, files[name].isExecutable())
		}
		if info.Mode()&^fs.ModeDir == mode {
			continue
		}
		if err := root.Chmod(path, mode); err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	return nil
}

// withExecute returns mode as executable by those who may read it, or by nobody.
func withExecute(mode fs.FileMode, executable bool) fs.FileMode {
	switch {
	case executable == (mode&0o100 != 0):
		return mode
	case executable:
		return mode | 0o100 | mode&0o044>>2
	}
	return mode &^ 0o111
}
