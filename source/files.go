package source

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"testing/fstest"
)

// maxHeader is how far into a SKILL.md a registry looks for the end of its header.
const maxHeader = 64 << 10

// Head returns a copy of a SKILL.md through its header, for [Item.Head]. It returns nil
// unless the file starts with a header between two lines of "---". That is a
// valid Head too: the registry then reads the file, and repairs what it can.
func Head(skillFile []byte) []byte {
	const fence, byteOrderMark = "---", "\ufeff"
	end := 0
	for line := range bytes.Lines(skillFile) {
		isFirst := end == 0
		end += len(line)
		if end >= maxHeader {
			return nil
		}
		if isFirst {
			line = bytes.TrimPrefix(line, []byte(byteOrderMark))
		}
		isFence := string(bytes.TrimRight(line, " \t\r\n")) == fence
		if isFirst && !isFence {
			return nil
		}
		if !isFirst && isFence {
			return bytes.Clone(skillFile[:end])
		}
	}
	return nil
}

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
		if name == "." || !isPath(name) {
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

// isPath reports whether name means the same relative path on every system.
func isPath(name string) bool {
	return fs.ValidPath(name) && !strings.ContainsAny(name, "\\\x00")
}
