package source

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
	"testing/fstest"
)

// A File is one file of a skill.
type File struct {
	Data       []byte
	Executable bool
}

// FS returns a folder that holds files, by their paths with slashes, for
// [Source.Files]. It shares their bytes, which must not change afterwards. It fails
// for a path that leaves the folder, or that is both a file and a folder.
func FS(files map[string]File) (fs.FS, error) {
	folder := make(fstest.MapFS, len(files))
	for name, file := range files {
		if name == "." || !ValidPath(name) {
			return nil, fmt.Errorf("file %q: not a relative path with slashes", name)
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if _, isFile := files[dir]; isFile {
				return nil, fmt.Errorf("file %q: %q is a file too", name, dir)
			}
		}
		mode := fs.FileMode(0o644)
		if file.Executable {
			mode = 0o755
		}
		folder[name] = &fstest.MapFile{Data: file.Data, Mode: mode}
	}
	return folder, nil
}

// ValidPath reports whether name can be the key of a skill, or the path of one of its
// files: [fs.ValidPath] accepts it, and it has no backslash or NUL. Such a path means the
// same on every system. As a key, "." is a skill at the top of its source.
func ValidPath(name string) bool {
	return fs.ValidPath(name) && !strings.ContainsAny(name, "\\\x00")
}
