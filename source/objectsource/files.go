package objectsource

import (
	"io"
	"io/fs"
	"slices"

	"github.com/skills/skills/internal/core/treefs"
)

// files is a skill's folder. Only opening a file makes a request.
type files struct {
	tree *treefs.FS // names and sizes
	open func(name string) (io.ReadCloser, error)
}

func newFiles(f *folder, open func(name string) (io.ReadCloser, error)) files {
	tree := treefs.New()
	// Some tools mark the folder "a" with an object of that name. Backwards,
	// "a/b" comes first, so the folder stands and the marker is refused.
	for _, object := range slices.Backward(f.objects) {
		_ = tree.Add(object.Key, object.Size, false, nil)
	}
	return files{tree: tree, open: open}
}

func (f files) Stat(name string) (fs.FileInfo, error) { return f.tree.Stat(name) }

func (f files) Open(name string) (fs.File, error) {
	info, err := f.tree.Stat(name)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return f.tree.Open(name)
	}
	body, err := f.open(name)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return file{ReadCloser: body, info: info}, nil
}

type file struct {
	io.ReadCloser
	info fs.FileInfo
}

func (f file) Stat() (fs.FileInfo, error) { return f.info, nil }

// maxDrained is the size up to which reading a file to its end is cheaper than a new connection.
const maxDrained = 64 << 10

// Close finishes a small download. A registry often wants only a header, and
// an HTTP client cannot reuse a connection whose response is half read.
func (f file) Close() error {
	if f.info.Size() <= maxDrained {
		_, _ = io.CopyN(io.Discard, f.ReadCloser, maxDrained+1) // the caller has what it wanted
	}
	return f.ReadCloser.Close()
}
