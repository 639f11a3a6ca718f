package source

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"testing/fstest"

	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/text"
)

// maxHeader is how far into a SKILL.md a registry looks for the end of its header.
const maxHeader = header.Limit

// Head returns a copy of as much of a SKILL.md as a registry needs to list it, for [Item.Head]
// with [Item.HeadComplete]. That is its header, if the header is regular and has a description.
// Otherwise it is the start of the file, at most 64 KiB.
func Head(skillFile []byte) []byte {
	fenced := throughFence(skillFile)
	if _, isEnough := header.ParseStart(text.Borrow(fenced)); isEnough {
		return bytes.Clone(fenced)
	}
	_, needed, _ := new(header.Reader).Read(bytes.NewReader(skillFile), int64(len(skillFile))) // memory cannot fail
	return bytes.Clone(skillFile[:needed])
}

// throughFence returns the header that a file starts with, if that is between two lines of "---".
func throughFence(skillFile []byte) []byte {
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
			return skillFile[:end]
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
